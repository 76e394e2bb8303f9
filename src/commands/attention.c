/* What is new at the end of the data, from several analyses. */
#include "document/attention.h"
#include "commands/inputs.h"
#include "commands/shared_options.h"
#include "document/shell.h"
#include "incidents/incident_traces.h"
#include "saved/known_incidents.h"
#include "saved/watch_log.h"

/* Only this much history is read, however long the store has grown. */
#define HISTORY (30 * WH_DAY)
enum { MOST_INPUTS_NAMED = 3 };

const wh_option wh_incident_flags[] = {
    {"recent", WH_DURATION, "24h",
     "How far back counts as now. Default: 24h, or a quarter of the data if that is under two "
     "days."},
    {"sensitivity", WH_REAL, "N", "2 reports about twice as much, and 0.5 half. Default: 1.",
     .least = WH_LEAST_SENSITIVITY, .most = WH_MOST_SENSITIVITY},
    {0},
};

static const wh_option options[] = {
    {"library", WH_PATH, "STORE",
     "The incidents that learn has saved, to say which were seen before."},
    {0},
};

static bool cannot_be_had(wh_status status) {
    return status == WH_FAILED || status == WH_NOT_APPLICABLE;
}

/* Each entity's anomaly score and phase are null where the data cannot give them. */
static wh_status find_states(wh_study *study, wh_pool *pool, const wh_anomaly_options *chosen,
                             wh_anomalies *results, wh_phase_histories *histories) {
    size_t warnings = study->run->warnings.count;
    wh_status status = wh_anomalies_find(study, pool, chosen, results);
    if (status != WH_OK) {
        wh_anomalies_free(results);
        results->count = 0;
    }
    WH_TRY(cannot_be_had(status) ? WH_OK : status);
    status = wh_phase_histories_of(study, pool, histories);
    if (status == WH_OK)
        status = wh_watch_logs_apply(study->run, &study->dataset, histories);
    study->run->warnings.count = warnings; /* They are about findings that are not given here. */
    return cannot_be_had(status) ? WH_OK : status;
}

/* What another command needs to read the same data. A server keeps its paths to itself. */
static void put_input(wh_buffer *out, const wh_job *job) {
    WH_SCRATCH(scratch);
    size_t count = job->args->operands.count > MOST_INPUTS_NAMED ? 0 : job->args->operands.count;
    for (size_t i = 0; i < count; i++) {
        const char *path = job->args->operands.items[i];
        path = wh_pool_utf8(&scratch, wh_slice_of(job->served ? basename(path) : path));
        wh_put_shell_argument(out, path ? path : "");
    }
    if (count == 0)
        wh_buffer_put(out, " INPUT...");
    for (const wh_option *option = wh_reading_options; option->name; option++)
        for (size_t i = 0; i < job->args->given.count; i++) {
            const wh_argument *given = &job->args->given.items[i];
            if (given->option != option || (job->served && option->type == WH_PATH))
                continue;
            const char *text = wh_pool_utf8(&scratch, wh_slice_of(given->text));
            wh_buffer_format(out, " --%s", option->name);
            wh_put_shell_argument(out, text ? text : "");
        }
    out->failed |= scratch.failed;
}

static wh_status recollect(const wh_job *job, wh_pool *pool, wh_incidents *incidents) {
    const char *path = wh_args_text(job->args, "library");
    wh_known_incidents *known = WH_NEW(pool, wh_known_incidents, 1);
    WH_TRY(wh_pool_status(pool));
    if (path)
        WH_TRY(wh_known_incidents_open(job->run, pool, path, known));
    for (size_t i = 0; known->count && i < incidents->count; i++) {
        wh_incident *own = &incidents->items[i];
        if (own->folded || own->expectation)
            continue;
        wh_recollection recalled;
        WH_TRY(wh_recollect(job->run, pool, incidents->dataset, known, own->span, &own->entities,
                            &recalled));
        own->recollection = WH_KEEP(pool, recalled);
    }
    return wh_pool_status(pool);
}

static wh_status find_incidents(const wh_job *job, wh_study *study, wh_pool *pool,
                                const wh_attention *found, wh_incidents *incidents,
                                wh_peer_findings *others) {
    wh_incident_options chosen = {found->latest->recent, found->sensitivity, .peers = found->peers,
                                  .odd = wh_new_outliers_mark(pool, found->latest)};
    WH_TRY(wh_pool_status(pool));
    WH_TRY(wh_args_expected(job->run, pool, job->args, &study->dataset, &chosen.expected));
    WH_TRY(wh_incidents_find(study, pool, &chosen, incidents));
    WH_TRY(recollect(job, pool, incidents));
    WH_TRY(wh_incidents_trace(job->run, pool, incidents));
    return wh_peer_findings_choose(pool, found->latest, &chosen, incidents, others);
}

/* Seven earlier stretches are compared with the recent one. */
static int64_t history_for(const wh_args *args) {
    return WH_MAX(HISTORY, 8 * wh_args_duration(args, "recent", 0));
}

static wh_status open_study(const wh_job *job, wh_study **study) {
    size_t warnings = job->run->warnings.count;
    WH_TRY(wh_study_of(job->studies, WH_WHOLE_FLEET, study));
    if (job->run->warnings.count == warnings)
        return WH_OK;
    job->run->warnings.count = warnings; /* It said that the other kinds are not analysed. */
    return job->report ? WH_OK
                       : wh_warn(job->run,
                                 "incidents cover every kind of entity, but outliers, groups and "
                                 "plans only %ss. "
                                 "Choose with --kind.",
                                 wh_dataset_noun(&(*study)->dataset));
}

/* A report has its own sections for the plan, the anomalies and the phases. */
static wh_status attend(const wh_job *job, json_t **document) {
    WH_SCRATCH(pool);
    WH_LOCAL_BUFFER(input);
    WH_AUTO(wh_anomalies_free) wh_anomalies results = {0};
    WH_AUTO(wh_phase_histories_free) wh_phase_histories histories = {0};
    json_auto_t *plan = NULL;
    wh_recent_changes latest;
    wh_incidents incidents;
    wh_peer_findings others;
    const char *label = wh_args_text(job->args, "peers");
    wh_peers peers;
    const wh_splits *splits = NULL;
    wh_attention found = {&peers,
                          &latest,
                          &incidents,
                          &others,
                          &results,
                          &histories,
                          .sensitivity = wh_args_real(job->args, "sensitivity", 1)};
    wh_study *study = NULL;
    WH_TRY(open_study(job, &study));
    int64_t recent = wh_args_duration(job->args, "recent", wh_recent_usual_length(&study->dataset));
    wh_anomaly_options chosen = {wh_default_baseline(&study->dataset)};
    WH_TRY(wh_study_expect_lifetimes(study));
    if (!job->report) {
        WH_TRY(wh_anomalies_expect(study, &chosen));
        WH_TRY(wh_phase_histories_expect(study));
    }
    WH_TRY(wh_study_peers(study, label, &peers));
    WH_TRY(wh_study_splits(study, label, &splits));
    WH_TRY(wh_recent_changes_find(job->run, &pool, &peers, splits, recent, &latest));
    if (!job->report)
        WH_TRY(find_states(study, &pool, &chosen, &results, &histories));
    WH_TRY(find_incidents(job, study, &pool, &found, &incidents, &others));
    put_input(&input, job);
    WH_TRY(wh_buffer_status(&input));
    if (!job->report) {
        wh_status status = wh_plan_command.build(job, &plan);
        WH_TRY(cannot_be_had(status) ? WH_OK : status == WH_OK && !plan ? WH_NO_MEMORY : status);
        found.plan = status == WH_OK ? plan : NULL;
        found.no_plan = status == WH_OK ? NULL : job->run->message;
    }
    found.input = input.data;
    *document = wh_attention_document(&found);
    if (job->report)
        wh_json_set(document, "entities", json_array());
    return WH_OK;
}

/* A report's study is of the whole span, and serves only if that is no longer than the history. */
static wh_status build(const wh_job *job, json_t **document) {
    wh_span span = job->dataset->span;
    if (job->report && span.to - span.from <= history_for(job->args) + WH_DAY)
        return attend(job, document);
    WH_AUTO(wh_studies_free)
    wh_studies studies = {job->run, job->studies->selected, job->studies->options};
    wh_job own = *job;
    own.studies = &studies;
    studies.options.longest_span = history_for(job->args);
    return attend(&own, document);
}

const wh_command wh_attention_command = {
    .name = "attention",
    .operands = "INPUT...",
    .summary = "What should someone on call read today? A few incidents, and why.",
    .input = WH_READS_ALL,
    .options = {wh_incident_flags, options, wh_expected_options, wh_peer_options, wh_host_options},
    .finds = true,
    .keeps_much = true,
    .build = build,
    .show = wh_attention_show,
    .csv = wh_attention_csv,
};
