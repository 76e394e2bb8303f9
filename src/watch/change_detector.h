/* Notices when the threads of one role change what they do, and cuts their history there into
 * stretches. It takes one tick at a time, in fixed memory.
 *
 * For each function it tests "is it on the stack", in the last few samples against the rest of the
 * stretch. It also fires when CPU use changes threefold, and at once on waking. */
#pragma once

#include "math/pca_outlier.h"
#include "watch/change_dating.h"

typedef enum { WH_NO_ALARM, WH_STACK_ALARM, WH_CPU_ALARM, WH_WAKE_ALARM } wh_alarm;

typedef struct {
    wh_thread_role role;
    wh_pca_outlier *paper; /* Set for --method paper, whose detector then raises the alarms. */
    bool paper_fired;

    wh_history history;
    /* The stretch began at `start`. What is tested of it are the stacks and ticks from these. */
    wh_instant start;
    size_t first_stack, first_tick;
    wh_stack_profile stretch, recent;
    uint32_t last_seen[WH_MOST_FUNCTIONS]; /* These two are for counting the ticks that show a
                                              function. */
    uint16_t sightings[WH_MOST_FUNCTIONS];
    uint16_t listed[WH_MOST_FUNCTIONS];
    size_t tests;
    double busiest_idle_tick;

    wh_alarm alarm; /* It stands until the change has been dated. */
    wh_instant alarm_time, suspected_from;
    wh_dating dating;
} wh_change_detector;

/* `functions` is how many there are so far. Sets `cut` if a new stretch has begun, at `start`. */
wh_status wh_change_detector_push(wh_change_detector *self, const wh_snapshot *snapshot,
                                  size_t functions, bool *cut);
/* The share of a core that the stretch has lately used. */
double wh_change_detector_cpu(const wh_change_detector *self);
/* While an alarm stands: whether a function has come or gone, other than the `fickle` ones. */
bool wh_change_detector_has_news(wh_change_detector *self, size_t functions, const bool *fickle);
