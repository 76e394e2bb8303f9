#include "behaviour/watcher.h"

enum { PAPER_WINDOW = 100, PAPER_DIMENSIONS = 3 };
#define PAPER_TAIL 0.001

wh_status wh_watcher_start(wh_watcher *self, wh_method method) {
    for (wh_thread_role role = 0; role < WH_THREAD_ROLES; role++)
        self->trackers[role].role = role;
    self->vigil.method = method;
    if (method != WH_METHOD_PAPER)
        return WH_OK;
    self->trackers[WH_SERVING].paper = &self->paper;
    return wh_window_outlier_start(&self->pool, &self->paper, PAPER_DIMENSIONS, PAPER_WINDOW,
                                   PAPER_TAIL);
}

static wh_status track(wh_watcher *self, wh_thread_role role, const wh_snapshot *snapshot) {
    wh_tracker *tracker = &self->trackers[role];
    wh_live_phase *was = self->current[role];
    wh_tracker_news news;
    WH_TRY(
        wh_tracker_push(tracker, snapshot, wh_functions_count(&self->repertoire.functions), &news));
    if (news.changed && role == WH_SERVING)
        self->events[self->event_count++] =
            (wh_event){WH_CHANGE_EVENT, snapshot->time, .phase = was};
    /* Background threads are of no interest until they have done something. */
    if (!news.settled || (role != WH_SERVING && !was && wh_tracker_cpu(tracker) < WH_IDLE_SHARE))
        return WH_OK;
    wh_live_phase *phase =
        wh_repertoire_recognise(&self->repertoire, role, &tracker->phase, wh_tracker_cpu(tracker),
                                role == WH_SERVING ? self->workload : "");
    if (!phase || phase == was)
        return WH_OK;
    phase->count++;
    self->current[role] = phase;
    self->events[self->event_count++] =
        (wh_event){WH_PHASE_EVENT, snapshot->time, tracker->start, phase};
    return WH_OK;
}

wh_status wh_watcher_push(wh_watcher *self, const wh_snapshot *snapshot,
                          const wh_reading *reading) {
    self->event_count = 0;
    for (wh_thread_role role = 0; role < WH_THREAD_ROLES; role++)
        WH_TRY(track(self, role, snapshot));
    if (!reading)
        return WH_OK;
    const wh_tracker *serving = &self->trackers[WH_SERVING];
    wh_live_phase *phase = self->current[WH_SERVING];
    bool within =
        serving->paper || (serving->settled && !serving->alarm && reading->from >= serving->start);
    wh_event event = {WH_FAULT_EVENT, snapshot->time, .phase = phase};
    WH_TRY(wh_vigil_push(&self->vigil, &self->repertoire, within ? phase : NULL, reading,
                         &event.fault));
    if (event.fault.kind)
        self->events[self->event_count++] = event;
    return WH_OK;
}

void wh_watcher_free(wh_watcher *self) {
    wh_repertoire_free(&self->repertoire);
    wh_vigil_free(&self->vigil);
    wh_pool_free(&self->pool);
}
