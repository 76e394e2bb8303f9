/* Finds cycles of threads that wait for each other's locks. It sweeps over the threads, a few at
 * each check. What a sweep sees is not of one instant, so a cycle is only a suspect until it has
 * been read again at several checks, with its threads asleep. */
#pragma once

#include "probe/hang_thread.h"

/* The threads of one process, with one kind of lock. */
typedef struct {
    pid_t pid;
    bool java;
} wh_lock_realm;

typedef struct {
    wh_lock_realm realm;
    uint64_t thread; /* The cycle's first. */
    size_t round;    /* The last that met it. */
} wh_known_deadlock;

/* A zeroed one is ready. */
typedef struct {
    struct {
        size_t round, turn, thread; /* Each process has two turns, the second for Java. */
        wh_lock_realm realm;
        wh_lock_waits waits;
    } sweep;
    struct {
        wh_lock_realm realm;
        wh_lock_cycle cycle; /* Empty if there is none. */
        pid_t ids[WH_LONGEST_CYCLE];
        size_t checks;
        double cpu; /* Of its threads, so far. */
    } suspect;
    WH_LIST(wh_known_deadlock) known;
} wh_deadlocks;

/* Appends the threads of a deadlock that has just been proved. Each is proved once. */
wh_status wh_deadlocks_check(wh_deadlocks *self, wh_family *family, wh_unwinder *unwinder,
                             wh_stuck_threads *threads);
/* Whether one is suspected, or still holds. */
bool wh_deadlocks_any(const wh_deadlocks *self);
void wh_deadlocks_free(wh_deadlocks *self);
