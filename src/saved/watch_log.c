#include "saved/watch_log.h"

#include "document/json.h"
#include "fleet/lifetime.h"
#include "store/load.h"
#include "store/models.h"

#define MODEL_PREFIX "watched profiles of "
enum { MODEL_VERSION = 1, MOST_NODES = 8192, DEEPEST = 256 };
/* Far above any real figure, and low enough that counts and times in nanoseconds stay in range. */
#define MOST_SAMPLES 1e12
#define MOST_SECONDS 1e11

/* NaN, which passes no check, unless it is an integer. */
static double integer_at(const json_t *array, size_t index) {
    const json_t *value = json_array_get(array, index);
    return json_is_integer(value) ? (double)json_integer_value(value) : NAN;
}

static bool is_within(double value, double least, double most) {
    return value >= least && value <= most;
}

static const char *keep_text(wh_pool *pool, const json_t *value) {
    return json_is_string(value) ? wh_pool_string(pool, json_string_value(value)) : NULL;
}

static bool read_tree(wh_pool *pool, const json_t *tree, size_t functions, wh_logged_phase *phase) {
    uint16_t depths[MOST_NODES + 1] = {0};
    phase->node_count = json_array_size(tree) / 3 + 1;
    if (!json_is_array(tree) || json_array_size(tree) % 3 || phase->node_count > MOST_NODES + 1)
        return false;
    phase->nodes = WH_NEW(pool, wh_logged_node, phase->node_count);
    for (size_t i = 1; phase->nodes && i < phase->node_count; i++) {
        double parent = integer_at(tree, 3 * i - 3), function = integer_at(tree, 3 * i - 2),
               samples = integer_at(tree, 3 * i - 1);
        if (!is_within(parent, 0, (double)i - 1) ||
            !is_within(function, 0, (double)functions - 1) ||
            !is_within(samples, 0, MOST_SAMPLES) || depths[(size_t)parent] == DEEPEST)
            return false;
        depths[i] = depths[(size_t)parent] + 1;
        phase->nodes[i] = (wh_logged_node){(uint32_t)parent, (uint32_t)function, samples};
        phase->samples += samples;
    }
    return phase->nodes;
}

static bool read_phase(wh_pool *pool, const json_t *item, wh_watch_log *log) {
    const json_t *workload = json_object_get(item, "workload");
    wh_logged_phase phase = {wh_json_size(item, "phase"),
                             keep_text(pool, json_object_get(item, "role")),
                             keep_text(pool, json_object_get(item, "name")),
                             json_string_length(workload) ? keep_text(pool, workload) : NULL,
                             json_is_true(json_object_get(item, "idle")),
                             strcmp(wh_json_text(item, "role"), "serving") == 0,
                             wh_json_size(item, "count"),
                             wh_json_real(item, "seconds"),
                             wh_json_real(item, "cpu_seconds")};
    if (!is_within(wh_json_real(item, "phase"), 1, WH_MOST_LOGGED_PHASES) || !phase.id ||
        wh_watch_log_phase(log, phase.id) || !phase.role || !phase.name ||
        !(json_is_string(workload) || json_is_null(workload)) ||
        !json_is_boolean(json_object_get(item, "idle")) ||
        !is_within(wh_json_real(item, "count"), 0, MOST_SAMPLES) ||
        !is_within(phase.seconds, 0, MOST_SECONDS) ||
        !is_within(phase.cpu_seconds, 0, MOST_SECONDS) ||
        !read_tree(pool, json_object_get(item, "tree"), log->function_count, &phase))
        return false;
    log->phases[log->phase_count++] = phase;
    return true;
}

static bool read_segment(const json_t *item, wh_watch_log *log) {
    double from = integer_at(item, 0), to = integer_at(item, 1), id = integer_at(item, 2);
    const json_t *cores = json_array_get(item, 3);
    if (!is_within(from, (double)WH_TIME_MIN, to) || to > (double)WH_TIME_MAX ||
        !is_within(id, 1, WH_MOST_LOGGED_PHASES) || !wh_watch_log_phase(log, (size_t)id) ||
        !json_is_number(cores) || !is_within(json_number_value(cores), 0, MOST_SECONDS))
        return false;
    /* A clock that is set back makes segments overlap. The later one then holds. */
    while (log->segment_count && log->segments[log->segment_count - 1].span.from >= (wh_time)from)
        log->segment_count--;
    if (log->segment_count) {
        wh_span *last = &log->segments[log->segment_count - 1].span;
        last->to = WH_MIN(last->to, (wh_time)from);
    }
    if (from < to)
        log->segments[log->segment_count++] =
            (wh_logged_segment){{(wh_time)from, (wh_time)to}, (size_t)id, json_number_value(cores)};
    return true;
}

static bool read_log(wh_pool *pool, const json_t *saved, wh_watch_log *log) {
    const json_t *functions = json_object_get(saved, "functions"),
                 *phases = json_object_get(saved, "phases"),
                 *segments = json_object_get(saved, "segments");
    log->functions = WH_NEW(pool, const char *, json_array_size(functions));
    log->phases = WH_NEW(pool, wh_logged_phase, json_array_size(phases));
    log->segments = WH_NEW(pool, wh_logged_segment, json_array_size(segments));
    bool sound = !pool->failed && json_is_array(functions) && json_is_array(phases) &&
                 json_is_array(segments);
    for (size_t i = 0; sound && i < json_array_size(functions); i++) {
        log->functions[log->function_count++] = keep_text(pool, json_array_get(functions, i));
        sound = log->functions[i];
    }
    for (size_t i = 0; sound && i < json_array_size(phases); i++)
        sound = read_phase(pool, json_array_get(phases, i), log);
    for (size_t i = 0; sound && i < json_array_size(segments); i++)
        sound = read_segment(json_array_get(segments, i), log);
    return sound;
}

wh_status wh_watch_log_names(wh_run *run, wh_store *store, wh_names *names) {
    return wh_model_list(run, store, MODEL_PREFIX, names);
}

wh_status wh_watch_log_read(wh_run *run, wh_store *store, const char *name, wh_pool *pool,
                            const wh_watch_log **out) {
    WH_LOCAL_BUFFER(text);
    json_auto_t *saved = NULL;
    const char *model = wh_pool_format(pool, MODEL_PREFIX "%s", name);
    wh_watch_log log = {wh_pool_utf8(pool, wh_slice_of(name))};
    *out = NULL;
    WH_TRY(wh_pool_status(pool));
    pthread_mutex_lock(&store->lock);
    wh_status status = wh_model_read(run, store, model, MODEL_VERSION, &text);
    pthread_mutex_unlock(&store->lock);
    if (status != WH_OK || text.length == 0)
        return status;
    WH_TRY(wh_json_parse((wh_slice){text.data, text.length}, &saved, NULL));
    bool sound = read_log(pool, saved, &log);
    *out = WH_KEEP(pool, log);
    WH_TRY(wh_pool_status(pool));
    return sound ? WH_OK
                 : WH_FAIL_AS(WH_DAMAGED, run,
                              "%s: is damaged: the profiles of %s in it cannot be read. Restore "
                              "it from a copy, or watch into a new store.",
                              store->path, log.name);
}

/* Each store numbers its phases for itself, so the logs of two cannot be joined. */
static wh_status find_log(wh_run *run, const wh_entity *entity, wh_pool *pool,
                          const wh_watch_log **out) {
    const wh_series *series = entity->series, *end = series + entity->series_count;
    while (series < end && series->formula)
        series++;
    for (size_t i = 0; series < end && i < series->part_count; i++) {
        wh_store *store = wh_store_behind(series->parts[i].source);
        const wh_watch_log *log = NULL;
        if (store)
            WH_TRY(wh_watch_log_read(run, store, entity->id, pool, &log));
        if (log && *out) {
            *out = NULL;
            return wh_warn(run,
                           "%s was watched into several stores, so its phases are found anew from "
                           "its counters. Give one store for those that watch named.",
                           entity->title);
        }
        *out = log ? log : *out;
    }
    return WH_OK;
}

wh_status wh_watch_logs_apply(wh_run *run, const wh_dataset *dataset,
                              wh_phase_histories *histories) {
    for (size_t e = 0; e < histories->count; e++) {
        const wh_entity *entity = &dataset->entities[e];
        const wh_watch_log *log = NULL;
        if (!entity->bystander && wh_entity_is_process(entity))
            WH_TRY(find_log(run, entity, &histories->items[e].pool, &log));
        if (log)
            WH_TRY(wh_phase_histories_take_log(run, dataset, e, log, histories));
    }
    return WH_OK;
}
