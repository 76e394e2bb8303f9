/* From snapshots and readings to events: changes, phases and faults. */
#pragma once

#include "watch/fault_detector.h"
#include "watch/phase_tracker.h"

typedef enum { WH_CHANGE_EVENT, WH_PHASE_EVENT, WH_FAULT_EVENT } wh_event_kind;

typedef struct {
    wh_event_kind kind;
    wh_instant time;
    wh_live_phase *phase; /* For a fault, the last one known, or NULL. */
    wh_phase_change change;
    wh_fault fault;
} wh_event;

/* It is large: allocate it zeroed, and then start it. */
typedef struct {
    wh_phase_catalog catalog;
    char workload[WH_LONGEST_LABEL]; /* What the user says that it is serving, or empty. */
    wh_phase_tracker trackers[WH_THREAD_ROLES];
    wh_pca_outlier paper;
    wh_fault_detector fault_detector;
    wh_pool pool;
    wh_event events[WH_THREAD_ROLES + 2]; /* Of the last push. */
    size_t event_count;
} wh_watcher;

wh_status wh_watcher_start(wh_watcher *self, wh_method method);
/* `reading` is NULL, except once every half second. */
wh_status wh_watcher_push(wh_watcher *self, const wh_snapshot *snapshot,
                          const wh_counter_reading *reading);
/* Gives the last stacks to their phases, once there will be no more. */
wh_status wh_watcher_finish(wh_watcher *self);
void wh_watcher_free(wh_watcher *self);
