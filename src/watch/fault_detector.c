#include "watch/fault_detector.h"

#include "behaviour/signature.h"
#include "math/lanes.h"
#include "math/order_statistics.h"
#include "watch/detector_config.h"

enum { CPU, MEMORY, DISK, WAIT };
enum { STRETCH = 6 };
static const wh_count counted[WH_NORM_CHANNELS] = {WH_COUNT_CPU, WH_COUNT_MEMORY, WH_COUNT_DISK,
                                                   WH_COUNT_WAIT};

static double usual(const wh_live_phase *phase, size_t channel) {
    double sum = 0;
    for (size_t i = 0; i < phase->normal_count; i++)
        sum += phase->normal[i][channel];
    return sum / (double)phase->normal_count;
}

static wh_status learn(wh_fault_detector *self, const wh_live_phase *phase) {
    if (phase == self->judged_by && phase->normal_count < self->learned + self->learned / 4)
        return WH_OK;
    wh_pool_free(&self->pool);
    self->judged_by = NULL;
    for (size_t c = 0; c < WH_NORM_CHANNELS; c++)
        self->negligible[c] = fmax(wh_fault_config.slight_shares[c] * usual(phase, c),
                                   wh_fault_config.slight_amounts[c]);
    float rows[WH_NORM_STEPS * WH_LANES] = {0};
    wh_time times[WH_NORM_STEPS] = {0};
    for (size_t i = 0; i < phase->normal_count; i++)
        memcpy(rows + i * WH_LANES, phase->normal[i], sizeof phase->normal[i]);
    WH_TRY(wh_scorer_learn(&self->pool, &self->scorer,
                           &(wh_baseline){WH_NORM_CHANNELS, self->negligible, rows, times,
                                          phase->normal_count, WH_READING_STEP / 1000}));
    self->judged_by = phase;
    self->learned = phase->normal_count;
    return WH_OK;
}

static bool has_a_past(const wh_live_phase *phase) {
    return phase->normal_count >= wh_fault_config.fewest_normal && !phase->idle;
}

/* The phase to compare a reading with, or NULL. That is its own, if it has enough history. But a
 * fault can change the stacks enough to look like a new phase, so a new one is compared with the
 * nearest whose main functions it still runs. An idle-looking phase that still uses the disk may
 * have stalled, and is compared with the last one. */
static const wh_live_phase *baseline_phase_for(const wh_fault_detector *self,
                                               const wh_phase_catalog *known,
                                               const wh_live_phase *phase, const float *sample) {
    const wh_live_phase *nearest = NULL, *last = self->judged_by;
    size_t functions = wh_functions_count(&known->functions);
    double least = INFINITY;
    if (has_a_past(phase))
        return phase;
    if (phase->idle)
        return last && usual(last, DISK) > 2 * wh_fault_config.slight_amounts[DISK] &&
                       sample[DISK] > wh_fault_config.stalled_disk * usual(last, DISK)
                   ? last
                   : NULL;
    for (size_t i = 0; i < known->count; i++) {
        const wh_live_phase *other = known->phases[i];
        if (!has_a_past(other) ||
            !wh_stack_profile_covers(&phase->profile, &other->profile, functions))
            continue;
        double distance = wh_stack_profiles_distance(&phase->profile, &other->profile, functions);
        nearest = distance < least ? other : nearest;
        least = fmin(distance, least);
    }
    return nearest;
}

static void features_of(const float *values, size_t stride, double *features) {
    double stretch[STRETCH];
    for (size_t i = 0; i < STRETCH; i++)
        stretch[i] = values[i * stride];
    wh_signature_of(WH_METHOD_PAPER, stretch, STRETCH, 0, features);
}

/* The paper's rule, on its three metrics, with stretches of three seconds for its runs. */
static bool is_odd_by_features(const wh_fault_detector *self, const wh_live_phase *baseline,
                               size_t channel) {
    double known[WH_NORM_STEPS / STRETCH][WH_PAPER_FEATURES], own[WH_PAPER_FEATURES], widest = 0,
                                                                                      farthest = 0;
    features_of(&self->lately[0][channel], WH_NORM_CHANNELS, own);
    for (size_t i = 0; i < baseline->normal_count / STRETCH; i++) {
        features_of(&baseline->normal[i * STRETCH][channel], WH_NORM_CHANNELS, known[i]);
        farthest = fmax(farthest, wh_squared_distance(own, known[i], WH_PAPER_FEATURES));
        for (size_t j = 0; j < i; j++)
            widest = fmax(widest, wh_squared_distance(known[i], known[j], WH_PAPER_FEATURES));
    }
    return channel != WAIT && self->lately_count >= STRETCH && farthest > widest;
}

static void judge(wh_fault_detector *self, const wh_live_phase *baseline, bool borrowed,
                  const float *sample, wh_fault *fault) {
    int directions[WH_NORM_CHANNELS] = {0};
    wh_scorer_push(&self->scorer, 0, sample);
    for (size_t c = 0; c < WH_NORM_CHANNELS; c++) {
        wh_culprit culprit = {counted[c], sample[c]};
        wh_expected_range(&self->scorer, c, &culprit.low, &culprit.high);
        /* The expected range may reach zero and hide any fall, so CPU and disk get a floor. */
        culprit.low =
            fmax(culprit.low, c == CPU || (c == DISK && usual(baseline, c) >
                                                            2 * wh_fault_config.slight_amounts[c])
                                  ? wh_fault_config.fall * usual(baseline, c)
                                  : 0);
        directions[c] = sample[c] > culprit.high ? 1 : sample[c] < culprit.low ? -1 : 0;
        bool odd = c == WAIT  ? directions[c] > 0
                   : borrowed ? directions[c] < 0 && c != MEMORY
                              : directions[c] != 0;
        if (self->method == WH_METHOD_PAPER ? is_odd_by_features(self, baseline, c) : odd)
            fault->culprits[fault->culprit_count++] = culprit;
    }
    /* A slow disk lowers CPU use without a longer wait for the CPU. Starvation lengthens that wait.
     */
    fault->kind = !fault->culprit_count  ? WH_NO_FAULT
                  : directions[WAIT] > 0 ? WH_CPU_STARVATION
                  : directions[DISK] < 0 && directions[CPU] <= 0 && sample[DISK] > 0 ? WH_SLOW_DISK
                                                                                     : WH_UNUSUAL;
}

static bool leaks(wh_fault_detector *self, const wh_counter_reading *reading, wh_fault *fault) {
    if (self->steps++ == 0)
        self->leak =
            wh_leak_start(WH_READING_STEP / 1000, wh_fault_config.slight_amounts[MEMORY] / 4);
    if (!wh_leak_push(&self->leak, reading->to / 1000, reading->values[WH_COUNT_MEMORY],
                      self->steps < wh_fault_config.warming_readings))
        return false;
    bool known = self->leak.span.from <= self->leak_told;
    self->leak_told = self->leak.span.to;
    *fault = (wh_fault){known ? WH_NO_FAULT : WH_LEAKING,
                        {{WH_COUNT_MEMORY, self->leak.to, self->leak.from, self->leak.from}},
                        1};
    return !known;
}

wh_status wh_fault_detector_push(wh_fault_detector *self, const wh_phase_catalog *known,
                                 wh_live_phase *phase, const wh_counter_reading *reading,
                                 wh_fault *fault) {
    float sample[WH_LANES] = {0}; /* Padded for the scorer. */
    wh_fault found = {0};
    *fault = found;
    self->stuck_steps = reading->stuck ? self->stuck_steps + 1 : 0;
    if (self->stuck_steps == wh_fault_config.stuck_readings ||
        (reading->hang && reading->hang->kind == WH_DEADLOCK))
        *fault = (wh_fault){WH_HUNG, .hang = reading->hang};
    else if (leaks(self, reading, &found))
        *fault = found;
    if (!phase || fault->kind)
        return WH_OK;
    for (size_t c = 0; c < WH_NORM_CHANNELS; c++)
        sample[c] = (float)fmax(reading->values[counted[c]], 0);
    const wh_live_phase *baseline = baseline_phase_for(self, known, phase, sample);
    self->lately_count = baseline == self->judged_by ? self->lately_count + 1 : 1;
    memmove(self->lately[0], self->lately[1], sizeof self->lately - sizeof *self->lately);
    memcpy(self->lately[STRETCH - 1], sample, sizeof *self->lately);
    found = (wh_fault){0};
    if (baseline) {
        WH_TRY(learn(self, baseline));
        judge(self, baseline, baseline != phase, sample, &found);
    }
    self->judged_by = baseline;
    self->odd_steps = found.kind ? self->odd_steps + 1 : 0;
    self->calm_steps = found.kind ? 0 : self->calm_steps + 1;
    self->told &= baseline && self->calm_steps < wh_fault_config.calm_readings;
    if (self->odd_steps >= wh_fault_config.odd_readings && !self->told)
        *fault = found;
    self->told |= self->odd_steps >= wh_fault_config.odd_readings;
    if (!found.kind && phase->normal_count < WH_NORM_STEPS)
        memcpy(phase->normal[phase->normal_count++], sample, sizeof *phase->normal);
    return WH_OK;
}

void wh_fault_detector_free(wh_fault_detector *self) {
    wh_pool_free(&self->pool);
}
