/* Cuts an entity's history into segments where its behaviour changes. Segments that are alike
 * belong to one phase, such as a nightly backup. */
#pragma once

#include "behaviour/phase_model.h"
#include "behaviour/phases_predict.h"
#include "math/matrix.h"
#include "stacks/watch_log.h"

/* "The paper" in this folder is the phase paper of docs/methods/papers.md. */
typedef enum { WH_METHOD_DEFAULT, WH_METHOD_PAPER } wh_method;
#define WH_METHODS "default|paper"

typedef struct {
    wh_phase_model model;
    size_t first, count; /* This run's segments among the model's. */
    wh_phase_trial trial;
    int64_t remaining;       /* Of the last segment, or -1 if that phase has never lasted longer. */
    const wh_watch_log *log; /* NULL unless the phases are those that `watch` named. */
    wh_pool pool;
} wh_phase_history;

typedef struct {
    wh_method method;
    double caution; /* 1 by default. Larger gives fewer changes. */
    size_t window;  /* For the paper's method: the samples that each is compared with. */
} wh_phase_options;

#define WH_PHASE_DEFAULTS ((wh_phase_options){WH_METHOD_DEFAULT, 1, 30})

/* Brings the model to the recording's channels. A new one gets its scale from the recording. */
wh_status wh_phase_history_open(const wh_recording *recording, wh_phase_history *history);
/* `history` is zeroed, or holds the model of earlier runs, whose channels the recording must have.
 */
wh_status wh_phase_history_find(const wh_recording *recording, const wh_phase_options *options,
                                wh_phase_history *history);
