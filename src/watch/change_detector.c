#include "watch/change_detector.h"

#include <math.h>

#include "watch/detector_config.h"

/* The most of a stretch that its end is tested against. */
enum { TESTED_STACKS = WH_KEPT_STACKS / 2, TESTED_TICKS = 512 };

static const wh_kept_stack *stack_at(const wh_change_detector *self, size_t number) {
    return wh_stack_at(&self->history, number);
}

static const wh_kept_tick *tick_ago(const wh_change_detector *self, size_t ticks) {
    return wh_tick_at(&self->history, self->history.tick_count - ticks);
}

static void forget_before(wh_change_detector *self, size_t stack) {
    for (; self->first_stack < stack; self->first_stack++)
        wh_stack_profile_add(&self->stretch, &stack_at(self, self->first_stack)->stack,
                             -stack_at(self, self->first_stack)->weight);
}

static void keep(wh_change_detector *self, const wh_snapshot *snapshot) {
    const wh_history *history = &self->history;
    size_t had = history->stack_count;
    wh_history_keep(&self->history, snapshot, self->role);
    for (size_t i = had; i < history->stack_count; i++)
        wh_stack_profile_add(&self->stretch, &stack_at(self, i)->stack, stack_at(self, i)->weight);
    forget_before(self, history->stack_count - WH_MIN(history->stack_count, TESTED_STACKS));
    self->first_tick =
        WH_MAX(self->first_tick, history->tick_count - WH_MIN(history->tick_count, TESTED_TICKS));
}

static wh_cpu_use use_of_last(const wh_change_detector *self, size_t ticks) {
    return wh_history_use(&self->history, self->history.tick_count - ticks,
                          self->history.tick_count);
}

double wh_change_detector_cpu(const wh_change_detector *self) {
    return wh_core_share(use_of_last(self, self->history.tick_count - self->first_tick));
}

static bool wakes(wh_change_detector *self, wh_cpu_use all) {
    wh_cpu_use last = use_of_last(self, 2);
    if (self->role != WH_SERVING || wh_core_share(wh_cpu_use_less(all, last)) >= WH_IDLE_SHARE)
        return false;
    /* It lags, so that the first tick of a waking does not raise the bar for the second. */
    self->busiest_idle_tick =
        fmax(self->busiest_idle_tick * wh_change_config.cpu.idle_decay, tick_ago(self, 3)->cpu);
    return last.cpu > fmax(wh_change_config.cpu.waking_seconds, 2 * self->busiest_idle_tick);
}

/* A stretch with only a few busy ticks is too uneven for the test of its mean. */
static bool falls_idle(const wh_change_detector *self, wh_cpu_use all) {
    size_t ticks = wh_change_config.cpu.idle_ticks;
    return all.count > (double)ticks && wh_core_share(all) >= WH_IDLE_SHARE &&
           wh_core_share(use_of_last(self, ticks)) <
               fmin(WH_IDLE_SHARE, wh_change_config.dating.busy_tick * wh_core_share(all));
}

static wh_alarm cpu_changes(wh_change_detector *self) {
    size_t count = self->history.tick_count - self->first_tick;
    if (count < wh_change_config.cpu.fewest_ticks)
        return WH_NO_ALARM;
    wh_cpu_use all = use_of_last(self, count);
    if (wakes(self, all)) {
        self->suspected_from = tick_ago(self, 2)->start;
        return WH_WAKE_ALARM;
    }
    if (falls_idle(self, all)) {
        self->suspected_from = tick_ago(self, wh_change_config.cpu.idle_ticks)->start;
        return WH_CPU_ALARM;
    }
    for (size_t length = wh_change_config.cpu.shortest_window;
         length <= wh_change_config.cpu.longest_window &&
         length + wh_change_config.cpu.fewest_ticks <= count;
         length *= 2) {
        wh_cpu_use last = use_of_last(self, length);
        wh_cpu_use rest = wh_cpu_use_less(all, last);
        double high = fmax(wh_core_share(last), wh_core_share(rest)),
               low = fmin(wh_core_share(last), wh_core_share(rest));
        double variance = fmax(rest.squares / rest.seconds - pow(wh_core_share(rest), 2),
                               last.squares / last.seconds - pow(wh_core_share(last), 2));
        /* A client that stalls for a moment is no change, so a fall must last longer. */
        bool long_enough = length > wh_change_config.cpu.shortest_window ||
                           wh_core_share(last) > wh_core_share(rest);
        if (long_enough && high > wh_change_config.cpu.factor * low && high > WH_IDLE_SHARE &&
            pow(high - low, 2) > pow(wh_change_config.cpu.deviations, 2) * variance *
                                     (1 / last.count + 1 / rest.count) / 2) {
            self->suspected_from = tick_ago(self, length)->start;
            return WH_CPU_ALARM;
        }
    }
    return WH_NO_ALARM;
}

/* Other work on the machine moves shares a little, so a move must be large, unless the function
 * appears or disappears. */
static bool stands_out(const wh_change_detector *self, size_t function, bool may_move) {
    double count = self->recent.counts[function], total = self->recent.total;
    double before = self->stretch.counts[function] - count,
           total_before = self->stretch.total - total;
    double share = count / total, was = before / total_before;
    if (share > was ? self->sightings[function] < wh_change_config.stacks.fewest_sightings
                    : was < wh_change_config.stacks.least_share)
        return false;
    bool comes_or_goes =
        fmin(share, was) < wh_change_config.stacks.vanishing * fmax(share, was) &&
        (share < was || self->sightings[function] >= 3 * wh_change_config.stacks.fewest_sightings ||
         share >= wh_change_config.stacks.least_move / 2);
    return ((may_move && fabs(share - was) >= wh_change_config.stacks.least_move) ||
            comes_or_goes) &&
           wh_share_evidence(count, total, before, total_before) > wh_change_config.stacks.evidence;
}

/* With `fickle`, it looks only for the other functions, and only for one that comes or goes. */
static bool stacks_change(wh_change_detector *self, size_t functions, const bool *fickle,
                          wh_instant *from) {
    size_t listed = 0;
    for (size_t f = 0; f < functions; f++)
        if (self->stretch.counts[f] >= 2 && !(fickle && fickle[f]))
            self->listed[listed++] = (uint16_t)f;
    self->recent.total = 0;
    memset(self->recent.counts, 0, functions * sizeof *self->recent.counts);
    memset(self->sightings, 0, functions * sizeof *self->sightings);
    memset(self->last_seen, 0, functions * sizeof *self->last_seen);
    uint32_t tick = 0, ticks = 0;
    /* A long window changes little from one test to the next. */
    size_t longest = self->tests++ % 4 == 0 || fickle ? wh_change_config.stacks.most_tested
                                                      : wh_change_config.stacks.always_tested;
    for (size_t taken = 1; taken <= WH_MIN(self->history.stack_count - self->first_stack, longest);
         taken++) {
        const wh_kept_stack *kept = stack_at(self, self->history.stack_count - taken);
        wh_stack_profile_add(&self->recent, &kept->stack, kept->weight);
        for (const uint16_t *f = kept->stack.functions;
             f < kept->stack.functions + kept->stack.depth; f++) {
            if (self->last_seen[*f] != kept->tick)
                self->sightings[*f]++;
            self->last_seen[*f] = kept->tick;
        }
        ticks += kept->tick != tick;
        tick = kept->tick;
        if (self->stretch.total - self->recent.total < wh_change_config.stacks.fewest_known)
            break;
        for (size_t i = 0;
             taken >= wh_change_config.stacks.fewest_tested && !(taken & (taken - 1)) &&
             ticks >= wh_change_config.stacks.fewest_sightings && i < listed;
             i++)
            if (stands_out(self, self->listed[i], !fickle)) {
                *from = kept->stack.time;
                return true;
            }
    }
    return false;
}

/* The phase paper's detector (docs/methods/papers.md). Its inputs are the overlap of the latest two
 * stacks (its equation 3), CPU and memory. */
static wh_status paper_fires(wh_change_detector *self, const wh_snapshot *snapshot, bool *fires) {
    double shared = 0, depth = 0;
    if (self->history.stack_count >= 2 &&
        stack_at(self, self->history.stack_count - 1)->tick == self->history.tick_count) {
        size_t older = self->history.stack_count - 2;
        while (older > self->first_stack && stack_at(self, older)->tick == self->history.tick_count)
            older--;
        const wh_stack *now = &stack_at(self, self->history.stack_count - 1)->stack,
                       *before = &stack_at(self, older)->stack;
        for (size_t i = 0; i < now->depth; i++, depth++)
            for (size_t j = 0; j < before->depth; j++)
                shared += now->functions[i] == before->functions[j];
    }
    float sample[] = {(float)(depth > 0 ? shared / depth : 1),
                      (float)(snapshot->cpu[self->role] / snapshot->seconds),
                      (float)(snapshot->memory / 1e6)};
    bool was = self->paper_fired;
    WH_TRY(wh_pca_outlier_push(self->paper, sample, &self->paper_fired));
    *fires = self->paper_fired && !was;
    return WH_OK;
}

static void begin_stretch(wh_change_detector *self, wh_instant start) {
    forget_before(self, wh_first_stack_since(&self->history, start));
    self->first_tick = WH_MAX(self->first_tick, wh_first_tick_since(&self->history, start));
    self->start = start;
    self->alarm = WH_NO_ALARM;
}

/* The first estimate sorts the two sides better than the suspicion did. */
static wh_instant date_alarm(wh_change_detector *self, size_t functions) {
    wh_instant time = self->suspected_from;
    wh_instant from = WH_MAX(self->start, time - wh_change_config.dating.before);
    for (int round = 0; round < 2; round++)
        time = wh_date_change(&self->dating, &self->history, (wh_period){from, time},
                              (wh_period){time, tick_ago(self, 1)->end}, functions);
    return time;
}

static void look_for_change(wh_change_detector *self, size_t functions, bool sampled) {
    self->alarm = cpu_changes(self);
    self->alarm_time = tick_ago(self, 1)->end;
    if (!self->alarm && sampled && wh_change_detector_cpu(self) >= WH_IDLE_SHARE / 2 &&
        stacks_change(self, functions, NULL, &self->suspected_from))
        self->alarm = WH_STACK_ALARM;
}

wh_status wh_change_detector_push(wh_change_detector *self, const wh_snapshot *snapshot,
                                  size_t functions, bool *cut) {
    size_t had = self->history.stack_count;
    keep(self, snapshot);
    self->start = self->start ? self->start : tick_ago(self, 1)->start;
    *cut = self->alarm && snapshot->time - self->alarm_time >= wh_change_config.dating.after;
    wh_period since = {self->suspected_from, snapshot->time};
    /* A blip of housekeeping leaves an idle stretch whole. */
    if (*cut && self->alarm == WH_WAKE_ALARM &&
        wh_core_share(wh_history_use_in(&self->history, since)) < WH_IDLE_SHARE) {
        self->alarm = WH_NO_ALARM;
        *cut = false;
    }
    if (self->paper)
        WH_TRY(paper_fires(self, snapshot, cut));
    if (*cut)
        begin_stretch(self, self->paper ? tick_ago(self, 1)->start : date_alarm(self, functions));
    else if (self->paper || self->alarm)
        return WH_OK;
    else if (self->role == WH_SERVING)
        look_for_change(self, functions, self->history.stack_count > had);
    else if (self->history.tick_count % 8 == 0)
        look_for_change(self, functions, true);
    return WH_OK;
}

/* An idle server has too few stacks to test against, so it is asked only what woke it. */
static bool wakes_to_news(wh_change_detector *self, size_t functions, const bool *fickle) {
    wh_history_profile(&self->history, (wh_period){self->suspected_from, INT64_MAX}, &self->recent);
    for (size_t f = 0; f < functions; f++)
        if (!fickle[f] && self->recent.counts[f] > 1 &&
            wh_stack_share(&self->recent, f) >= wh_change_config.stacks.least_move)
            return true;
    return false;
}

bool wh_change_detector_has_news(wh_change_detector *self, size_t functions, const bool *fickle) {
    return self->alarm == WH_WAKE_ALARM ? wakes_to_news(self, functions, fickle)
                                        : stacks_change(self, functions, fickle, &(wh_instant){0});
}
