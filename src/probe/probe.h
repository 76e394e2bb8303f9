/* Takes snapshots of a live process and its descendants. It never stops or alters them. */
#pragma once

#include "base/random.h"
#include "base/run.h"
#include "probe/family.h"
#include "probe/governor.h"
#include "probe/hang.h"
#include "probe/sampler.h"

/* A reading is the counters over half a second. All are rates, except memory and page cache. NaN
 * means unknown. */
#define WH_READING_STEP (WH_INSTANTS_A_SECOND / 2)
typedef struct {
    wh_instant from, to;
    double values[WH_COUNTS];
    bool stuck;
    const wh_hang *hang; /* What it is stuck on. It lasts until the next reading. May be NULL. */
} wh_counter_reading;

typedef struct {
    wh_family family;
    wh_sampler sampler;
    wh_hardware hardware;
    wh_unwinder unwinder;
    wh_hang hang;
    wh_budget budget;
    wh_random random;
    int handle;                /* A pidfd, or -1. */
    int refusal;               /* Why there are no stacks, as an errno; 0 if there are. */
    bool by_cpu, cpus_refused; /* Whether the CPUs are sampled, in place of the threads. */
    double duty;
    wh_instant clock_offset, started; /* The offset takes the monotonic clock to the real one. */

    wh_snapshot snapshot;
    wh_stack stacks[WH_MOST_STACKS];
    wh_counter_reading reading;
    bool has_reading; /* A new one came with this snapshot. */

    struct {
        wh_instant from;
        double cpu, samples, own_cpu;
    } step;
    double unmetered_samples[WH_THREAD_ROLES]; /* In this tick. */
    double overmetered; /* CPU time that the meters have shown, and the total is yet to show. */
    size_t quiet_steps;
    double all_cpu, all_overhead, first_own_cpu;
} wh_probe;

/* It fails only if the process cannot be seen at all. Close the probe either way. */
wh_status wh_probe_open(wh_run *run, wh_probe *self, pid_t pid, bool with_perf, wh_budget budget,
                        wh_functions *functions);
/* Waits for the next tick, and fills the snapshot. False once the process has ended. */
bool wh_probe_tick(wh_probe *self);
/* What watching has cost so far, in the budget's terms. */
wh_budget wh_probe_cost(const wh_probe *self);
/* How a process that is not our child ended, as wait would give it; -1 if that is not known. */
int wh_probe_exit_status(const wh_probe *self);
void wh_probe_close(wh_probe *self);
