/* One entity against its own baseline: episodes, silences and leaks. */
#include "behaviour/anomalies.h"
#include "behaviour/anomaly_silences.h"
#include "behaviour/leak_detector.h"
#include "behaviour/padded_steps.h"
#include "fleet/lifetime.h"

/* A leak scores the factor by which it has grown, kept between WH_PLAIN_SCORE and this. */
#define WORST_LEAK 50.0

typedef struct {
    const wh_recording *recording;
    wh_entity_anomalies *result;
    wh_anomaly_scorer scorer;
    wh_episodes episodes;
    size_t first, end; /* The baseline's steps. */
} watching;

static wh_time local_time(const wh_recording *recording, size_t step) {
    wh_time time = wh_axis_time(recording->axis, step);
    return time + wh_zone_offset(&recording->dataset->zone, time);
}

static wh_status learn(wh_pool *pool, watching *state) {
    WH_SCRATCH(scratch);
    const wh_recording *recording = state->recording;
    size_t channels = recording->channels.count, width = wh_padded(channels),
           steps = state->end - state->first, count = 0;
    double *negligible = WH_NEW(pool, double, channels);
    float *rows = wh_pool_reserve(&scratch, steps, width * sizeof *rows);
    wh_time *times = wh_pool_reserve(&scratch, steps, sizeof *times);
    wh_padded_steps walk = wh_padded_steps_start(&scratch, recording, state->first, state->end);
    WH_TRY(wh_pool_status(pool));
    WH_TRY(wh_pool_status(&scratch));
    for (size_t c = 0; c < channels; c++)
        negligible[c] = wh_negligible_amount(wh_recording_metric(recording, c));
    for (const float *row = NULL; (row = wh_padded_steps_next(&walk)); count++) {
        wh_copy_row(rows + count * width, row, width);
        times[count] = local_time(recording, walk.step);
    }
    /* Up to a fifth of the samples may be missing before the baseline counts as shorter, which
     * could make it too short to learn the time of day. */
    int64_t step = recording->axis.step, length = (int64_t)WH_MIN(count * 5 / 4, steps) * step;
    WH_TRY(wh_scorer_learn(pool, &state->scorer,
                           &(wh_baseline){channels, negligible, rows, times, count, step, length}));
    return wh_episodes_start(pool, &state->episodes, &state->scorer, step);
}

/* A step of the trace shows the range of the sample that lay farthest out of it. The means hold
 * that sample until they are read. */
static void add_to_trace(const watching *state, size_t step, wh_anomaly_trace *trace) {
    int64_t offset = wh_axis_time(state->recording->axis, step) - trace->own.axis.start;
    size_t at = (size_t)(offset / trace->own.axis.step);
    float value = wh_recording_step(state->recording, step)[trace->channel];
    double low = 0, high = 0;
    if (offset < 0 || at >= trace->own.axis.count || isnan(value))
        return;
    wh_expected_range(&state->scorer, trace->channel, &low, &high);
    if (fmax(value - high, low - value) <
        fmaxf(trace->own.means[at] - trace->high[at], trace->low[at] - trace->own.means[at]))
        return;
    trace->own.means[at] = value;
    trace->low[at] = (float)low;
    trace->high[at] = (float)high;
}

static wh_status score_after_baseline(watching *state) {
    WH_SCRATCH(scratch);
    const wh_recording *recording = state->recording;
    wh_entity_anomalies *result = state->result;
    wh_anomaly ended;
    wh_padded_steps walk =
        wh_padded_steps_start(&scratch, recording, state->end, recording->axis.count);
    WH_TRY(learn(&scratch, state));
    for (const float *row = NULL; (row = wh_padded_steps_next(&walk));) {
        size_t k = walk.step;
        wh_scorer_push(&state->scorer, local_time(recording, k), row);
        if (result->trace.own.means)
            add_to_trace(state, k, &result->trace);
        if (wh_episodes_push(&state->episodes, wh_axis_time(recording->axis, k), row, &ended))
            WH_TRY(WH_PUSH(&result->found, ended));
        result->last_score = state->scorer.shift.score;
        if (result->scores)
            result->scores[k - state->end] = state->scorer.shift.score;
    }
    return wh_episodes_peek(&state->episodes, &ended) ? WH_PUSH(&result->found, ended) : WH_OK;
}

/* The leak stands for the alerts that it raised on the way, and for earlier sightings of itself. */
static wh_status add_leak(wh_entity_anomalies *result, size_t channel, const wh_leak *leak) {
    size_t kept = 0;
    double score = fmin(fmax(leak->to / leak->from, WH_PLAIN_SCORE), WORST_LEAK);
    for (size_t i = 0; i < result->found.count; i++) {
        const wh_anomaly *other = &result->found.items[i];
        if (other->culprit_count == 0 || other->culprits->channel != channel ||
            other->span.to <= leak->span.from ||
            other->span.from > leak->span.to + (leak->span.to - leak->span.from) / WH_LEAK_BLOCKS)
            result->found.items[kept++] = *other;
        else
            score = fmax(score, other->score);
    }
    result->found.count = kept;
    return WH_PUSH(
        &result->found,
        (wh_anomaly){WH_LEAK, leak->span, score, {{channel, leak->to, leak->from, leak->from}}, 1});
}

static wh_status find_leaks(const watching *state) {
    const wh_recording *recording = state->recording;
    for (size_t c = 0; c < recording->channels.count; c++) {
        const wh_metric *metric = wh_recording_metric(recording, c);
        wh_leak leak = wh_leak_start(recording->axis.step, wh_negligible_amount(metric));
        for (size_t k = state->first; metric->role == WH_MEMORY && k < recording->axis.count; k++)
            if (wh_leak_push(&leak, wh_axis_time(recording->axis, k),
                             wh_recording_step(recording, k)[c], k < state->end))
                WH_TRY(add_leak(state->result, c, &leak));
    }
    return WH_OK;
}

static bool has_samples(const wh_recording *recording, size_t channel, size_t first, size_t end) {
    while (first < end && isnan(wh_recording_step(recording, first)[channel]))
        first++;
    return first < end;
}

static void note_new_channels(const watching *state) {
    const wh_recording *recording = state->recording;
    wh_new_channels found = {0};
    for (size_t c = recording->channels.count; c-- > 0;)
        if (!has_samples(recording, c, state->first, state->end) &&
            has_samples(recording, c, state->end, recording->axis.count))
            found = (wh_new_channels){found.count + 1, c};
    state->result->new_channels = found;
}

static int compare_starts(const void *left, const void *right) {
    const wh_anomaly *a = left, *b = right;
    return a->span.from != b->span.from ? WH_COMPARE(a->span.from, b->span.from)
           : a->kind != b->kind         ? WH_COMPARE(a->kind, b->kind)
                                        : WH_COMPARE(a->culprits->channel, b->culprits->channel);
}

wh_status wh_entity_anomalies_find(wh_cursor *cursor, const wh_recording *plan,
                                   const wh_anomaly_options *options, wh_entity_anomalies *result) {
    wh_recording recording;
    WH_TRY(wh_recording_read(cursor, plan, &recording));
    watching state = {&recording, result,
                      .first = wh_recording_step_at(&recording, options->baseline.from),
                      .end = wh_recording_step_at(&recording, options->baseline.to)};
    size_t present = 0, channels = recording.channels.count;
    for (size_t k = state.first; k < state.end; k++)
        present += wh_recording_has(&recording, k);
    result->judged = present >= WH_FEWEST_BASELINE_STEPS;
    if (!result->judged)
        return WH_OK;
    result->channels = (wh_channels){
        wh_pool_copy(&result->pool, recording.channels.items, channels, sizeof(wh_channel)),
        channels};
    result->axis = (wh_axis){wh_axis_time(recording.axis, state.end), recording.axis.step,
                             recording.axis.count - state.end};
    result->scores = options->keeps_scores ? wh_gaps_new(&result->pool, result->axis.count) : NULL;
    WH_TRY(wh_pool_status(&result->pool));
    note_new_channels(&state);
    if (options->method == WH_METHOD_PAPER)
        return wh_anomalies_by_features(&recording, options->baseline, result);
    WH_TRY(score_after_baseline(&state));
    if (result->trace.own.means) {
        WH_TRY(wh_channel_read(cursor, recording.channels.items[result->trace.channel]));
        wh_trace_fill(&result->trace.own, &cursor->samples);
        return WH_OK;
    }
    if (!wh_entity_is_process(cursor->entity))
        WH_TRY(wh_anomaly_silences_find(&recording, options->baseline,
                                        wh_entity_is_container(cursor->entity), result));
    WH_TRY(find_leaks(&state));
    WH_SORT(result->found.items, result->found.count, compare_starts);
    return WH_OK;
}

const wh_anomaly *wh_entity_anomalies_worst(const wh_entity_anomalies *result) {
    const wh_anomaly *worst = NULL;
    for (size_t i = 0; i < result->found.count; i++)
        worst =
            !worst || result->found.items[i].score > worst->score ? &result->found.items[i] : worst;
    return worst;
}

double wh_entity_anomalies_latest(const wh_entity_anomalies *result, const wh_dataset *dataset) {
    double score = result->last_score;
    for (size_t i = 0; i < result->found.count; i++)
        if (result->found.items[i].span.to >= dataset->span.to)
            score = fmax(score, result->found.items[i].score);
    return result->judged ? score : NAN;
}
