/* What the threads of one role did in the last few seconds. */
#pragma once

#include "watch/stack_profile.h"

enum { WH_KEPT_STACKS = 4096, WH_KEPT_TICKS = 2048 };
/* Below this share of a core, threads are idle. */
#define WH_IDLE_SHARE 0.02

typedef struct {
    wh_stack stack;
    float weight;
    uint32_t tick; /* Its number, plus one. */
} wh_kept_stack;

/* `squares` is for the variance of the share of a core. */
typedef struct {
    double seconds, cpu, squares, count;
} wh_cpu_use;

typedef struct {
    wh_instant start, end;
    double seconds, cpu;
    wh_cpu_use earlier; /* Of all the ticks before it. */
} wh_kept_tick;

/* Two rings, whose items are numbered from the first that ever came. A zeroed one is empty. */
typedef struct {
    wh_kept_stack stacks[WH_KEPT_STACKS];
    wh_kept_tick ticks[WH_KEPT_TICKS];
    size_t stack_count, tick_count;
    wh_cpu_use all;
} wh_history;

void wh_history_keep(wh_history *self, const wh_snapshot *snapshot, wh_thread_role role);

static inline const wh_kept_stack *wh_stack_at(const wh_history *self, size_t number) {
    return &self->stacks[number % WH_KEPT_STACKS];
}

static inline const wh_kept_tick *wh_tick_at(const wh_history *self, size_t number) {
    return &self->ticks[number % WH_KEPT_TICKS];
}

/* The first that is still kept, of the stacks from this time on, or of the ticks that start so. */
size_t wh_first_stack_since(const wh_history *self, wh_instant time);
size_t wh_first_tick_since(const wh_history *self, wh_instant time);

wh_cpu_use wh_history_use(const wh_history *self, size_t first_tick, size_t end_tick);

static inline wh_cpu_use wh_cpu_use_less(wh_cpu_use a, wh_cpu_use b) {
    return (wh_cpu_use){a.seconds - b.seconds, a.cpu - b.cpu, a.squares - b.squares,
                        a.count - b.count};
}

static inline double wh_core_share(wh_cpu_use use) {
    return use.seconds > 0 ? use.cpu / use.seconds : 0;
}

typedef struct {
    wh_instant from, to;
} wh_period;

wh_cpu_use wh_history_use_in(const wh_history *self, wh_period period);
void wh_history_profile(const wh_history *self, wh_period period, wh_stack_profile *profile);
