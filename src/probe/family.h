/* A process and its descendants, as /proc shows them. */
#pragma once

#include "probe/counters.h"
#include "probe/proc.h"
#include "probe/unwinder.h"

#include <time.h>

enum { WH_MOST_PROCESSES = 2000, WH_MOST_THREADS = 20000 };

typedef struct {
    pid_t id;
    wh_thread_role role;
    unsigned surveys;      /* How many have seen it. Threads are often named after they start. */
    double wait, switches; /* So far. */
    bool seen;
} wh_thread;

typedef struct {
    wh_address_space space;
    clockid_t clock;
    double cpu, totals[WH_COUNTS]; /* So far. */
    uint64_t program;              /* Its executable's inode. */
    wh_proc_stat stat;
    WH_LIST(wh_thread) threads;
} wh_process;

typedef struct {
    int proc;
    WH_LIST(wh_process) processes; /* The root first. */
    bool ended, replaced;          /* The root process has exited; it has called exec. */
} wh_family;

/* NULL if it is gone, or there is no room. It lasts until the next call that may add one. */
wh_process *wh_family_find(wh_family *self, pid_t pid);
wh_thread_role wh_process_role(wh_process *process, pid_t thread);
/* By a thread's name or, for a server that renames its processes, by its title. */
wh_thread_role wh_thread_role_of(const char *name);

/* The CPU seconds used since the last call. */
double wh_family_cpu(wh_family *self);
/* Finds new processes and threads, and drops those that are gone. It sets the counts of memory and
 * page cache. To the other software counts it adds what is new since the last call. A count that
 * cannot be read is NaN. */
void wh_family_survey(wh_family *self, double counts[WH_COUNTS]);
void wh_family_free(wh_family *self);
