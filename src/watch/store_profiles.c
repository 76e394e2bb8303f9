/* The call trees and the timeline, in the form that docs/reference/store.md gives. */
#include "watch/store.h"

#include "saved/watch_log.h"
#include "store/models.h"
#include "watch/events.h"

#include <inttypes.h>

#define MODEL_NAME "watched profiles of %s"
enum { MODEL_VERSION = 1 };

/* The trees are most of the text, and are saved while the ticks wait. So they are not built as
 * JSON values first. */
static wh_status put_phase(wh_buffer *out, const wh_phase_catalog *catalog,
                           const wh_live_phase *phase) {
    json_auto_t *item = json_object();
    wh_watch_describe_phase(&item, catalog, phase);
    wh_json_set(&item, "seconds", wh_json_number(fmax(phase->seconds, 0)));
    wh_json_set(&item, "cpu_seconds", wh_json_number(fmax(phase->cpu_seconds, 0)));
    WH_TRY(wh_json_write_exactly(out, item));
    wh_buffer_set_length(out, (size_t)(strrchr(wh_buffer_text(out), '}') - out->data));
    wh_buffer_put(out, ",\"tree\":[");
    for (size_t i = 1; i < phase->tree.count; i++) {
        const wh_call_node *node = &phase->tree.items[i];
        wh_buffer_format(out, "%s%d,%" PRIu32 ",%" PRIu64, i > 1 ? "," : "", node->parent,
                         node->name, node->samples);
    }
    wh_buffer_put(out, "]}");
    return WH_OK;
}

wh_status wh_profiles_write(wh_run *run, wh_store *store, const char *name,
                            const wh_phase_catalog *catalog) {
    WH_SCRATCH(scratch);
    WH_LOCAL_BUFFER(text);
    json_auto_t *names = json_array(), *segments = json_array();
    for (size_t i = 0; i < catalog->frame_names.names.texts.count; i++)
        wh_json_push(&names, json_string(catalog->frame_names.names.texts.items[i].data));
    for (size_t i = 0; i < catalog->timeline.count; i++) {
        wh_visit visit = catalog->timeline.items[i];
        double seconds = (double)(visit.to - visit.from) / (double)WH_INSTANTS_A_SECOND;
        if (visit.to / 1000 > visit.from / 1000)
            wh_json_push(&segments, json_pack("[I, I, i, f]", (json_int_t)visit.from / 1000,
                                              (json_int_t)visit.to / 1000, (int)visit.phase,
                                              fmax(visit.cpu_seconds / seconds, 0)));
    }
    wh_buffer_put(&text, "{\"phases\":[");
    for (size_t i = 0; i < catalog->count; i++) {
        wh_buffer_put(&text, i ? "," : "");
        WH_TRY(put_phase(&text, catalog, catalog->phases[i]));
    }
    wh_buffer_put(&text, "],\"functions\":");
    WH_TRY(wh_json_write(&text, names, false));
    wh_buffer_put(&text, ",\"segments\":");
    WH_TRY(wh_json_write(&text, segments, false));
    wh_buffer_put(&text, "}");
    const char *model = wh_pool_format(&scratch, MODEL_NAME, name);
    WH_TRY(wh_pool_status(&scratch));
    WH_TRY(wh_buffer_status(&text));
    return wh_model_write(run, store, model, MODEL_VERSION, (wh_slice){text.data, text.length});
}

/* Only the names that are in use come back, so that they do not pile up from run to run. */
static wh_status restore_phase(const wh_watch_log *log, const wh_logged_phase *saved,
                               wh_phase_catalog *catalog) {
    WH_SCRATCH(scratch);
    wh_live_phase *phase = catalog->phases[saved->id - 1];
    uint16_t *places = WH_NEW(&scratch, uint16_t, saved->node_count);
    WH_TRY(wh_pool_status(&scratch));
    phase->seconds = saved->seconds;
    phase->cpu_seconds = saved->cpu_seconds;
    for (size_t i = 1; i < saved->node_count; i++) {
        const wh_logged_node *node = &saved->nodes[i];
        uint32_t name = 0;
        WH_TRY(wh_names_add(&catalog->frame_names.names,
                            wh_slice_of(log->functions[node->function]), &name));
        places[i] = places[node->parent];
        WH_TRY(wh_call_tree_descend(&phase->tree, name, &places[i]));
        phase->tree.items[places[i]].samples += (uint64_t)node->samples;
    }
    return WH_OK;
}

wh_status wh_profiles_read(wh_run *run, wh_store *store, const char *name,
                           wh_phase_catalog *catalog) {
    WH_SCRATCH(scratch);
    const wh_watch_log *log = NULL;
    WH_TRY(wh_watch_log_read(run, store, name, &scratch, &log));
    for (size_t i = 0; log && i < log->phase_count; i++) {
        if (log->phases[i].id > catalog->count)
            return wh_store_damaged(run, store, "a profile is of a phase that it lacks");
        WH_TRY(restore_phase(log, &log->phases[i], catalog));
    }
    for (size_t i = 0; log && i < log->segment_count; i++) {
        wh_logged_segment segment = log->segments[i];
        double seconds = (double)(segment.span.to - segment.span.from) / (double)WH_SECOND;
        wh_visit visit = {segment.span.from * 1000, segment.span.to * 1000, segment.id,
                          segment.cores * seconds};
        if (log->segment_count - i <= WH_MOST_VISITS)
            WH_TRY(WH_PUSH(&catalog->timeline, visit));
    }
    return WH_OK;
}
