/* Reads the CPU time of the busiest background threads at every tick. Samples alone cannot say
 * whose a tick's CPU time was, and so when the serving threads stopped. */
#pragma once

#include "probe/snapshot.h"

#include <sys/types.h>

enum { WH_MOST_METERS = 16 };

typedef struct {
    pid_t thread;
    wh_thread_role role;
    int file;
    double cpu; /* So far. */
    unsigned quiet_ticks;
    bool read;
} wh_meter;

/* A zeroed one has none. */
typedef struct {
    wh_meter items[WH_MOST_METERS];
    size_t count;
} wh_meters;

/* Whether the last reading covered the thread. A background thread that is `busy` gets a meter if
 * there is room, and a serving thread loses its own. */
bool wh_meters_follow(wh_meters *self, int folder, pid_t thread, wh_thread_role role, bool busy);
/* Adds the CPU seconds used since the last call, by role. */
void wh_meters_read(wh_meters *self, double cpu[WH_THREAD_ROLES]);
void wh_meters_free(wh_meters *self);
