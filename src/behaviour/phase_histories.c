#include "behaviour/phase_histories.h"

#include "behaviour/phases_watched.h"

typedef struct {
    wh_recording plan;
    wh_phase_options options;
    wh_phase_histories *histories;
    const wh_watch_log *log;
} following;

static wh_status follow(wh_cursor *cursor, size_t entity, void *user) {
    const following *state = user;
    wh_recording recording;
    if (cursor->entity->bystander)
        return WH_OK;
    WH_TRY(wh_recording_read(cursor, &state->plan, &recording));
    wh_phase_history *history = &state->histories->items[entity];
    return state->log ? wh_phase_history_of_log(&recording, state->log, history)
                      : wh_phase_history_find(&recording, &state->options, history);
}

wh_status wh_phase_histories_new(wh_pool *pool, const wh_dataset *dataset,
                                 wh_phase_histories *out) {
    out->items = WH_NEW(pool, wh_phase_history, dataset->entity_count);
    out->count = out->items ? dataset->entity_count : 0;
    return wh_pool_status(pool);
}

wh_status wh_phase_histories_find(wh_run *run, const wh_dataset *dataset,
                                  const wh_phase_options *options, wh_phase_histories *histories) {
    WH_SCRATCH(scratch);
    following state = {.options = *options, .histories = histories};
    WH_TRY(wh_recording_plan(run, &scratch, dataset, &state.plan));
    return wh_dataset_each(run, dataset, "Finding phases", follow, &state);
}

wh_status wh_phase_histories_take_log(wh_run *run, const wh_dataset *dataset, size_t entity,
                                      const wh_watch_log *log, wh_phase_histories *histories) {
    WH_SCRATCH(scratch);
    following state = {.histories = histories, .log = log};
    const wh_entity *own = &dataset->entities[entity];
    WH_TRY(wh_recording_plan(run, &scratch, dataset, &state.plan));
    WH_TRY(wh_dataset_each_of(run, dataset, NULL, entity, entity + 1, follow, &state));
    if (!histories->items[entity].log)
        return wh_warn(run,
                       "watch has kept no phases of %s for this time, so they are found from its "
                       "counters.",
                       own->title);
    wh_time first = log->segments->span.from;
    return first - WH_MAX(wh_entity_span(own).from, dataset->span.from) > WH_MINUTE
               ? wh_warn(run,
                         "watch has kept the phases of %s only since %s. With --method default, "
                         "`whorl phases` finds earlier ones from its counters.",
                         own->title, wh_time_format(first).text)
               : WH_OK;
}

static wh_status start(wh_study *study, wh_pool *pool, const void *options, void *histories,
                       wh_visitor *visitor) {
    (void)options;
    following state = {.options = WH_PHASE_DEFAULTS, .histories = histories};
    WH_TRY(wh_recording_plan(study->run, pool, &study->dataset, &state.plan));
    *visitor = (wh_visitor){follow, .user = WH_KEEP(pool, state)};
    return wh_phase_histories_new(pool, &study->dataset, histories);
}

static void release(void *histories) {
    wh_phase_histories_free(histories);
}

static const wh_reader reader = {"Finding phases", sizeof(wh_phase_histories), start, release};

wh_status wh_phase_histories_expect(wh_study *study) {
    return wh_study_expect(study, &reader, NULL);
}

wh_status wh_phase_histories_of(wh_study *study, wh_pool *pool, wh_phase_histories *out) {
    return wh_study_take(study, pool, &reader, NULL, out);
}

void wh_phase_histories_free(wh_phase_histories *histories) {
    for (size_t i = 0; i < histories->count; i++)
        wh_pool_free(&histories->items[i].pool);
}
