#include "document/phases.h"
#include "commands/command.h"
#include "math/order_statistics.h"
#include "saved/phases.h"
#include "saved/watch_log.h"

/* A report starts with the entities that have the worst anomalies, and stops after so many. */
enum { MOST_IN_A_REPORT = 1000 };

static const wh_option options[] = {
    {"store", WH_PATH, "STORE", "Keep the phases here, so that each has the same id in every run."},
    {"caution", WH_REAL, "N", "Above 1 for fewer changes, and below for more.", .least = 0.05,
     .most = 100},
    {"method", WH_CHOICE, WH_METHODS,
     "Change points, or the paper's outliers in a sliding window."},
    {"window", WH_WHOLE, "N", "The samples in that window. Default: 30.", .least = 5, .most = 1000},
    {0},
};

static wh_status check(wh_run *run, const wh_args *args) {
    bool paper = wh_args_whole(args, "method", 0) == WH_METHOD_PAPER;
    if (wh_args_has(args, paper ? "caution" : "window"))
        return WH_MISUSE(run,
                         "--window goes only with --method paper, and --caution only without.");
    return wh_check_store_option(run, args, "store");
}

/* Sets each entity's score to that of its worst anomaly in the report. */
static wh_status score_anomalies(const json_t *report, const wh_dataset *dataset, double *scores) {
    WH_LOCAL_NAMES(titles);
    uint32_t number = 0;
    for (size_t e = 0; e < dataset->entity_count; e++)
        WH_TRY(wh_names_add(&titles, wh_slice_of(dataset->entities[e].title), &number));
    WH_JSON_EACH(anomaly, json_object_get(json_object_get(report, "anomalies"), "anomalies")) {
        if (wh_names_find(&titles, wh_slice_of(wh_json_text(anomaly, "entity")), &number))
            scores[number] = fmax(scores[number], wh_json_real(anomaly, "score"));
    }
    return WH_OK;
}

static wh_status expect(const wh_job *job) {
    wh_study *study = NULL;
    WH_TRY(wh_study_of(job->studies, WH_SELECTION, &study));
    return study->dataset.entity_count <= MOST_IN_A_REPORT ? wh_phase_histories_expect(study)
                                                           : WH_OK;
}

static wh_status build_section(const wh_job *job, wh_study *study, json_t **document) {
    WH_SCRATCH(pool);
    WH_AUTO(wh_phase_histories_free) wh_phase_histories found = {0};
    wh_dataset shown = study->dataset;
    size_t all = shown.entity_count, count = shown.entity_count = WH_MIN(all, MOST_IN_A_REPORT);
    double *scores = WH_NEW(&pool, double, all);
    WH_TRY(wh_pool_status(&pool));
    WH_TRY(score_anomalies(job->report, &study->dataset, scores));
    const size_t *order = wh_order_descending(&pool, scores, all);
    wh_phase_histories ordered = {WH_NEW(&pool, wh_phase_history, count), count};
    shown.entities = WH_NEW(&pool, wh_entity, count);
    WH_TRY(wh_pool_status(&pool));
    for (size_t i = 0; i < count; i++)
        shown.entities[i] = study->dataset.entities[order[i]];
    if (count == all) {
        WH_TRY(wh_phase_histories_of(study, &pool, &found));
        for (size_t i = 0; i < count; i++)
            ordered.items[i] = found.items[order[i]];
        found = ordered;
    } else {
        found = ordered;
        WH_TRY(wh_warn(job->run,
                       "the report has the phases of %zu entities, those with the worst anomalies "
                       "first. `whorl phases` gives all.",
                       count));
        WH_TRY(wh_phase_histories_find(job->run, &shown, &WH_PHASE_DEFAULTS, &found));
    }
    WH_TRY(wh_watch_logs_apply(job->run, &shown, &found));
    *document = wh_phases_document(&shown, &found, true);
    return WH_OK;
}

static wh_status build(const wh_job *job, json_t **document) {
    WH_SCRATCH(pool);
    WH_AUTO(wh_phase_histories_free) wh_phase_histories histories = {0};
    WH_AUTO(wh_store_close) wh_store *store = NULL;
    wh_study *study = NULL;
    WH_TRY(wh_study_of(job->studies, WH_SELECTION, &study));
    if (job->report)
        return build_section(job, study, document);
    const wh_dataset *dataset = &study->dataset;
    wh_phase_options chosen = WH_PHASE_DEFAULTS;
    chosen = (wh_phase_options){(wh_method)wh_args_whole(job->args, "method", chosen.method),
                                wh_args_real(job->args, "caution", chosen.caution),
                                wh_args_whole(job->args, "window", chosen.window)};
    WH_TRY(wh_phase_histories_new(&pool, dataset, &histories));
    if (wh_args_has(job->args, "store")) {
        WH_TRY(wh_store_open(job->run, wh_args_text(job->args, "store"), WH_STORE_WRITE, &store));
        WH_TRY(wh_phase_models_load(job->run, store, dataset, &histories));
    }
    WH_TRY(wh_phase_histories_find(job->run, dataset, &chosen, &histories));
    if (!wh_args_has(job->args, "method") && !wh_args_has(job->args, "caution"))
        WH_TRY(wh_watch_logs_apply(job->run, dataset, &histories));
    *document = wh_phases_document(dataset, &histories, false);
    if (!store || !*document)
        return WH_OK;
    WH_TRY(wh_phase_models_save(job->run, store, dataset, &histories));
    return wh_store_commit(job->run, store);
}

const wh_command wh_phases_command = {
    .name = "phases",
    .operands = "INPUT...",
    .summary = "When did each machine's behaviour change, and what recurs?",
    .input = WH_READS_ALL,
    .options = {options},
    .check = check,
    .keeps_much = true,
    .expect = expect,
    .build = build,
    .show = wh_phases_show,
    .csv = wh_phases_csv,
};
