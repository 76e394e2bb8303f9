/* Says when a change happened, from what came before it and what came after. */
#pragma once

#include "watch/history.h"

/* Its working space. */
typedef struct {
    wh_stack_profile before, after;
} wh_dating;

/* The time within the two periods, or between them, at which the first most likely gave way to the
 * second. `functions` is how many there are so far. */
wh_instant wh_date_change(wh_dating *self, const wh_history *history, wh_period before,
                          wh_period after, size_t functions);
