/* From snapshots and readings to events: changes, phases and faults. */
#pragma once

#include "behaviour/tracker.h"
#include "behaviour/vigil.h"

typedef enum { WH_CHANGE_EVENT, WH_PHASE_EVENT, WH_FAULT_EVENT } wh_event_kind;

typedef struct {
    wh_event_kind kind;
    wh_instant time, start;
    wh_live_phase *phase; /* For a change or a fault, the last one known, or NULL. */
    wh_fault fault;
} wh_event;

/* It is large: allocate it zeroed, and then start it. */
typedef struct {
    wh_repertoire repertoire;
    char workload[WH_LONGEST_LABEL]; /* What the user says that it is serving, or empty. */
    wh_tracker trackers[WH_THREAD_ROLES];
    wh_live_phase *current[WH_THREAD_ROLES];
    wh_window_outlier paper;
    wh_vigil vigil;
    wh_pool pool;
    wh_event events[WH_THREAD_ROLES + 2]; /* Of the last push. */
    size_t event_count;
} wh_watcher;

wh_status wh_watcher_start(wh_watcher *self, wh_method method);
/* `reading` is NULL but for every half second. */
wh_status wh_watcher_push(wh_watcher *self, const wh_snapshot *snapshot, const wh_reading *reading);
void wh_watcher_free(wh_watcher *self);
