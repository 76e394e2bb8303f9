#include "behaviour/phases.h"

#include "behaviour/phase_config.h"
#include "behaviour/phases_cut.h"
#include "behaviour/phases_describe.h"
#include "behaviour/phases_name.h"
#include "math/order_statistics.h"

/* Of a long series, it takes a sample. Multiples of the golden ratio spread that evenly, and fall
 * in step with no period. */
static double median_of(const wh_recording *recording, size_t channel, double *scratch) {
    size_t steps = recording->axis.count, wanted = wh_phase_config.scale.median_samples, count = 0;
    for (uint32_t i = 0; steps > wanted && i < wanted; i++) {
        uint32_t fraction = i * 2654435769U;
        scratch[count] = wh_recording_step(recording, (uint64_t)fraction * steps >> 32)[channel];
        count += !isnan(scratch[count]);
    }
    if (count < wanted / 2)
        count = wh_recording_gather(recording, channel, 0, steps, scratch);
    return count ? wh_quantile(scratch, count, 0.5) : 0;
}

static double scale_of(const wh_metric *metric, wh_channel_fit whole) {
    double noise_floor = fmax(wh_phase_config.scale.noise_floor * fabs(whole.mark.level),
                              wh_negligible_amount(metric) / 2);
    double scale = hypot(whole.deviation, noise_floor / sqrt(wh_phase_config.cut.variance_floor));
    return scale > 0 ? scale : 1;
}

wh_status wh_phase_history_open(const wh_recording *recording, wh_phase_history *history) {
    wh_phase_model *model = &history->model, old = *model;
    size_t count = recording->channels.count;
    WH_SCRATCH(scratch);
    double *values = wh_pool_reserve(&scratch, recording->axis.count, sizeof *values);
    wh_channel_fit *fits = WH_NEW(&scratch, wh_channel_fit, count);
    model->channels = (wh_channels){
        wh_pool_copy(&history->pool, recording->channels.items, count, sizeof(wh_channel)), count};
    model->middles = WH_NEW(&history->pool, double, count);
    model->scales = WH_NEW(&history->pool, double, count);
    model->phases = WH_NEW(&history->pool, wh_phase, WH_MAX(old.phase_count, WH_MOST_FOUND_PHASES));
    for (size_t p = 0; model->phases && p < model->phase_count; p++)
        model->phases[p].marks = WH_NEW(&history->pool, wh_phase_mark, count);
    WH_TRY(wh_pool_status(&scratch));
    WH_TRY(wh_pool_status(&history->pool));
    wh_channels_fit(recording, 0, recording->axis.count, fits);
    for (size_t c = 0; c < count; c++) {
        size_t was = 0;
        while (was < old.channels.count &&
               old.channels.items[was].metric != model->channels.items[c].metric)
            was++;
        bool known = was < old.channels.count;
        for (size_t p = 0; p < model->phase_count; p++)
            model->phases[p].marks[c] =
                known ? old.phases[p].marks[was] : (wh_phase_mark){NAN, NAN, NAN};
        model->scales[c] =
            known ? old.scales[was] : scale_of(wh_recording_metric(recording, c), fits[c]);
        model->middles[c] = known ? old.middles[was] : median_of(recording, c, values);
    }
    return WH_OK;
}

/* In the channel where they differ most. It stops once that is over `enough`. */
static double distance_between(const wh_phase_model *model, const wh_phase_mark *a,
                               const wh_phase_mark *b, double enough) {
    double farthest = 0;
    for (size_t c = 0; c < model->channels.count && farthest <= enough; c++) {
        /* A burst's shape is measured against its own height. */
        double scale = hypot(model->scales[c], fmin(fabs(a[c].level - model->middles[c]),
                                                    fabs(b[c].level - model->middles[c])));
        farthest = fmax(farthest, fabs(wh_phase_position(model, c, a[c].level) -
                                       wh_phase_position(model, c, b[c].level)));
        farthest =
            fmax(farthest, fabs(asinh(a[c].rise / scale / 2) - asinh(b[c].rise / scale / 2)));
        farthest = fmax(farthest, fabs(asinh(a[c].noise / scale) - asinh(b[c].noise / scale)));
    }
    return farthest;
}

static wh_status recognise(wh_phase_history *history, const wh_phase_mark *marks, size_t *phase) {
    wh_phase_model *model = &history->model;
    double least = INFINITY;
    for (size_t p = 0; p < model->phase_count; p++) {
        double distance = distance_between(model, marks, model->phases[p].marks, least);
        *phase = distance < least ? p : *phase;
        least = fmin(distance, least);
    }
    if (least <= wh_phase_config.match.same_phase * pow((double)model->channels.count, 0.25) ||
        model->phase_count == WH_MOST_FOUND_PHASES)
        return WH_OK;
    *phase = model->phase_count++;
    model->phases[*phase].marks =
        wh_pool_copy(&history->pool, marks, model->channels.count, sizeof *marks);
    return wh_pool_status(&history->pool);
}

/* The longest go first, since they show their phase best. */
static wh_status assign(const wh_recording *recording, const wh_cuts *starts,
                        wh_phase_history *history, wh_segment *found) {
    WH_SCRATCH(scratch);
    size_t count = starts->count - 1;
    double *lengths = WH_NEW(&scratch, double, count);
    wh_phase_mark *marks = WH_NEW(&scratch, wh_phase_mark, recording->channels.count);
    wh_channel_fit *fits = WH_NEW(&scratch, wh_channel_fit, recording->channels.count);
    WH_TRY(wh_pool_status(&scratch));
    for (size_t i = 0; i < count; i++)
        lengths[i] = (double)(starts->items[i + 1] - starts->items[i]);
    const size_t *order = wh_order_descending(&scratch, lengths, count);
    WH_TRY(wh_pool_status(&scratch));
    for (size_t i = 0; i < count; i++) {
        size_t first = starts->items[order[i]], end = starts->items[order[i] + 1];
        wh_channels_fit(recording, first, end, fits);
        for (size_t c = 0; c < recording->channels.count; c++)
            marks[c] = fits[c].mark;
        found[order[i]].span =
            (wh_span){wh_axis_time(recording->axis, first), wh_axis_time(recording->axis, end)};
        WH_TRY(recognise(history, marks, &found[order[i]].phase));
    }
    return WH_OK;
}

static void append(wh_phase_model *model, wh_segment segment, bool may_join) {
    wh_segment *last = model->segments + model->segment_count - (model->segment_count > 0);
    if (segment.span.from >= segment.span.to)
        return;
    if (may_join && model->segment_count && last->phase == segment.phase &&
        last->span.to == segment.span.from)
        last->span.to = segment.span.to;
    else
        model->segments[model->segment_count++] = segment;
}

/* This run's segments replace what the model had for the same time, so a rerun counts nothing
 * twice. */
static wh_status merge_segments(wh_phase_history *history, const wh_segment *found, size_t count,
                                bool may_join) {
    wh_phase_model *model = &history->model;
    size_t forgotten =
        model->segment_count - WH_MIN(model->segment_count, wh_phase_config.match.segments_kept);
    size_t old_count = model->segment_count;
    const wh_segment *old = model->segments;
    wh_span span = {found->span.from, found[count - 1].span.to};
    model->segments = WH_NEW(&history->pool, wh_segment, old_count + count + 1);
    model->segment_count = 0;
    WH_TRY(wh_pool_status(&history->pool));
    for (size_t i = forgotten; i < old_count; i++)
        append(model,
               (wh_segment){{old[i].span.from, WH_MIN(old[i].span.to, span.from)}, old[i].phase},
               false);
    for (size_t i = 0; i < count; i++) {
        append(model, found[i], may_join);
        history->first = i ? history->first : model->segment_count - 1;
    }
    history->count = model->segment_count - history->first;
    for (size_t i = forgotten; i < old_count; i++)
        append(model,
               (wh_segment){{WH_MAX(old[i].span.from, span.to), old[i].span.to}, old[i].phase},
               may_join);
    return WH_OK;
}

wh_status wh_phase_history_find(const wh_recording *recording, const wh_phase_options *options,
                                wh_phase_history *history) {
    WH_SCRATCH(scratch);
    WH_AUTO(wh_list_free) wh_cuts starts = {0};
    wh_phase_model *model = &history->model;
    if (recording->axis.count == 0)
        return WH_OK;
    WH_TRY(wh_phase_history_open(recording, history));
    WH_TRY(WH_PUSH(&starts, 0));
    WH_TRY(options->method == WH_METHOD_PAPER
               ? wh_phases_cut_at_outliers(recording, model, options->window, &starts)
               : wh_phases_cut(recording, model, options->caution, &starts));
    WH_TRY(WH_PUSH(&starts, recording->axis.count));
    wh_segment *found = WH_NEW(&scratch, wh_segment, starts.count);
    WH_TRY(wh_pool_status(&scratch));
    WH_TRY(assign(recording, &starts, history, found));
    WH_TRY(merge_segments(history, found, starts.count - 1, options->method != WH_METHOD_PAPER));
    size_t end = history->first + history->count;
    wh_phases_describe(model);
    history->remaining = wh_phases_remaining(model, end - 1);
    WH_TRY(wh_phases_name(&history->pool, recording, model));
    return wh_phases_predict(recording, model, history->first, end, &history->trial);
}
