/* The anomaly method of the phase paper (see docs/methods/papers.md). A stretch of a phase is
 * anomalous if, on some metric, its nine features lie further from those of the phase's normal
 * stretches than any two of those lie from each other. */
#include "behaviour/anomalies.h"
#include "behaviour/signature.h"

enum {
    STRETCH_STEPS = 30,
    MOST_NORMAL = 100,
    FEWEST_NORMAL = 3,
    EVERY_PHASE = WH_MOST_FOUND_PHASES
};

typedef struct {
    wh_matrix stretches; /* The features of each channel in turn. */
    double *widest;      /* By channel. */
} normal_runs;

typedef struct {
    const wh_recording *recording;
    wh_entity_anomalies *result;
    normal_runs normal[EVERY_PHASE + 1];
    double *features;
} comparing;

static double feature_distance(const double *a, const double *b, size_t channel) {
    return sqrt(wh_squared_distance(a + channel * WH_PAPER_FEATURES,
                                    b + channel * WH_PAPER_FEATURES, WH_PAPER_FEATURES));
}

static void remember(const comparing *state, normal_runs *normal) {
    wh_matrix *known = &normal->stretches;
    if (known->rows == MOST_NORMAL)
        return;
    for (size_t row = 0; row < known->rows; row++)
        for (size_t c = 0; c < state->recording->channels.count; c++)
            normal->widest[c] =
                fmax(normal->widest[c], feature_distance(state->features, wh_row(*known, row), c));
    memcpy(wh_row(*known, known->rows++), state->features, known->columns * sizeof(double));
}

static wh_status add_or_extend(wh_entity_anomalies *result, wh_anomaly found) {
    if (result->found.count &&
        result->found.items[result->found.count - 1].span.to == found.span.from) {
        wh_anomaly last = result->found.items[--result->found.count];
        wh_span joined = {last.span.from, found.span.to};
        found = last.score > found.score ? last : found;
        found.span = joined;
    }
    return WH_APPEND(&result->found, &found, 1);
}

static wh_status compare(const comparing *state, size_t phase, size_t first, size_t end) {
    const normal_runs *normal =
        &state->normal[state->normal[phase].stretches.rows >= FEWEST_NORMAL ? phase : EVERY_PHASE];
    wh_entity_anomalies *result = state->result;
    wh_axis axis = state->recording->axis;
    wh_anomaly found = {
        WH_EPISODE, {wh_axis_time(axis, first), wh_axis_time(axis, end)}, .culprit_count = 1};
    for (size_t c = 0; c < state->recording->channels.count; c++) {
        double farthest = 0, low = INFINITY, high = -INFINITY;
        for (size_t row = 0; row < normal->stretches.rows; row++) {
            const double *known = wh_row(normal->stretches, row);
            farthest = fmax(farthest, feature_distance(state->features, known, c));
            /* Feature 2 is the mean. */
            low = fmin(low, known[c * WH_PAPER_FEATURES + 2]);
            high = fmax(high, known[c * WH_PAPER_FEATURES + 2]);
        }
        double score = fmin(farthest / fmax(normal->widest[c], 1e-30), 1e3);
        if (score > found.score) {
            found.score = score;
            found.culprits[0] =
                (wh_culprit){c, state->features[c * WH_PAPER_FEATURES + 2], low, high};
        }
    }
    for (size_t k = first; result->scores && k < end; k++)
        result->scores[k - (axis.count - result->axis.count)] = (float)found.score;
    return found.score > 1 ? add_or_extend(result, found) : WH_OK;
}

/* The paper compares separate runs of a workload. A recording is continuous, so each segment is
 * cut into stretches of about equal length instead. */
static wh_status take_segment(comparing *state, size_t phase, wh_span span, bool normal) {
    const wh_recording *recording = state->recording;
    size_t start = wh_recording_step_at(recording, span.from),
           stop = wh_recording_step_at(recording, span.to);
    size_t parts = WH_MAX((stop - start) / STRETCH_STEPS, 1);
    for (size_t part = 0; start < stop && part < parts; part++) {
        size_t first = start + (stop - start) * part / parts,
               end = start + (stop - start) * (part + 1) / parts;
        double values[2 * STRETCH_STEPS];
        for (size_t c = 0; c < recording->channels.count; c++)
            wh_signature_of(WH_METHOD_PAPER, values,
                            wh_recording_gather(recording, c, first, end, values), 0,
                            state->features + c * WH_PAPER_FEATURES);
        if (!normal) {
            WH_TRY(compare(state, phase, first, end));
            continue;
        }
        remember(state, &state->normal[phase]);
        remember(state, &state->normal[EVERY_PHASE]);
    }
    return WH_OK;
}

static void free_history(wh_phase_history *history) {
    wh_pool_free(&history->pool);
}

wh_status wh_anomalies_by_features(const wh_recording *recording, wh_span baseline,
                                   wh_entity_anomalies *result) {
    WH_AUTO(free_history) wh_phase_history history = {0};
    size_t channels = recording->channels.count;
    WH_TRY(wh_phase_history_find(recording, &WH_PHASE_DEFAULTS, &history));
    comparing state = {recording, result,
                       .features = WH_NEW(&history.pool, double, channels *WH_PAPER_FEATURES)};
    for (size_t p = 0; p <= EVERY_PHASE; p++) {
        state.normal[p] =
            (normal_runs){wh_matrix_new(&history.pool, MOST_NORMAL, channels * WH_PAPER_FEATURES),
                          WH_NEW(&history.pool, double, channels)};
        state.normal[p].stretches.rows = 0;
    }
    WH_TRY(wh_pool_status(&history.pool));
    for (const wh_segment *at = history.model.segments; at < history.model.segments + history.count;
         at++) {
        wh_span before = {WH_MAX(at->span.from, baseline.from), WH_MIN(at->span.to, baseline.to)};
        if (before.from < before.to)
            WH_TRY(take_segment(&state, at->phase, before, true));
        if (at->span.to > baseline.to)
            WH_TRY(take_segment(&state, at->phase,
                                (wh_span){WH_MAX(at->span.from, baseline.to), at->span.to}, false));
    }
    return WH_OK;
}
