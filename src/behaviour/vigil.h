/* Holds a live process's readings against the past of its current phase. */
#pragma once

#include "behaviour/alerts.h"
#include "behaviour/leak.h"
#include "behaviour/phases.h"
#include "behaviour/repertoire.h"
#include "probe/probe.h"

typedef enum {
    WH_NO_FAULT,
    WH_UNUSUAL,
    WH_SLOW_DISK,
    WH_STARVED,
    WH_LEAKING,
    WH_HUNG,
    WH_CRASHED
} wh_fault_kind;
#define WH_FAULT_KEYS "none|unusual|slow-disk|cpu-starvation|leak|hang|crash"

typedef struct {
    wh_fault_kind kind;
    wh_culprit culprits[WH_NORM_CHANNELS]; /* Their channels are wh_counts. */
    size_t culprit_count;
} wh_fault;

/* With its method set, a zeroed one is ready. */
typedef struct {
    wh_method method;
    const wh_live_phase *judged_by; /* The phase whose past the lookout has learned, */
    size_t learned;                 /* and from how many readings. */
    double negligible[WH_NORM_CHANNELS];
    wh_lookout lookout;
    wh_pool pool;
    float lately[6][WH_NORM_CHANNELS]; /* The paper's stretch. */
    size_t lately_count;

    size_t odd_steps, calm_steps, stuck_steps, steps;
    bool told;
    wh_leak leak;
    wh_time leak_told;
} wh_vigil;

/* `phase` is NULL if the reading does not lie within one that is known. A fault is told once, until
 * it has passed. */
wh_status wh_vigil_push(wh_vigil *self, const wh_repertoire *known, wh_live_phase *phase,
                        const wh_reading *reading, wh_fault *fault);
void wh_vigil_free(wh_vigil *self);
