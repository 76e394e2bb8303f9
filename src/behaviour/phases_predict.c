#include "behaviour/phases_predict.h"

#include "behaviour/phase_config.h"
#include "math/matrix.h"

/* The mean of each channel in steps first..end, or NaN. */
static void take_means(const wh_recording *recording, size_t first, size_t end,
                       wh_channel_fit *scratch, double *means) {
    wh_channels_fit(recording, first, end, scratch);
    for (size_t c = 0; c < recording->channels.count; c++)
        means[c] = scratch[c].mark.level;
}

static double mean_error(const wh_phase_model *model, const double *a, const double *b) {
    double sum = 0, count = 0;
    for (size_t c = 0; c < model->channels.count; c++)
        if (!isnan(a[c] - b[c])) {
            sum += fabs(a[c] - b[c]) / model->scales[c];
            count++;
        }
    return count > 0 ? sum / count : NAN;
}

/* Each phase's mean use in segments first..end; NaN if it has none. */
static void learn_use(const wh_recording *recording, const wh_phase_model *model, size_t first,
                      size_t end, wh_channel_fit *scratch, wh_matrix use) {
    size_t channels = use.columns;
    double *means = wh_row(use, model->phase_count), counts[WH_MOST_PHASES] = {0};
    for (size_t i = 0; i < model->phase_count * channels; i++)
        use.data[i] = NAN;
    for (const wh_segment *at = model->segments + first; at < model->segments + end; at++) {
        double *own = wh_row(use, at->phase), count = ++counts[at->phase];
        take_means(recording, wh_recording_step_at(recording, at->span.from),
                   wh_recording_step_at(recording, at->span.to), scratch, means);
        for (size_t c = 0; c < channels; c++)
            own[c] = isnan(own[c])     ? means[c]
                     : isnan(means[c]) ? own[c]
                                       : own[c] + (means[c] - own[c]) / count;
    }
}

/* At the start of each unseen segment, its phase is guessed from its first steps alone. */
wh_status wh_phases_predict(const wh_recording *recording, const wh_phase_model *model,
                            size_t first, size_t end, wh_phase_trial *trial) {
    WH_SCRATCH(pool);
    size_t channels = model->channels.count, seen = first;
    wh_matrix use = wh_matrix_new(&pool, model->phase_count + 1, channels);
    wh_channel_fit *scratch = WH_NEW(&pool, wh_channel_fit, channels);
    double *now = WH_NEW(&pool, double, channels);
    WH_TRY(wh_pool_status(&pool));
    while (seen < end && model->segments[seen].span.from <
                             wh_axis_time(recording->axis, recording->axis.count * 2 / 3))
        seen++;
    learn_use(recording, model, first, seen, scratch, use);
    for (size_t i = seen; i < end; i++) {
        const wh_segment *segment = &model->segments[i];
        size_t start = wh_recording_step_at(recording, segment->span.from);
        size_t known = start + wh_phase_config.predict.steps_to_recognise;
        size_t over = wh_recording_step_at(recording, segment->span.to), guess = WH_NO_PHASE;
        double *rest = wh_row(use, model->phase_count), least = INFINITY;
        if (known >= over)
            continue;
        take_means(recording, start, known, scratch, now);
        take_means(recording, known, over, scratch, rest);
        for (size_t p = 0; p < model->phase_count; p++) {
            double error = mean_error(model, now, wh_row(use, p));
            guess = error < least ? p : guess;
            least = fmin(error, least);
        }
        if (guess == WH_NO_PHASE)
            continue;
        double errors[] = {mean_error(model, rest, wh_row(use, guess)),
                           mean_error(model, rest, now)};
        if (isnan(errors[0] + errors[1]))
            continue;
        trial->cases++;
        trial->load_error += errors[0];
        trial->load_error_now += errors[1];
        if (i + 1 == end)
            continue;
        trial->ended++;
        trial->length_error += fabs(log((double)wh_phase_length(model, seen, guess, 0) /
                                        (double)wh_segment_length(segment)));
        trial->length_error_now +=
            fabs(log((double)wh_segment_length(segment - 1) / (double)wh_segment_length(segment)));
    }
    return WH_OK;
}
