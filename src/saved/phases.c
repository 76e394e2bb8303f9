#include "saved/phases.h"

#include "document/json.h"
#include "store/models.h"

enum { MODEL_VERSION = 1 };

static json_t *model_item(const wh_dataset *dataset, const wh_phase_model *model) {
    json_t *metrics = json_array(), *segments = json_array();
    for (size_t c = 0; c < model->channels.count; c++) {
        const wh_metric *metric = &dataset->metrics[model->channels.items[c].metric];
        json_t *marks = json_array();
        for (size_t p = 0; p < model->phase_count; p++) {
            wh_phase_mark mark = model->phases[p].marks[c];
            wh_json_push(&marks,
                         wh_json_numbers((double[]){mark.level, mark.rise, mark.noise}, 3, 1));
        }
        wh_json_push(&metrics, json_pack("{s:s, s:s, s:f, s:f, s:o}", "metric", metric->name,
                                         "unit", metric->unit, "middle", model->middles[c], "scale",
                                         model->scales[c], "marks", marks));
    }
    for (const wh_segment *at = model->segments; at < model->segments + model->segment_count; at++)
        wh_json_push(&segments, json_pack("[I, I, i]", (json_int_t)at->span.from,
                                          (json_int_t)at->span.to, (int)at->phase));
    return json_pack("{s:i, s:o, s:o}", "phases", (int)model->phase_count, "metrics", metrics,
                     "segments", segments);
}

wh_status wh_phase_models_save(wh_run *run, wh_store *store, const wh_dataset *dataset,
                               const wh_phase_histories *histories) {
    for (size_t e = 0; e < histories->count; e++) {
        WH_SCRATCH(scratch);
        WH_LOCAL_BUFFER(text);
        if (histories->items[e].count == 0 || histories->items[e].log)
            continue;
        json_auto_t *saved = model_item(dataset, &histories->items[e].model);
        const char *name = wh_pool_format(&scratch, "phases of %s", dataset->entities[e].id);
        WH_TRY(wh_pool_status(&scratch));
        WH_TRY(wh_json_write_exactly(&text, saved));
        WH_TRY(wh_model_write(run, store, name, MODEL_VERSION, (wh_slice){text.data, text.length}));
    }
    return WH_OK;
}

static double number_at(const json_t *array, size_t index) {
    const json_t *value = json_array_get(array, index);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* Going on without one of its metrics would lose what the model knows of it. */
static wh_status read_metric(wh_run *run, const char *store, const wh_dataset *dataset,
                             const wh_entity *entity, const json_t *item, wh_phase_model *model) {
    size_t c = model->channels.count++, *metric = &model->channels.items[c].metric, series = 0;
    double factor = 1;
    if (wh_dataset_find_metric(run, dataset, wh_json_text(item, "metric"), metric) == WH_OK)
        wh_entity_series(entity, *metric, &series);
    if (series == 0 || !wh_metric_convert_from(&dataset->metrics[*metric],
                                               wh_json_text(item, "unit"), false, &factor))
        return WH_FAIL(run,
                       "%s: the phases of %s go by \"%s\", which the input lacks, or has in a unit "
                       "that does not "
                       "convert. Give the same metrics, or use another --store.",
                       store, entity->title, wh_json_text(item, "metric"));
    model->middles[c] = wh_json_real(item, "middle") * factor;
    model->scales[c] = wh_json_real(item, "scale") * factor;
    for (size_t p = 0; p < model->phase_count; p++) {
        const json_t *mark = json_array_get(json_object_get(item, "marks"), p);
        model->phases[p].marks[c] = (wh_phase_mark){
            number_at(mark, 0) * factor, number_at(mark, 1) * factor, number_at(mark, 2) * factor};
    }
    return WH_OK;
}

static wh_status read_model(wh_run *run, wh_store *store, const wh_dataset *dataset,
                            const wh_entity *entity, const json_t *saved,
                            wh_phase_history *history) {
    size_t count = json_array_size(json_object_get(saved, "metrics"));
    wh_phase_model *model = &history->model;
    *model =
        (wh_phase_model){{WH_NEW(&history->pool, wh_channel, count), 0},
                         WH_NEW(&history->pool, double, count),
                         WH_NEW(&history->pool, double, count),
                         WH_NEW(&history->pool, wh_phase, WH_MOST_FOUND_PHASES),
                         .phase_count = wh_json_size(saved, "phases"),
                         .segments = WH_NEW(&history->pool, wh_segment,
                                            json_array_size(json_object_get(saved, "segments")))};
    if (count == 0 || model->phase_count == 0 || model->phase_count > WH_MOST_FOUND_PHASES)
        return wh_store_damaged(run, store, "its saved phases cannot be read");
    if (!model->phases)
        return WH_NO_MEMORY;
    for (size_t p = 0; p < model->phase_count; p++)
        model->phases[p].marks = WH_NEW(&history->pool, wh_phase_mark, count);
    WH_TRY(wh_pool_status(&history->pool));
    WH_JSON_EACH(item, json_object_get(saved, "metrics")) {
        WH_TRY(read_metric(run, store->path, dataset, entity, item, model));
        if (!isfinite(model->middles[item_index] + model->scales[item_index]))
            return wh_store_damaged(run, store, "its saved phases cannot be read");
    }
    WH_JSON_EACH(item, json_object_get(saved, "segments")) {
        double from = number_at(item, 0), to = number_at(item, 1), phase = number_at(item, 2);
        if (!(from >= (double)WH_TIME_MIN && from < to && to <= (double)WH_TIME_MAX && phase >= 0 &&
              phase < (double)model->phase_count))
            return wh_store_damaged(run, store, "its saved phases cannot be read");
        model->segments[model->segment_count++] =
            (wh_segment){{(wh_time)from, (wh_time)to}, (size_t)phase};
    }
    return WH_OK;
}

wh_status wh_phase_models_load(wh_run *run, wh_store *store, const wh_dataset *dataset,
                               wh_phase_histories *histories) {
    for (size_t e = 0; e < histories->count; e++) {
        WH_SCRATCH(scratch);
        WH_LOCAL_BUFFER(text);
        const char *name = wh_pool_format(&scratch, "phases of %s", dataset->entities[e].id);
        WH_TRY(wh_pool_status(&scratch));
        WH_TRY(wh_model_read(run, store, name, MODEL_VERSION, &text));
        if (text.length == 0)
            continue;
        json_auto_t *saved = NULL;
        WH_TRY(wh_json_parse((wh_slice){text.data, text.length}, &saved, NULL));
        WH_TRY(read_model(run, store, dataset, &dataset->entities[e], saved, &histories->items[e]));
    }
    return WH_OK;
}
