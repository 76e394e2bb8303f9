/* Stack samples from perf events, in bursts. New threads and children inherit the events. */
#pragma once

#include "base/list.h"
#include "probe/frame.h"

#include <sys/types.h>

/* Of a thread's CPU time, between samples in a burst. */
#define WH_SAMPLE_SECONDS 1e-4

typedef struct {
    int event;
    void *memory;
    size_t size;
} wh_ring;

/* A zeroed one has no threads. */
typedef struct {
    WH_LIST(wh_ring) rings; /* By CPU. */
    WH_LIST(int) events;
    bool user_only, on;
    uint8_t *record;
} wh_sampler;

typedef struct {
    pid_t process, thread;
    int64_t nanoseconds; /* On the monotonic clock. */
    wh_registers registers;
    wh_stack_copy stack;
    uint64_t call_argument; /* The first, of the system call that it is in; else 0. */
} wh_raw_sample;

/* In place of a thread: whatever runs on each CPU. It takes root or CAP_PERFMON. */
#define WH_EVERY_THREAD (-1)

/* 0, or the errno that says why not. */
int wh_sampler_add(wh_sampler *self, pid_t thread);
/* It switches every perf event that the calling thread has opened, counters too. */
void wh_sampler_switch(wh_sampler *self, bool on);
/* Hands over each sample taken so far, CPU by CPU. */
void wh_sampler_drain(wh_sampler *self, void (*take)(void *user, const wh_raw_sample *sample),
                      void *user);
void wh_sampler_free(wh_sampler *self);

struct perf_event_attr;
/* Opens an inherited event that starts off. Where the kernel's time is refused, it sets
 * `user_only`. */
int wh_perf_open(struct perf_event_attr *attributes, pid_t thread, int cpu, bool *user_only);
