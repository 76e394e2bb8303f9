/* Tells a process that is hung from one that has nothing to do. */
#pragma once

#include "probe/deadlock.h"

typedef enum { WH_NO_HANG, WH_DEADLOCK, WH_STOPPED, WH_DEVICE, WH_UNREAD_REQUESTS } wh_hang_kind;
#define WH_HANG_KEYS "none|deadlock|stopped|device|unread-requests"

/* A zeroed one is ready. */
typedef struct {
    /* What the last check found. A deadlock is found by one check only, once it is proved. */
    wh_hang_kind kind;
    wh_stuck_threads threads; /* In a deadlock, each waits for the next. */
    wh_deadlocks deadlocks;
    size_t resting; /* Checks until the sockets may be read again. */
} wh_hang;

/* Call it after each survey. `quiet_steps` is how many in a row have found the process idle.
 * Returns whether the whole process looks stuck, which is a hang if it lasts. */
bool wh_hang_check(wh_hang *self, wh_family *family, wh_unwinder *unwinder, size_t quiet_steps);
void wh_hang_free(wh_hang *self);
