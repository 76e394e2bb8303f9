#include "document/flame_graphs.h"

#include "document/profile.h"
#include "math/order_statistics.h"

enum { MOST_FRAMES = 20000, MOST_FRAMES_A_GRAPH = 2000, LONGEST_NAME = 200 };

static bool is_drawn(const wh_phase_history *history, const wh_logged_phase *phase) {
    return !phase->serving || (phase->id <= history->model.phase_count &&
                               history->model.phases[phase->id - 1].count > 0);
}

/* The widest frames, as triples of parent, function and all the samples in and below the frame. A
 * parent is as wide as its child and comes earlier, so it is always taken first. */
static json_t *frame_items(const wh_stacks *stacks, size_t most, wh_names *functions) {
    WH_SCRATCH(scratch);
    const wh_stack_node *nodes = stacks->nodes.items;
    size_t count = stacks->nodes.count, *places = WH_NEW(&scratch, size_t, count);
    double *widths = WH_NEW(&scratch, double, count);
    const int64_t *own =
        wh_stacks_counts(stacks, WH_SUBJECT, stacks->totals[WH_SUBJECT].samples, &scratch);
    if (!places || !widths || !own)
        return NULL;
    for (size_t i = count; i-- > 1;) {
        widths[i] += (double)own[i];
        widths[nodes[i].parent] += widths[i];
    }
    const size_t *order = wh_order_descending(&scratch, widths, count);
    json_t *frames = order ? json_array() : NULL;
    for (size_t i = 1; frames && i < WH_MIN(count, most + 1) && widths[order[i]] > 0; i++) {
        const wh_stack_node *node = &nodes[order[i]];
        uint32_t function = 0;
        places[order[i]] = i;
        wh_status status =
            wh_names_add(functions, stacks->functions.texts.items[node->function], &function);
        wh_json_push(&frames, wh_json_count(places[node->parent]));
        wh_json_push(&frames, status == WH_OK ? wh_json_count(function) : NULL);
        wh_json_push(&frames, wh_json_count((size_t)widths[order[i]]));
    }
    return frames;
}

static json_t *graph_item(const wh_watch_log *log, const wh_logged_phase *phase, size_t most,
                          wh_names *functions) {
    WH_AUTO(wh_stacks_free) wh_stacks stacks = {0};
    if (wh_stacks_add(&stacks, WH_SUBJECT, &(wh_phase_set){log, {phase}, 1}) != WH_OK)
        return NULL;
    json_t *item = wh_logged_phase_item(phase);
    wh_json_set(&item, "frames", frame_items(&stacks, most, functions));
    return item;
}

json_t *wh_flame_graphs_item(const wh_phase_history *history, size_t processes) {
    WH_LOCAL_NAMES(functions);
    const wh_watch_log *log = history->log;
    json_t *graphs = json_array(), *names = json_array();
    size_t count = 0;
    for (size_t i = 0; i < log->phase_count; i++)
        count += is_drawn(history, &log->phases[i]);
    size_t most = WH_MIN(MOST_FRAMES / WH_MAX(processes * count, 1), MOST_FRAMES_A_GRAPH);
    for (size_t i = 0; i < log->phase_count; i++)
        if (is_drawn(history, &log->phases[i]))
            wh_json_push(&graphs, graph_item(log, &log->phases[i], most, &functions));
    for (size_t f = 0; f < functions.texts.count; f++) {
        wh_slice name = functions.texts.items[f];
        size_t kept = wh_utf8_span((wh_slice){name.data, WH_MIN(name.length, LONGEST_NAME)});
        wh_json_push(&names,
                     json_sprintf("%.*s%s", (int)kept, name.data, kept < name.length ? "…" : ""));
    }
    return json_pack("{s:o, s:o}", "functions", names, "phases", graphs);
}
