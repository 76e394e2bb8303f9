#include "document/phases.h"

#include "document/flame_graphs.h"
#include "math/order_statistics.h"

enum {
    METRICS_SAID = 2,
    DETAILED = 3,
    PHASES_SHOWN = 10,
    SEGMENTS_SHOWN = 8,
    ENTITIES_SHOWN = 20,
    FEWEST_CASES = 5
};

static json_t *json_seconds(int64_t duration) {
    return duration > 0 ? json_real((double)duration / 1000) : json_null();
}

/* The metrics on which the phase lies farthest from the entity's middle. A watched process's CPU
 * comes first, since that says how busy it was. */
static json_t *say_use(const wh_dataset *dataset, const wh_phase_history *history,
                       const wh_phase *phase) {
    const wh_phase_model *model = &history->model;
    WH_LOCAL_BUFFER(text);
    WH_SCRATCH(scratch);
    double *sizes = WH_NEW(&scratch, double, model->channels.count);
    for (size_t c = 0; sizes && c < model->channels.count; c++) {
        const wh_metric *metric = &dataset->metrics[model->channels.items[c].metric];
        sizes[c] = fmax(fabs(wh_phase_position(model, c, phase->marks[c].level)) + 0.2, 0) *
                   wh_cause_weight(metric);
        if (history->log && metric->role == WH_CPU && sizes[c] > 0)
            sizes[c] = INFINITY;
    }
    const size_t *order =
        sizes ? wh_order_descending(&scratch, sizes, model->channels.count) : NULL;
    wh_role last = WH_NO_ROLE;
    for (size_t i = 0, said = 0;
         order && i < model->channels.count && said < METRICS_SAID && sizes[order[i]] > 0; i++) {
        const wh_metric *metric = &dataset->metrics[model->channels.items[order[i]].metric];
        if (last && metric->role == last)
            continue;
        last = metric->role;
        wh_buffer_format(&text, "%s%s %s", said++ ? ", " : "", metric->name,
                         wh_metric_format(metric, phase->marks[order[i]].level).text);
    }
    return order ? wh_json_buffer(&text) : NULL;
}

static json_t *phase_item(const wh_dataset *dataset, const wh_phase_history *history, size_t p) {
    const wh_phase_model *model = &history->model;
    const wh_phase *phase = &model->phases[p];
    json_t *use = json_object();
    int64_t total = 0;
    for (size_t other = 0; other < model->phase_count; other++)
        total += model->phases[other].total;
    for (size_t c = 0; c < model->channels.count; c++)
        wh_json_set(&use, dataset->metrics[model->channels.items[c].metric].name,
                    wh_json_number(phase->marks[c].level));
    json_t *item =
        json_pack("{s:o, s:s, s:o, s:f, s:o, s:o, s:o, s:o, s:o, s:o}", "phase",
                  wh_json_count(p + 1), "name", phase->name, "count", wh_json_count(phase->count),
                  "share", (double)phase->total / (double)total, "usual_seconds",
                  json_seconds(phase->usual_length), "period_seconds", json_seconds(phase->period),
                  "next", phase->next == WH_NO_PHASE ? json_null() : wh_json_count(phase->next + 1),
                  "next_share", wh_json_number(phase->next_share), "use", use, "use_text",
                  say_use(dataset, history, phase));
    const wh_logged_phase *logged = history->log ? wh_watch_log_phase(history->log, p + 1) : NULL;
    if (logged) {
        wh_json_set(&item, "workload", json_pack("s?", logged->workload));
        wh_json_set(&item, "idle", json_boolean(logged->idle));
    }
    return item;
}

static json_t *now_item(const wh_dataset *dataset, const wh_phase_history *history) {
    const wh_segment *last = &history->model.segments[history->first + history->count - 1];
    const wh_phase *phase = &history->model.phases[last->phase];
    json_auto_t *use = say_use(dataset, history, phase);
    WH_LOCAL_BUFFER(text);
    wh_buffer_format(&text, "At the end it has been in phase %zu, \"%s\", for %s. Expect %s",
                     last->phase + 1, phase->name,
                     wh_duration_format(last->span.to - last->span.from).text,
                     use ? json_string_value(use) : "");
    if (history->remaining > 0)
        wh_buffer_format(&text, " for about %s more", wh_duration_format(history->remaining).text);
    if (phase->next != WH_NO_PHASE && phase->count > 2)
        wh_buffer_format(&text, ", and then \"%s\"", history->model.phases[phase->next].name);
    wh_buffer_put(&text, history->remaining > 0 ? "."
                         : phase->count > 1
                             ? ". It has never lasted this long."
                             : ". It has not ended before, so its length is unknown.");
    return json_pack("{s:o, s:o, s:o, s:o}", "phase", wh_json_count(last->phase + 1), "since",
                     wh_json_time(last->span.from), "remaining_seconds",
                     json_seconds(history->remaining), "reason",
                     use ? wh_json_buffer(&text) : NULL);
}

static json_t *say_trial(wh_phase_trial trial) {
    WH_LOCAL_BUFFER(text);
    if (trial.cases < FEWEST_CASES || !(trial.load_error_now > 0))
        return json_string(
            "Too few phases begin in the last third of the span to test predictions on.");
    double ratio = trial.load_error / trial.load_error_now;
    wh_buffer_format(&text,
                     "On %s segments of the last third, unseen, the phase predicted use with %s %s "
                     "error than \"same as now\".",
                     wh_number_count((size_t)trial.cases).text,
                     wh_number_percent(fabs(1 - ratio)).text, ratio <= 1 ? "less" : "more");
    if (trial.ended > 0)
        wh_buffer_format(
            &text,
            " Its length was off by a factor of %.1f, against %.1f for \"as long as the last\".",
            exp(trial.length_error / trial.ended), exp(trial.length_error_now / trial.ended));
    return wh_json_buffer(&text);
}

static json_t *say_totals(const wh_dataset *dataset, size_t entities, size_t watched,
                          size_t changes, size_t phases, size_t recurring) {
    bool processes = watched && watched == entities;
    return json_sprintf(
        "%s %s%s changed behaviour %s time%s, in %s phase%s, of which %s recur%s.",
        wh_number_count(entities).text, processes ? "process" : wh_dataset_noun(dataset),
        processes && entities > 1 ? "es" : wh_plural(entities), wh_number_count(changes).text,
        wh_plural(changes), wh_number_count(phases).text, wh_plural(phases),
        wh_number_count(recurring).text, recurring == 1 ? "s" : "");
}

/* A phase that goes on after a gap in the watching has not changed. */
static size_t count_changes(const wh_phase_history *history) {
    const wh_segment *segments = history->model.segments + history->first;
    size_t count = 0;
    for (size_t i = 1; i < history->count; i++)
        count += !history->log || segments[i].phase != segments[i - 1].phase;
    return count;
}

static json_t *entity_item(const wh_dataset *dataset, const char *title,
                           const wh_phase_history *history) {
    json_t *phases = json_array();
    for (size_t p = 0; p < history->model.phase_count; p++)
        if (history->model.phases[p].count)
            wh_json_push(&phases, phase_item(dataset, history, p));
    json_t *item = json_pack("{s:s, s:o, s:o, s:o}", "entity", title, "change_count",
                             wh_json_count(count_changes(history)), "phases", phases, "now",
                             now_item(dataset, history));
    if (history->log)
        wh_json_set(&item, "watched", json_true());
    return item;
}

/* Of the first watched process. */
static json_t *say_watched(const wh_phase_history *history, size_t processes) {
    WH_LOCAL_BUFFER(text);
    const wh_phase *phases = history->model.phases, *longest = NULL;
    int64_t total = 0, busy = 0;
    for (size_t p = 0; p < history->model.phase_count; p++) {
        total += phases[p].total;
        if (phases[p].count == 0 || wh_watch_log_phase(history->log, p + 1)->idle)
            continue;
        busy += phases[p].total;
        longest = longest && longest->total >= phases[p].total ? longest : &phases[p];
    }
    wh_buffer_format(&text, "%s was watched for %s, and was ", history->log->name,
                     wh_duration_format(total).text);
    if (longest)
        wh_buffer_format(&text, "busy for %s of that, longest in phase %zu, \"%s\".",
                         wh_number_percent((double)busy / (double)total).text,
                         (size_t)(longest - phases) + 1, longest->name);
    else
        wh_buffer_put(&text, "idle throughout.");
    if (processes > 1)
        wh_buffer_format(&text, " %s processes were watched in all.",
                         wh_number_count(processes).text);
    return wh_json_buffer(&text);
}

json_t *wh_phases_document(const wh_dataset *dataset, const wh_phase_histories *histories,
                           bool drawn) {
    json_t *segments = json_array(), *entities = json_array();
    wh_phase_trial trial = {0};
    size_t phase_count = 0, recurring = 0, changes = 0, watched = 0;
    const wh_phase_history *first_watched = NULL;
    for (size_t e = 0; e < histories->count; e++)
        if (histories->items[e].log && watched++ == 0)
            first_watched = &histories->items[e];
    for (const wh_phase_history *history = histories->items;
         history < histories->items + histories->count; history++) {
        const char *title = dataset->entities[history - histories->items].title;
        if (history->count == 0)
            continue;
        for (const wh_segment *at = history->model.segments + history->first;
             at < history->model.segments + history->first + history->count; at++)
            wh_json_push(&segments,
                         json_pack("{s:s, s:o, s:o, s:o, s:s}", "entity", title, "start",
                                   wh_json_time(at->span.from), "end", wh_json_time(at->span.to),
                                   "phase", wh_json_count(at->phase + 1), "phase_name",
                                   history->model.phases[at->phase].name));
        for (size_t p = 0; p < history->model.phase_count; p++) {
            phase_count += history->model.phases[p].count > 0;
            recurring += history->model.phases[p].count > 1;
        }
        changes += count_changes(history);
        json_t *entity = entity_item(dataset, title, history);
        if (drawn && history->log)
            wh_json_set(&entity, "flame_graphs", wh_flame_graphs_item(history, watched));
        wh_json_push(&entities, entity);
        const wh_phase_trial *own = &history->trial;
        trial = (wh_phase_trial){trial.cases + own->cases,
                                 trial.load_error + own->load_error,
                                 trial.load_error_now + own->load_error_now,
                                 trial.ended + own->ended,
                                 trial.length_error + own->length_error,
                                 trial.length_error_now + own->length_error_now};
    }
    json_t *document = wh_document_new("phases", dataset);
    json_t *sentences = json_pack(
        "{s:o}", "verdict",
        say_totals(dataset, json_array_size(entities), watched, changes, phase_count, recurring));
    if (first_watched)
        wh_json_set(&sentences, "watched", say_watched(first_watched, watched));
    wh_json_set(&sentences, "prediction", say_trial(trial));
    wh_document_summarise(&document, sentences);
    wh_json_set(&document, "prediction",
                json_pack("{s:o, s:o, s:o, s:o, s:o}", "cases", wh_json_count((size_t)trial.cases),
                          "use_error", wh_json_number(trial.load_error / trial.cases),
                          "use_error_same_as_now",
                          wh_json_number(trial.load_error_now / trial.cases), "length_factor",
                          wh_json_number(exp(trial.length_error / trial.ended)),
                          "length_factor_same_as_last",
                          wh_json_number(exp(trial.length_error_now / trial.ended))));
    wh_json_set(&document, "entities", entities);
    wh_json_set(&document, "segments", segments);
    return document;
}

static void add_duration(wh_table *table, const json_t *item, const char *key) {
    double seconds = wh_json_real(item, key);
    wh_table_text(table, isnan(seconds) ? "" : wh_duration_format((int64_t)(seconds * 1000)).text);
}

static double share_of(const json_t *phase) {
    return wh_json_real(phase, "share");
}

/* Functions make long names, so those come last, where they can wrap. */
static void show_watched_phases(wh_page *page, const json_t *phases) {
    WH_SCRATCH(scratch);
    const size_t *order = wh_json_order(&scratch, phases, share_of);
    wh_table table = {.pool.failed = !order};
    wh_table_columns(&table, ">Phase|>Count|>Time|>Lasts|>Then|Uses|Name");
    for (size_t i = 0; order && i < WH_MIN(json_array_size(phases), PHASES_SHOWN); i++) {
        const json_t *phase = json_array_get(phases, order[i]);
        const char *workload = wh_json_text(phase, "workload");
        wh_table_values(&table, phase, "phase|count");
        wh_table_percent(&table, share_of(phase));
        add_duration(&table, phase, "usual_seconds");
        wh_table_values(&table, phase, "next|use_text");
        wh_table_format(&table, "%s%s%s", workload, *workload ? ": " : "",
                        wh_json_text(phase, "name"));
    }
    wh_page_table(page, &table);
}

static void show_found_phases(wh_page *page, const json_t *phases) {
    wh_table table = {0};
    wh_table_columns(&table, ">Phase|Name|>Count|>Time|>Lasts|>Every|>Then|Uses");
    WH_JSON_EACH(phase, phases) {
        if (phase_index == PHASES_SHOWN)
            break;
        wh_table_values(&table, phase, "phase|name|count");
        wh_table_percent(&table, share_of(phase));
        add_duration(&table, phase, "usual_seconds");
        add_duration(&table, phase, "period_seconds");
        wh_table_values(&table, phase, "next|use_text");
    }
    wh_page_table(page, &table);
}

static void show_phases(wh_page *page, const json_t *entity) {
    wh_page_gap(page);
    wh_page_say(page, "%s: %s", wh_json_text(entity, "entity"),
                wh_json_text(json_object_get(entity, "now"), "reason"));
    wh_page_gap(page);
    if (json_object_get(entity, "watched"))
        show_watched_phases(page, json_object_get(entity, "phases"));
    else
        show_found_phases(page, json_object_get(entity, "phases"));
    if (wh_json_size(entity, "phases") > PHASES_SHOWN)
        wh_page_say(page, "%zu briefer phases are in -o json.",
                    wh_json_size(entity, "phases") - PHASES_SHOWN);
}

static void show_segments(wh_page *page, const json_t *segments, size_t first, size_t end) {
    wh_table table = {0};
    size_t count = end - first, shown = WH_MIN(count, SEGMENTS_SHOWN);
    wh_page_gap(page);
    wh_table_columns(&table, shown < count ? "The last segments, from|To|>Phase|Name"
                                           : "From|To|>Phase|Name");
    for (size_t i = end - shown; i < end; i++)
        wh_table_values(&table, json_array_get(segments, i), "start|end|phase|phase_name");
    wh_page_table(page, &table);
}

static double changes_of(const json_t *entity) {
    return (double)wh_json_size(entity, "change_count");
}

static void show_fleet(wh_page *page, const json_t *entities) {
    WH_SCRATCH(scratch);
    const size_t *order = wh_json_order(&scratch, entities, changes_of);
    wh_table table = {.pool.failed = !order};
    wh_page_gap(page);
    wh_table_columns(&table, "Entity|>Changes|>Phases|Now");
    for (size_t i = 0; order && i < WH_MIN(json_array_size(entities), ENTITIES_SHOWN); i++) {
        const json_t *entity = json_array_get(entities, order[i]);
        wh_table_values(&table, entity, "entity|change_count");
        wh_table_format(&table, "%zu", wh_json_size(entity, "phases"));
        WH_JSON_EACH(phase, json_object_get(entity, "phases")) {
            if (wh_json_size(phase, "phase") ==
                wh_json_size(json_object_get(entity, "now"), "phase"))
                wh_table_format(&table, "%s, since %s", wh_json_text(phase, "name"),
                                wh_json_text(json_object_get(entity, "now"), "since"));
        }
    }
    wh_page_table(page, &table);
    wh_page_gap(page);
    wh_page_say(page, "These changed most. -e NAME shows one's phases, and -o csv every segment.");
}

void wh_phases_show(wh_page *page, const json_t *document) {
    const json_t *entities = json_object_get(document, "entities"),
                 *segments = json_object_get(document, "segments");
    size_t end = 0;
    wh_page_sentences(page, "", json_object_get(document, "summary"));
    if (json_array_size(entities) > DETAILED) {
        show_fleet(page, entities);
        return;
    }
    WH_JSON_EACH(entity, entities) {
        size_t first = end;
        while (json_equal(json_object_get(json_array_get(segments, end), "entity"),
                          json_object_get(entity, "entity")))
            end++;
        show_phases(page, entity);
        show_segments(page, segments, first, end);
    }
}

void wh_phases_show_brief(wh_page *page, const json_t *document) {
    size_t shown = 0;
    WH_JSON_EACH(entity, json_object_get(document, "entities")) {
        if (json_object_get(entity, "watched") && shown++ < DETAILED)
            show_phases(page, entity);
    }
}

void wh_phases_csv(wh_page *page, const json_t *document) {
    wh_page_rows(page, "entity|start|end|>phase|phase_name", json_object_get(document, "segments"));
}
