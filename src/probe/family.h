/* A process and its descendants, as /proc shows them. */
#pragma once

#include "probe/counters.h"
#include "probe/meters.h"
#include "probe/proc.h"
#include "probe/roles.h"
#include "probe/sampler.h"
#include "probe/unwinder.h"

#include <time.h>

enum { WH_MOST_PROCESSES = 2000, WH_MOST_THREADS = 20000, WH_KNOWN_STRANGERS = 256 };

typedef struct {
    pid_t id;
    wh_thread_role named_role;
    wh_thread_habit habit;
    unsigned samples; /* Since the last survey. */
    unsigned surveys; /* How many have seen it. Threads are often named after they start. */
    double cpu, wait, switches; /* So far. */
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
    wh_labour labour;
    wh_meters meters;
    pid_t strangers[WH_KNOWN_STRANGERS]; /* Since the last survey, each at its remainder. */
} wh_family;

/* NULL if it is gone, or there is no room. It lasts until the next call that may add one. */
wh_process *wh_family_find(wh_family *self, pid_t pid);
/* The same for any process of the machine: NULL too, unless it or its parent is in the family. */
wh_process *wh_family_find_kin(wh_family *self, pid_t pid);
/* Learns from a sample, and returns its thread's role. Sets `metered` if that has a meter. */
wh_thread_role wh_family_sampled(wh_family *self, wh_process *process, const wh_raw_sample *sample,
                                 bool *metered);

/* The CPU seconds used since the last call. */
double wh_family_cpu(wh_family *self);
/* Finds new processes and threads, and drops those that are gone. It sets the counts of memory and
 * page cache. To the other software counts it adds what is new since the last call. A count that
 * cannot be read is NaN. */
void wh_family_survey(wh_family *self, double counts[WH_COUNTS]);
void wh_family_free(wh_family *self);
