#include "behaviour/phases_watched.h"

#include "behaviour/phases_describe.h"

_Static_assert((int)WH_MOST_LOGGED_PHASES <= (int)WH_MOST_PHASES, "a model holds any log");

/* Counters are read twice a second, so a phase may lie just outside them. */
#define OVERHANG (2 * WH_SECOND)

/* Empty if it is not in the time that is asked about. */
static wh_span span_within(const wh_recording *recording, wh_span span) {
    wh_span window = recording->dataset->window;
    if (span.to <= recording->axis.start - OVERHANG ||
        span.from >= wh_axis_time(recording->axis, recording->axis.count) + OVERHANG)
        return (wh_span){0};
    return (wh_span){WH_MAX(span.from, window.from), WH_MIN(span.to, window.to)};
}

/* Only steps that lie wholly in the segment count. The log has its CPU, however brief it was. */
static double level_in(const wh_recording *recording, size_t channel, wh_span span, double cores) {
    const wh_metric *metric = wh_recording_metric(recording, channel);
    wh_dimension dimension = metric->measure.dimension;
    if (metric->role == WH_CPU && (dimension == WH_CORES || dimension == WH_RATIO))
        return cores / metric->measure.factor;
    double sum = 0, count = 0;
    for (size_t k = wh_recording_step_at(recording, span.from);
         k < recording->axis.count && wh_axis_time(recording->axis, k + 1) <= span.to; k++) {
        float value = wh_recording_step(recording, k)[channel];
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    return count > 0 ? sum / count : NAN;
}

static void measure(const wh_recording *recording, const double *cores, wh_phase_model *model) {
    for (size_t c = 0; c < model->channels.count; c++) {
        double sums[WH_MOST_PHASES] = {0}, lengths[WH_MOST_PHASES] = {0};
        for (size_t i = 0; i < model->segment_count; i++) {
            const wh_segment *at = &model->segments[i];
            double level = level_in(recording, c, at->span, cores[i]);
            if (isnan(level))
                continue;
            sums[at->phase] += level * (double)wh_segment_length(at);
            lengths[at->phase] += (double)wh_segment_length(at);
        }
        for (size_t p = 0; p < model->phase_count; p++)
            model->phases[p].marks[c].level = lengths[p] > 0 ? sums[p] / lengths[p] : NAN;
    }
}

wh_status wh_phase_history_of_log(const wh_recording *recording, const wh_watch_log *log,
                                  wh_phase_history *history) {
    WH_SCRATCH(scratch);
    wh_phase_model *model = &history->model;
    wh_phase_model own = {.segments = WH_NEW(&history->pool, wh_segment, log->segment_count)};
    double *cores = WH_NEW(&scratch, double, log->segment_count);
    if (!own.segments || !cores)
        return WH_NO_MEMORY;
    for (size_t i = 0; recording->axis.count && i < log->segment_count; i++) {
        wh_span span = span_within(recording, log->segments[i].span);
        if (span.from >= span.to)
            continue;
        cores[own.segment_count] = log->segments[i].cores;
        own.segments[own.segment_count++] = (wh_segment){span, log->segments[i].id - 1};
        own.phase_count = WH_MAX(own.phase_count, log->segments[i].id);
    }
    if (own.segment_count == 0)
        return WH_OK;
    *history =
        (wh_phase_history){own, .count = own.segment_count, .log = log, .pool = history->pool};
    WH_TRY(wh_phase_history_open(recording, history));
    measure(recording, cores, model);
    wh_phases_describe(model);
    for (size_t i = 0; i < log->phase_count; i++)
        if (log->phases[i].id <= model->phase_count)
            model->phases[log->phases[i].id - 1].name = log->phases[i].name;
    history->remaining = wh_phases_remaining(model, history->count - 1);
    return wh_phases_predict(recording, model, 0, history->count, &history->trial);
}
