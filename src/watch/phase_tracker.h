/* Follows the threads of one role from phase to phase. It decides which of the detector's alarms
 * are worth telling, and gives each phase its stacks and its time.
 *
 * From an alarm until a stretch has lasted long enough to be looked up, the threads are unsettled.
 * One change at most is told in that time: at once if the alarm is plain, and otherwise only when
 * the phase turns out to be another. */
#pragma once

#include "watch/change_detector.h"
#include "watch/phase_catalog.h"

/* A zeroed one has seen nothing. */
typedef struct {
    wh_change_detector detector;
    wh_live_phase *phase; /* The last one known, or NULL. */
    wh_instant since;
    bool mixed; /* The phase is several kinds of work, in quick turns. */

    bool unsettled, dated, told;
    wh_instant unsettled_from; /* Only suspected, until it is `dated`. */

    size_t returns; /* Quick ones in a row, to a phase just left, since this time. */
    wh_instant returns_from;

    wh_instant filed; /* All before it has gone to a phase, up to this stack and this tick. */
    size_t filed_stack, filed_tick;
    wh_stack_profile before, after; /* Working space. */
} wh_phase_tracker;

typedef struct {
    wh_instant start;
    double cpu_before, cpu_after; /* Shares of a core. */
    wh_function_move moves[2];
    size_t move_count;
    bool mixed;
} wh_phase_change;

bool wh_phase_change_is_in_cpu(const wh_phase_change *change);

typedef struct {
    bool changed; /* There is a change to tell. */
    bool entered; /* The tracker's phase is another. */
    wh_phase_change change;
} wh_phase_news;

/* A busy phase gets the label `workload`, unless that is empty. */
wh_status wh_phase_tracker_push(wh_phase_tracker *self, wh_phase_catalog *known,
                                const wh_snapshot *snapshot, const char *workload,
                                wh_phase_news *news);
/* Gives the phase what is left, unless it is known to have ended. */
wh_status wh_phase_tracker_finish(wh_phase_tracker *self, wh_phase_catalog *known);
