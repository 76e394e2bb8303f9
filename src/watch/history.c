#include "watch/history.h"

#include <math.h>

void wh_history_keep(wh_history *self, const wh_snapshot *snapshot, wh_thread_role role) {
    const wh_stack *end = snapshot->stacks + snapshot->stack_count;
    double count = 0;
    for (const wh_stack *stack = snapshot->stacks; stack < end; stack++)
        count += stack->role == role;
    /* Samples of one burst are alike, so each weighs less when there are many. Weights are
     * multiples of 1/64, so that floats add and subtract them exactly. */
    float weight = (float)(ceil(64 * fmin(sqrt(2 / fmax(count, 1)), 1)) / 64);
    size_t first = self->stack_count;
    for (const wh_stack *stack = snapshot->stacks; stack < end; stack++) {
        if (stack->role != role || stack->depth == 0)
            continue;
        /* They come one CPU after another, and are kept in order of time. */
        size_t place = self->stack_count++;
        for (; place > first && wh_stack_at(self, place - 1)->stack.time > stack->time; place--)
            self->stacks[place % WH_KEPT_STACKS] = *wh_stack_at(self, place - 1);
        self->stacks[place % WH_KEPT_STACKS] =
            (wh_kept_stack){*stack, weight, (uint32_t)self->tick_count + 1};
    }
    wh_instant length = llround(snapshot->seconds * (double)WH_INSTANTS_A_SECOND);
    double seconds = snapshot->seconds, cpu = snapshot->cpu[role];
    wh_cpu_use all = self->all;
    self->ticks[self->tick_count++ % WH_KEPT_TICKS] =
        (wh_kept_tick){snapshot->time - length, snapshot->time, seconds, cpu, all};
    self->all = (wh_cpu_use){all.seconds + seconds, all.cpu + cpu,
                             all.squares + cpu * cpu / seconds, all.count + 1};
}

size_t wh_first_stack_since(const wh_history *self, wh_instant time) {
    size_t first = self->stack_count;
    while (first > 0 && self->stack_count - first < WH_KEPT_STACKS &&
           wh_stack_at(self, first - 1)->stack.time >= time)
        first--;
    return first;
}

size_t wh_first_tick_since(const wh_history *self, wh_instant time) {
    size_t first = self->tick_count;
    while (first > 0 && self->tick_count - first < WH_KEPT_TICKS &&
           wh_tick_at(self, first - 1)->start >= time)
        first--;
    return first;
}

static wh_cpu_use use_before(const wh_history *self, size_t tick) {
    return tick < self->tick_count ? wh_tick_at(self, tick)->earlier : self->all;
}

wh_cpu_use wh_history_use(const wh_history *self, size_t first_tick, size_t end_tick) {
    return wh_cpu_use_less(use_before(self, end_tick), use_before(self, first_tick));
}

wh_cpu_use wh_history_use_in(const wh_history *self, wh_period period) {
    size_t first = wh_first_tick_since(self, period.from), end = first;
    while (end < self->tick_count && wh_tick_at(self, end)->end <= period.to)
        end++;
    return wh_history_use(self, first, end);
}

void wh_history_profile(const wh_history *self, wh_period period, wh_stack_profile *profile) {
    memset(profile, 0, sizeof *profile);
    for (size_t i = wh_first_stack_since(self, period.from);
         i < self->stack_count && wh_stack_at(self, i)->stack.time < period.to; i++)
        wh_stack_profile_add(profile, &wh_stack_at(self, i)->stack, wh_stack_at(self, i)->weight);
}
