#include "watch/watcher.h"

enum { PAPER_WINDOW = 100, PAPER_DIMENSIONS = 3 };
#define PAPER_TAIL 0.001

wh_status wh_watcher_start(wh_watcher *self, wh_method method) {
    for (wh_thread_role role = 0; role < WH_THREAD_ROLES; role++)
        self->trackers[role].detector.role = role;
    self->fault_detector.method = method;
    if (method != WH_METHOD_PAPER)
        return WH_OK;
    self->trackers[WH_SERVING].detector.paper = &self->paper;
    return wh_pca_outlier_start(&self->pool, &self->paper, PAPER_DIMENSIONS, PAPER_WINDOW,
                                PAPER_TAIL);
}

static wh_status track(wh_watcher *self, wh_thread_role role, const wh_snapshot *snapshot) {
    wh_phase_tracker *tracker = &self->trackers[role];
    wh_phase_news news;
    WH_TRY(wh_phase_tracker_push(tracker, &self->catalog, snapshot,
                                 role == WH_SERVING ? self->workload : "", &news));
    if (news.changed && role == WH_SERVING)
        self->events[self->event_count++] =
            (wh_event){WH_CHANGE_EVENT, snapshot->time, .change = news.change};
    if (news.entered)
        self->events[self->event_count++] =
            (wh_event){WH_PHASE_EVENT, snapshot->time, tracker->phase, news.change};
    return WH_OK;
}

wh_status wh_watcher_push(wh_watcher *self, const wh_snapshot *snapshot,
                          const wh_counter_reading *reading) {
    self->event_count = 0;
    for (wh_thread_role role = 0; role < WH_THREAD_ROLES; role++)
        WH_TRY(track(self, role, snapshot));
    if (!reading)
        return WH_OK;
    const wh_phase_tracker *serving = &self->trackers[WH_SERVING];
    wh_live_phase *phase = serving->phase;
    bool within = serving->detector.paper ||
                  (!serving->unsettled && reading->from >= serving->detector.start);
    wh_event event = {WH_FAULT_EVENT, snapshot->time, .phase = phase};
    WH_TRY(wh_fault_detector_push(&self->fault_detector, &self->catalog, within ? phase : NULL,
                                  reading, &event.fault));
    if (event.fault.kind)
        self->events[self->event_count++] = event;
    return WH_OK;
}

wh_status wh_watcher_finish(wh_watcher *self) {
    for (wh_thread_role role = 0; role < WH_THREAD_ROLES; role++)
        WH_TRY(wh_phase_tracker_finish(&self->trackers[role], &self->catalog));
    return WH_OK;
}

void wh_watcher_free(wh_watcher *self) {
    wh_phase_catalog_free(&self->catalog);
    wh_fault_detector_free(&self->fault_detector);
    wh_pool_free(&self->pool);
}
