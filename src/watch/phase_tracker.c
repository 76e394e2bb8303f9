#include "watch/phase_tracker.h"

#include <math.h>

#include "watch/detector_config.h"

static wh_instant now_of(const wh_phase_tracker *self) {
    return wh_tick_at(&self->detector.history, self->detector.history.tick_count - 1)->end;
}

static wh_period lately(const wh_phase_tracker *self) {
    return (wh_period){now_of(self) - wh_change_config.dating.after, now_of(self)};
}

static bool is_idle_lately(const wh_phase_tracker *self) {
    return wh_core_share(wh_history_use_in(&self->detector.history, lately(self))) < WH_IDLE_SHARE;
}

/* What has left the history by now is lost to the call tree, whose shares do not suffer. */
static wh_status file_until(wh_phase_tracker *self, wh_phase_catalog *known, wh_instant until) {
    const wh_history *history = &self->detector.history;
    wh_visit visit = {self->filed, until, self->phase ? self->phase->id : 0};
    if (until <= self->filed)
        return WH_OK;
    self->filed = until;
    size_t *stack = &self->filed_stack, *tick = &self->filed_tick;
    *stack = WH_MAX(*stack, history->stack_count - WH_MIN(history->stack_count, WH_KEPT_STACKS));
    for (; *stack < history->stack_count && wh_stack_at(history, *stack)->stack.time < until;
         ++*stack)
        if (self->phase)
            WH_TRY(wh_call_tree_add(&self->phase->tree, &known->frame_names, &known->functions,
                                    &wh_stack_at(history, *stack)->stack));
    /* The tick at an edge goes to the busy side. */
    bool busy = self->phase && !self->phase->idle;
    for (; *tick < history->tick_count &&
           (busy ? wh_tick_at(history, *tick)->start : wh_tick_at(history, *tick)->end) < until;
         ++*tick)
        visit.cpu_seconds += wh_tick_at(history, *tick)->cpu;
    return self->phase ? wh_phase_catalog_credit(known, visit) : WH_OK;
}

bool wh_phase_change_is_in_cpu(const wh_phase_change *change) {
    double high = fmax(change->cpu_before, change->cpu_after);
    return high >= WH_IDLE_SHARE &&
           high > wh_change_config.cpu.factor * fmin(change->cpu_before, change->cpu_after);
}

/* The end of the last phase. */
static wh_period settled_period(const wh_phase_tracker *self) {
    return (wh_period){WH_MAX(self->since, self->unsettled_from - wh_change_config.dating.before),
                       self->unsettled_from};
}

/* It leaves the period's stacks in `after`. */
static wh_phase_change compare(wh_phase_tracker *self, const wh_phase_catalog *known,
                               wh_period period) {
    const wh_history *history = &self->detector.history;
    wh_phase_change change = {period.from,
                              wh_core_share(wh_history_use_in(history, settled_period(self))),
                              wh_core_share(wh_history_use_in(history, period))};
    wh_history_profile(history, period, &self->after);
    if (!self->phase || self->phase->idle || change.cpu_after < WH_IDLE_SHARE)
        return change;
    wh_history_profile(history, settled_period(self), &self->before);
    change.move_count = wh_stack_profiles_moves(self->mixed ? &self->phase->profile : &self->before,
                                                &self->after, &known->functions, change.moves);
    return change;
}

/* A plain alarm seldom comes to nothing: a function has come or gone, or the threads have woken or
 * fallen idle. The phase may have learnt otherwise. Sets `from` to where the new behaviour shows.
 */
static bool is_plain(wh_phase_tracker *self, size_t functions, wh_instant *from) {
    wh_change_detector *detector = &self->detector;
    const wh_live_phase *phase = self->phase;
    *from = detector->suspected_from;
    if (detector->alarm == WH_WAKE_ALARM && detector->history.stack_count == 0)
        return phase->idle && !phase->restless;
    if (detector->alarm != WH_WAKE_ALARM && is_idle_lately(self)) {
        *from = lately(self).from;
        return !phase->idle && !phase->restless;
    }
    return wh_change_detector_has_news(detector, functions, phase->fickle);
}

static void learn(wh_phase_tracker *self, size_t functions, wh_period period) {
    if (!self->phase)
        return;
    wh_history_profile(&self->detector.history, period, &self->after);
    self->phase->restless |= self->told;
    for (size_t f = 0; f < functions; f++)
        self->phase->fickle[f] |= self->after.counts[f] > 0;
}

static bool keeps_returning(wh_phase_tracker *self, const wh_live_phase *next, wh_instant start) {
    bool quick = start - self->since < wh_change_config.settling.short_visit &&
                 start - next->left < wh_change_config.settling.soon_back;
    self->returns_from = self->returns ? self->returns_from : next->left;
    self->returns = quick ? self->returns + 1 : 0;
    return self->returns >= wh_change_config.settling.returns && !self->detector.paper;
}

static wh_live_phase *look_up(wh_phase_tracker *self, wh_phase_catalog *known, wh_period period,
                              const char *workload, wh_phase_change *change) {
    *change = compare(self, known, period);
    /* Background threads are of no interest until they have done something. */
    if (self->detector.role != WH_SERVING && !self->phase && change->cpu_after < WH_IDLE_SHARE)
        return NULL;
    return wh_phase_catalog_recognise(known, self->detector.role, &self->after, change->cpu_after,
                                      workload);
}

static wh_instant date_entry(wh_phase_tracker *self, size_t functions, wh_period stretch) {
    wh_change_detector *detector = &self->detector;
    if (detector->paper || (!self->phase && detector->role != WH_SERVING))
        return stretch.from;
    if (!self->phase)
        return WH_MAX(stretch.from, self->since);
    wh_instant time = wh_date_change(&detector->dating, &detector->history, settled_period(self),
                                     stretch, functions);
    return WH_MAX(time, self->filed);
}

/* Looks up what the threads have done since `from`, which is several stretches if `mixed`. */
static wh_status settle(wh_phase_tracker *self, wh_phase_catalog *known, wh_instant from,
                        bool mixed, const char *workload, wh_phase_news *news) {
    size_t functions = wh_functions_count(&known->functions);
    wh_period period = {from, now_of(self)};
    wh_live_phase *was = self->phase, *next = look_up(self, known, period, workload, &news->change);
    wh_instant start = mixed ? period.from : date_entry(self, functions, period);
    if (was && next && next != was && keeps_returning(self, next, start)) {
        mixed = true;
        period.from = self->returns_from;
        next = look_up(self, known, period, workload, &news->change);
    }
    news->entered = next && next != was;
    bool load_moved = was && !mixed && !self->mixed && wh_phase_change_is_in_cpu(&news->change);
    news->changed |= was && !self->told && (news->entered || load_moved);
    news->change.start = start;
    news->change.mixed = mixed;
    if (news->entered) {
        WH_TRY(file_until(self, known, start));
        if (was)
            was->left = start;
        next->count++;
        self->phase = next;
        self->since = start;
    }
    if (mixed || (!news->entered && !load_moved))
        learn(self, functions, (wh_period){WH_MIN(period.from, self->unsettled_from), period.to});
    self->returns *= !mixed;
    self->told = false;
    /* The last stretch of a mixed phase may prove to be the next phase, with no further alarm. */
    self->mixed = self->unsettled = mixed;
    self->unsettled_from = WH_MAX(self->detector.start, self->since);
    return WH_OK;
}

static bool stretch_is_ripe(const wh_phase_tracker *self) {
    wh_instant age = now_of(self) - self->detector.start;
    if (self->detector.alarm || self->mixed)
        return !self->detector.alarm && age >= wh_change_config.settling.mixed_after;
    return age >= wh_change_config.settling.after ||
           (age >= wh_change_config.dating.after &&
            self->detector.stretch.total >= wh_change_config.settling.enough_stacks);
}

/* Housekeeping can cut an idle spell into stretches of which none would ripen. */
static bool has_idled(const wh_phase_tracker *self) {
    const wh_history *history = &self->detector.history;
    wh_period spell = {self->unsettled_from, now_of(self)};
    return self->phase && !self->phase->idle && self->dated && !self->mixed &&
           !self->detector.paper && spell.to - spell.from >= wh_change_config.settling.after &&
           is_idle_lately(self) &&
           wh_core_share(wh_history_use_in(history, spell)) <
               wh_change_config.dating.busy_tick *
                   wh_core_share(wh_history_use_in(history, settled_period(self)));
}

static void follow_detector(wh_phase_tracker *self, bool cut) {
    const wh_change_detector *detector = &self->detector;
    if (detector->history.tick_count == 1) {
        self->since = self->filed = self->unsettled_from = detector->start;
        self->unsettled = self->dated = true;
    }
    if (!self->unsettled && (detector->alarm || cut)) {
        self->unsettled = true;
        self->dated = false;
        self->unsettled_from = WH_MAX(detector->suspected_from, self->since);
    }
    if (cut && (!self->dated || self->mixed || detector->paper))
        self->unsettled_from = detector->start;
    self->dated |= cut;
}

wh_status wh_phase_tracker_push(wh_phase_tracker *self, wh_phase_catalog *known,
                                const wh_snapshot *snapshot, const char *workload,
                                wh_phase_news *news) {
    wh_change_detector *detector = &self->detector;
    size_t functions = wh_functions_count(&known->functions);
    bool cut = false;
    *news = (wh_phase_news){0};
    WH_TRY(wh_change_detector_push(detector, snapshot, functions, &cut));
    follow_detector(self, cut);
    wh_instant from = detector->start;
    news->changed = detector->paper
                        ? cut
                        : detector->role == WH_SERVING && detector->alarm && self->phase &&
                              !self->told && is_plain(self, functions, &from);
    if (news->changed) {
        news->change = compare(self, known, (wh_period){from, snapshot->time});
        self->told = true;
        self->mixed = false;
    }
    if (self->unsettled && !self->dated && !detector->alarm) {
        learn(self, functions, (wh_period){self->unsettled_from, snapshot->time});
        self->unsettled = self->told = false;
    }
    bool restless = !self->mixed && !detector->paper && self->dated &&
                    detector->start > self->unsettled_from &&
                    snapshot->time - self->unsettled_from >= wh_change_config.settling.mixed_after;
    if (self->unsettled && stretch_is_ripe(self))
        WH_TRY(settle(self, known, detector->start, false, workload, news));
    else if (self->unsettled && has_idled(self))
        WH_TRY(settle(self, known, lately(self).from, false, workload, news));
    else if (self->unsettled && restless)
        WH_TRY(settle(self, known, self->unsettled_from, true, workload, news));
    wh_instant ripe = snapshot->time - wh_change_config.settling.filing;
    return file_until(self, known,
                      self->unsettled
                          ? WH_MIN(ripe, self->unsettled_from - wh_change_config.dating.after)
                          : ripe);
}

wh_status wh_phase_tracker_finish(wh_phase_tracker *self, wh_phase_catalog *known) {
    return self->detector.history.tick_count == 0
               ? WH_OK
               : file_until(self, known, self->told ? self->unsettled_from : now_of(self));
}
