/* Finds faults by comparing a live process's readings with earlier ones of the same phase. */
#pragma once

#include "behaviour/anomaly_episodes.h"
#include "behaviour/leak_detector.h"
#include "behaviour/phases.h"
#include "probe/probe.h"
#include "watch/phase_catalog.h"

typedef enum {
    WH_NO_FAULT,
    WH_UNUSUAL,
    WH_SLOW_DISK,
    WH_CPU_STARVATION,
    WH_LEAKING,
    WH_HUNG,
    WH_CRASHED
} wh_fault_kind;
#define WH_FAULT_KEYS "none|unusual|slow-disk|cpu-starvation|leak|hang|crash"

typedef struct {
    wh_fault_kind kind;
    wh_culprit culprits[WH_NORM_CHANNELS]; /* Their channels are wh_counts. */
    size_t culprit_count;
    const wh_hang *hang; /* The reading's, for a hang. */
} wh_fault;

/* With its method set, a zeroed one is ready. */
typedef struct {
    wh_method method;
    const wh_live_phase *judged_by; /* The phase whose past the scorer has learned, */
    size_t learned;                 /* and from how many readings. */
    double negligible[WH_NORM_CHANNELS];
    wh_anomaly_scorer scorer;
    wh_pool pool;
    float lately[6][WH_NORM_CHANNELS]; /* The last readings, for --method paper. */
    size_t lately_count;

    size_t odd_steps, calm_steps, stuck_steps, steps;
    bool told;
    wh_leak leak;
    wh_time leak_told;
} wh_fault_detector;

/* `phase` is NULL if the reading does not lie within one that is known. A fault is told once, until
 * it has passed. */
wh_status wh_fault_detector_push(wh_fault_detector *self, const wh_phase_catalog *known,
                                 wh_live_phase *phase, const wh_counter_reading *reading,
                                 wh_fault *fault);
void wh_fault_detector_free(wh_fault_detector *self);
