#include "watch/store.h"

#include "document/json.h"
#include "model/builder.h"
#include "store/import.h"
#include "store/models.h"

#include <float.h>
#include <unistd.h>

#define MODEL_NAME "watched phases of %s"
enum { MODEL_VERSION = 1 };
/* A function on fewer of a phase's stacks than this says nothing of it. */
#define LEAST_KEPT 0.0005

static json_t *phase_item(const wh_functions *functions, const wh_live_phase *phase) {
    json_t *counts = json_array();
    for (size_t f = 0; f < wh_functions_count(functions); f++) {
        WH_SCRATCH(scratch);
        if (wh_stack_share(&phase->profile, f) >= LEAST_KEPT)
            wh_json_push(&counts,
                         json_pack("[s, s, f]",
                                   wh_pool_utf8(&scratch, functions->keys.texts.items[f]),
                                   functions->names.items[f], (double)phase->profile.counts[f]));
    }
    return json_pack(
        "{s:i, s:b, s:f, s:o, s:s, s:f, s:o, s:o}", "role", (int)phase->role, "idle", phase->idle,
        "cpu", phase->cpu, "count", wh_json_count(phase->count), "workload", phase->workload,
        "stacks", phase->profile.total, "functions", counts, "normal",
        wh_json_floats((const float *)phase->normal, phase->normal_count * WH_NORM_CHANNELS));
}

wh_status wh_phase_catalog_save(wh_run *run, const char *path, const char *name,
                                const wh_phase_catalog *catalog) {
    WH_SCRATCH(scratch);
    WH_LOCAL_BUFFER(text);
    json_auto_t *phases = json_array();
    for (size_t i = 0; i < catalog->count; i++)
        wh_json_push(&phases, phase_item(&catalog->functions, catalog->phases[i]));
    const char *model = wh_pool_format(&scratch, MODEL_NAME, name);
    WH_TRY(wh_pool_status(&scratch));
    WH_TRY(wh_json_write(&text, phases, false));
    WH_AUTO(wh_store_close) wh_store *store = NULL;
    WH_TRY(wh_store_open(run, path, WH_STORE_WRITE, &store));
    WH_TRY(wh_model_write(run, store, model, MODEL_VERSION, (wh_slice){text.data, text.length}));
    WH_TRY(wh_profiles_write(run, store, name, catalog));
    return wh_store_commit(run, store);
}

static bool read_phase(const json_t *item, wh_phase_catalog *catalog) {
    size_t role = wh_json_size(item, "role");
    wh_live_phase *phase =
        role < WH_THREAD_ROLES ? wh_phase_catalog_add(catalog, (wh_thread_role)role) : NULL;
    if (!phase)
        return false;
    phase->idle = json_is_true(json_object_get(item, "idle"));
    phase->cpu = wh_json_real(item, "cpu");
    phase->count = wh_json_size(item, "count");
    phase->profile.total = wh_json_real(item, "stacks");
    phase->normal_count = WH_MIN(wh_json_size(item, "normal") / WH_NORM_CHANNELS, WH_NORM_STEPS);
    snprintf(phase->workload, sizeof phase->workload, "%s", wh_json_text(item, "workload"));
    for (size_t i = 0; i < phase->normal_count; i++)
        for (size_t c = 0; c < WH_NORM_CHANNELS; c++)
            phase->normal[i][c] = (float)json_number_value(
                json_array_get(json_object_get(item, "normal"), i * WH_NORM_CHANNELS + c));
    WH_JSON_EACH(function, json_object_get(item, "functions")) {
        const char *key = NULL, *name = NULL;
        double count = 0;
        uint16_t number = 0;
        if (json_unpack((json_t *)function, "[s, s, F]", &key, &name, &count) != 0 ||
            !(fabs(count) <= FLT_MAX) || !wh_functions_add(&catalog->functions, key, name, &number))
            return false;
        phase->profile.counts[number] = (float)count;
    }
    return isfinite(phase->cpu + phase->profile.total);
}

wh_status wh_phase_catalog_load(wh_run *run, const char *path, const char *name,
                                wh_phase_catalog *catalog) {
    WH_SCRATCH(scratch);
    WH_LOCAL_BUFFER(text);
    const char *model = wh_pool_format(&scratch, MODEL_NAME, name);
    WH_TRY(wh_pool_status(&scratch));
    if (access(path, F_OK) != 0)
        return WH_OK;
    WH_AUTO(wh_store_close) wh_store *store = NULL;
    WH_TRY(wh_store_open(run, path, WH_STORE_READ, &store));
    WH_TRY(wh_model_read(run, store, model, MODEL_VERSION, &text));
    json_auto_t *phases = NULL;
    WH_TRY(wh_json_parse(wh_slice_of(text.length ? text.data : "[]"), &phases, NULL));
    bool sound = json_is_array(phases);
    WH_JSON_EACH(item, phases) {
        sound = sound && read_phase(item, catalog);
    }
    return sound ? wh_profiles_read(run, store, name, catalog)
                 : WH_FAIL(
                       run,
                       "%s: the phases of %s in it cannot be read. Use another --store or --name.",
                       path, name);
}

wh_status wh_readings_save(wh_run *run, const char *path, const char *name,
                           const wh_counter_reading *readings, size_t count) {
    WH_AUTO(wh_builder_free) wh_builder builder = {0};
    WH_AUTO(wh_dataset_free) wh_dataset dataset = {0};
    wh_time *times = WH_NEW(&builder.pool, wh_time, count);
    double *values = WH_NEW(&builder.pool, double, count);
    if (count == 0)
        return WH_OK;
    WH_TRY(wh_pool_status(&builder.pool));
    for (wh_count kind = 0; kind < WH_COUNTS; kind++) {
        for (size_t i = 0; i < count; i++) {
            times[i] =
                wh_time_floor((readings[i].from + readings[i].to) / 2000, WH_READING_STEP / 1000);
            values[i] = readings[i].values[kind];
        }
        wh_found_series found = {name,
                                 name,
                                 "process",
                                 wh_count_name(kind),
                                 wh_count_unit(kind),
                                 "",
                                 .path = "the process"};
        WH_TRY(wh_builder_add_column(&builder, found,
                                     wh_column_new(&builder.pool, times, values, count, true)));
    }
    WH_TRY(wh_builder_finish(run, &builder, &dataset));
    return wh_store_import(run, path, &dataset, &(wh_import_counts){0});
}
