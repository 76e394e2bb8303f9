#include "watch/change_dating.h"

#include <math.h>

#include "watch/detector_config.h"

/* The search is over so many cells of time. */
enum { CELLS = 4096 };

static double share_at(const wh_history *history, size_t tick) {
    return fmax(wh_tick_at(history, tick)->cpu, 0) / wh_tick_at(history, tick)->seconds;
}

/* The tick at the edge of the `busy` period. Each tick only counts as busy or not, so that neither
 * a slow start nor a burst of housekeeping nearby can move the edge. */
static size_t edge_tick(const wh_history *history, size_t first, size_t end, wh_period busy,
                        bool waking) {
    double level = wh_core_share(wh_history_use_in(history, busy)), count = 1, above = 0.5;
    double bar = wh_change_config.dating.busy_tick * level;
    for (size_t i = wh_first_tick_since(history, busy.from);
         i < end && wh_tick_at(history, i)->end <= busy.to; i++, count++)
        above += share_at(history, i) > bar;
    double if_busy = above / count,
           if_idle = fmin(wh_change_config.dating.stray_ticks, if_busy / 4);
    double sum = 0, most = -INFINITY;
    size_t edge = first;
    for (size_t step = 0; step < end - first; step++) {
        size_t i = waking ? end - 1 - step : first + step;
        sum += share_at(history, i) > bar ? log(if_busy / if_idle)
                                          : log((1 - if_busy) / (1 - if_idle));
        edge = sum > most ? i : edge;
        most = fmax(sum, most);
    }
    return edge;
}

/* What the tick at the edge used says how much of it was busy, and so does any stack in it. */
static wh_instant date_by_cpu(const wh_history *history, wh_period before, wh_period after,
                              bool waking) {
    wh_period busy = waking ? after : before;
    size_t edge = edge_tick(history, wh_first_tick_since(history, before.from), history->tick_count,
                            busy, waking);
    const wh_kept_tick *tick = wh_tick_at(history, edge);
    double part = share_at(history, edge) / wh_core_share(wh_history_use_in(history, busy));
    wh_instant length = (wh_instant)(fmin(part, 0.9) * (double)(tick->end - tick->start));
    wh_instant time = waking ? tick->end - length : tick->start + length;
    for (size_t i = wh_first_stack_since(history, tick->start);
         i < history->stack_count && wh_stack_at(history, i)->stack.time < tick->end; i++) {
        wh_instant seen = wh_stack_at(history, i)->stack.time;
        time = waking ? WH_MIN(time, seen) : WH_MAX(time, seen + 1);
    }
    return time;
}

/* The log of the odds that each cell of time belongs to the later period. */
typedef struct {
    wh_instant from, step;
    double odds[CELLS];
} cells;

static double *cell_at(cells *grid, wh_instant time) {
    return &grid->odds[WH_MIN((time - grid->from) / grid->step, CELLS - 1)];
}

static double within(double value, double limit) {
    return fmin(fmax(value, -limit), limit);
}

/* It turns the later profile's counts into each function's log odds. */
static void weigh_stacks(wh_dating *self, const wh_history *history, size_t functions,
                         cells *grid) {
    const wh_stack_profile *before = &self->before;
    double total = self->after.total, if_none = 0;
    float *odds = self->after.counts;
    for (size_t f = 0; f < functions; f++) {
        double now = (odds[f] + 0.1) / (total + 0.2),
               was = (before->counts[f] + 0.1) / (before->total + 0.2);
        bool tells = fabs(now - was) > wh_change_config.dating.least_move &&
                     wh_share_evidence(odds[f], total, before->counts[f], before->total) >
                         wh_change_config.dating.evidence;
        bool comes_or_goes = fmin(now, was) < wh_change_config.dating.vanishing * fmax(now, was);
        double weight = !tells ? 0 : comes_or_goes ? 1 : wh_change_config.dating.move_weight;
        if_none += weight * log((1 - now) / (1 - was));
        odds[f] = (float)(weight * log(now * (1 - was) / (was * (1 - now))));
    }
    for (size_t i = wh_first_stack_since(history, grid->from); i < history->stack_count; i++) {
        const wh_stack *stack = &wh_stack_at(history, i)->stack;
        double own = if_none;
        for (size_t j = 0; j < stack->depth; j++)
            own += odds[stack->functions[j]];
        *cell_at(grid, stack->time) += within(own, wh_change_config.dating.most_stack_odds);
    }
}

static double log_density(wh_cpu_use use, double share) {
    double mean = wh_core_share(use);
    double variance = fmax(use.squares / use.seconds - mean * mean, 0) + pow(0.02 * mean, 2) + 1e-9;
    return -(log(variance) + pow(share - mean, 2) / variance) / 2;
}

/* A busy server is sampled in few of its ticks, but each of them has its use of CPU. */
static void weigh_ticks(const wh_history *history, wh_cpu_use before, wh_cpu_use after,
                        cells *grid) {
    for (size_t i = wh_first_tick_since(history, grid->from); i < history->tick_count; i++) {
        double share = share_at(history, i);
        double own = wh_change_config.dating.tick_weight *
                     within(log_density(after, share) - log_density(before, share),
                            wh_change_config.dating.most_tick_odds);
        double *first = cell_at(grid, wh_tick_at(history, i)->start),
               *end = WH_MAX(cell_at(grid, wh_tick_at(history, i)->end), first + 1);
        for (double *cell = first; cell < end; cell++)
            *cell += own / (double)(end - first);
    }
}

/* The median of the time of the change, when at first every cell is as likely as any other. */
static wh_instant median_time(cells *grid) {
    double most = -INFINITY, total = 0, sum = 0;
    for (size_t i = CELLS; i-- > 0;) {
        grid->odds[i] = sum += grid->odds[i];
        most = fmax(most, sum);
    }
    for (size_t i = 0; i < CELLS; i++)
        grid->odds[i] = total += exp(fmax(grid->odds[i] - most, -50));
    wh_instant median = 0;
    while (grid->odds[median] < total / 2)
        median++;
    return grid->from + median * grid->step;
}

wh_instant wh_date_change(wh_dating *self, const wh_history *history, wh_period before,
                          wh_period after, size_t functions) {
    wh_cpu_use old = wh_history_use_in(history, before), new = wh_history_use_in(history, after);
    double low = fmin(wh_core_share(old), wh_core_share(new)),
           high = fmax(wh_core_share(old), wh_core_share(new));
    if (old.count == 0 || new.count == 0 || high < WH_IDLE_SHARE)
        return after.from;
    if (low < wh_change_config.dating.busy_tick * high / 2 || low < WH_IDLE_SHARE / 2)
        return date_by_cpu(history, before, after, wh_core_share(new) == high);
    cells grid = {before.from, (after.to - before.from) / CELLS + 1};
    wh_history_profile(history, before, &self->before);
    wh_history_profile(history, after, &self->after);
    if (self->before.total > 0 && self->after.total > 0)
        weigh_stacks(self, history, functions, &grid);
    weigh_ticks(history, old, new, &grid);
    wh_instant median = median_time(&grid);
    return WH_MIN(median, after.to);
}
