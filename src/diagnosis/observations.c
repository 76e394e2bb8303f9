#include "diagnosis/observations.h"

#include "fleet/grid.h"

enum { MOST_OBSERVATIONS = 3000, MOST_LABELS = 32 };

static wh_status add_metrics(wh_run *run, wh_pool *pool, const wh_dataset *chosen, size_t kpi,
                             wh_observations *out) {
    WH_SCRATCH(scratch);
    wh_profile_plan plan = {0};
    wh_profile profile = {0};
    wh_grid grid = {0};
    wh_channels usual;
    WH_TRY(wh_channels_list(run, &scratch, chosen, WH_FILTER_INSTANCES, false, &usual));
    plan.channels = (wh_channels){WH_NEW(&scratch, wh_channel, usual.count + 1), 1};
    WH_TRY(wh_pool_status(&scratch));
    plan.channels.items[0] = (wh_channel){kpi};
    for (size_t c = 0; c < usual.count; c++)
        if (usual.items[c].metric != kpi)
            plan.channels.items[plan.channels.count++] = usual.items[c];
    out->count = chosen->entity_count;
    if (chosen->entity_count >= WH_FEWEST_ACROSS) {
        WH_TRY(wh_profile_take(run, &scratch, chosen, &plan, &profile));
    } else {
        WH_TRY(wh_grid_build(run, &scratch, chosen, plan.channels,
                             wh_axis_for(chosen, 0, MOST_OBSERVATIONS / chosen->entity_count),
                             &grid));
        out->steps = grid.axis.count;
        out->step = grid.axis.step;
        out->count = grid.tensor.entities * out->steps;
    }
    for (size_t c = 0; c < plan.channels.count; c++) {
        const wh_metric *metric = &chosen->metrics[plan.channels.items[c].metric];
        double *values = WH_NEW(pool, double, out->count);
        WH_TRY(wh_pool_status(pool));
        for (size_t i = 0; i < out->count; i++)
            values[i] = out->steps ? wh_tensor_row(&grid.tensor, i / out->steps, c)[i % out->steps]
                                   : wh_profile_cell(&profile, i, c)[WH_MEAN];
        *(c ? &out->candidates[out->candidate_count++] : &out->kpi) =
            (wh_candidate){WH_FACTOR_METRIC, metric->name, metric, values};
    }
    return WH_OK;
}

/* The other entities on each one's host, whether or not they are among those observed. */
static wh_status add_neighbours(wh_pool *pool, const wh_dataset *dataset, const char *key,
                                const wh_names *hosts, wh_observations *out) {
    const wh_candidate *label = &out->candidates[out->candidate_count - 1];
    double *sizes = WH_NEW(pool, double, hosts->texts.count),
           *values = WH_NEW(pool, double, out->count);
    WH_TRY(wh_pool_status(pool));
    for (size_t e = 0; e < dataset->entity_count; e++) {
        const char *host = wh_entity_label(&dataset->entities[e], key, dataset->span.to);
        uint32_t number = 0;
        if (host && wh_names_find(hosts, wh_slice_of(host), &number))
            sizes[number]++;
    }
    for (size_t i = 0; i < out->count; i++)
        values[i] = isnan(label->values[i]) ? NAN : sizes[(size_t)label->values[i]] - 1;
    out->candidates[out->candidate_count++] =
        (wh_candidate){WH_FACTOR_NEIGHBOURS, "neighbours", NULL, values};
    return WH_OK;
}

static wh_status add_label(wh_pool *pool, const wh_dataset *dataset, const char *key,
                           wh_observations *out) {
    WH_LOCAL_NAMES(words);
    wh_candidate label = {WH_FACTOR_LABEL, wh_pool_string(pool, key), NULL,
                          WH_NEW(pool, double, out->count), WH_NEW(pool, const char *, out->count)};
    WH_TRY(wh_pool_status(pool));
    for (size_t i = 0; i < out->count; i++) {
        const char *word =
            wh_entity_label(&dataset->entities[out->entities.items[i]], key, dataset->span.to);
        uint32_t number = 0;
        if (word) {
            WH_TRY(wh_names_add(&words, wh_slice_of(word), &number));
            label.words[number] = word;
        }
        label.values[i] = word ? (double)number : NAN;
    }
    label.word_count = words.texts.count;
    if (label.word_count < 2 || label.word_count == out->count)
        return WH_OK;
    out->candidates[out->candidate_count++] = label;
    return strcmp(key, WH_HOST_LABEL) == 0 ? add_neighbours(pool, dataset, key, &words, out)
                                           : WH_OK;
}

wh_status wh_observations_take(wh_run *run, wh_pool *pool, const wh_dataset *dataset,
                               wh_entity_set entities, size_t kpi, wh_observations *out) {
    WH_LOCAL_NAMES(keys);
    wh_dataset chosen = *dataset;
    size_t count = 0, series = 0;
    size_t *having = WH_NEW(pool, size_t, entities.count);
    chosen.entities = WH_NEW(pool, wh_entity, WH_MIN(entities.count, MOST_OBSERVATIONS));
    *out = (wh_observations){
        .candidates = WH_NEW(pool, wh_candidate, dataset->metric_count + MOST_LABELS + 1)};
    WH_TRY(wh_pool_status(pool));
    for (size_t i = 0; i < entities.count; i++) {
        wh_entity_series(&dataset->entities[entities.items[i]], kpi, &series);
        having[count] = entities.items[i];
        count += series > 0;
    }
    if (count == 0)
        return WH_FAIL(run, "none of those entities has \"%s\". Choose another --subject or --kpi.",
                       dataset->metrics[kpi].name);
    chosen.entity_count = WH_MIN(count, MOST_OBSERVATIONS);
    for (size_t i = 0; i < chosen.entity_count; i++) {
        having[i] = having[i * count / chosen.entity_count];
        chosen.entities[i] = dataset->entities[having[i]];
    }
    out->entities = (wh_entity_set){having, chosen.entity_count};
    WH_TRY(add_metrics(run, pool, &chosen, kpi, out));
    WH_TRY(wh_dataset_label_keys(&chosen, &keys));
    for (size_t i = 0; i < WH_MIN(keys.texts.count, MOST_LABELS) && !out->steps; i++)
        WH_TRY(add_label(pool, dataset, keys.texts.items[i].data, out));
    return WH_OK;
}
