#include "stacks/stacks.h"

#include "stacks/function_names.h"

/* `watch` takes a burst of samples every 10 ms. Those of a burst are often alike, and so are
 * neighbouring bursts. */
#define SAMPLES_WORTH_ONE 4.0
#define MOST_INDEPENDENT_A_SECOND 50.0

static wh_status find_node(wh_stacks *stacks, uint32_t parent, uint32_t function, uint32_t *node) {
    const uint32_t edge[] = {parent, function};
    WH_TRY(wh_names_add(&stacks->edges, (wh_slice){(const char *)edge, sizeof edge}, node));
    if (*node < stacks->nodes.count)
        return WH_OK;
    uint32_t depth = *node ? stacks->nodes.items[parent].depth + 1 : 0;
    return WH_PUSH(&stacks->nodes, (wh_stack_node){parent, function, depth});
}

static wh_status find_function(wh_stacks *stacks, const char *name, uint32_t *function) {
    WH_LOCAL_BUFFER(stable);
    if (stacks->across_builds)
        wh_function_put_stable_name(&stable, name);
    WH_TRY(wh_buffer_status(&stable));
    return wh_names_add(&stacks->functions, wh_slice_of(stable.length ? stable.data : name),
                        function);
}

static wh_status add_phase(wh_stacks *stacks, wh_stack_side side, const wh_watch_log *log,
                           const wh_logged_phase *phase, double weight) {
    WH_SCRATCH(scratch);
    uint32_t *places = WH_NEW(&scratch, uint32_t, phase->node_count);
    WH_TRY(wh_pool_status(&scratch));
    for (size_t i = 1; i < phase->node_count; i++) {
        const wh_logged_node *node = &phase->nodes[i];
        uint32_t function = 0, parent = places[i] = places[node->parent];
        WH_TRY(find_function(stacks, log->functions[node->function], &function));
        /* One build may have split off a piece, as f.cold, that the other has kept in f. */
        bool is_piece = stacks->across_builds && parent &&
                        stacks->nodes.items[parent].function == function &&
                        strcmp(log->functions[node->function],
                               log->functions[phase->nodes[node->parent].function]) != 0 &&
                        !wh_function_is_anonymous(log->functions[node->function]);
        if (!is_piece)
            WH_TRY(find_node(stacks, parent, function, &places[i]));
        stacks->nodes.items[places[i]].own[side] += weight * node->samples / phase->samples;
    }
    return WH_OK;
}

wh_status wh_stacks_add(wh_stacks *stacks, wh_stack_side side, const wh_phase_set *set) {
    wh_stack_totals *totals = &stacks->totals[side];
    double sampled_cpu = 0, variance = 0;
    WH_TRY(find_node(stacks, 0, UINT32_MAX, &(uint32_t){0}));
    for (size_t i = 0; i < set->count; i++) {
        totals->samples += set->items[i]->samples;
        totals->seconds += set->items[i]->seconds;
        totals->cpu_seconds += set->items[i]->cpu_seconds;
        sampled_cpu += set->items[i]->samples > 0 ? set->items[i]->cpu_seconds : 0;
    }
    for (size_t i = 0; i < set->count; i++) {
        const wh_logged_phase *phase = set->items[i];
        if (phase->samples == 0)
            continue;
        double weight =
            sampled_cpu > 0 ? phase->cpu_seconds / sampled_cpu : phase->samples / totals->samples;
        double independent =
            fmin(phase->samples / SAMPLES_WORTH_ONE, phase->seconds * MOST_INDEPENDENT_A_SECOND);
        variance += weight * weight / fmax(independent, 1);
        WH_TRY(add_phase(stacks, side, set->log, phase, weight));
    }
    totals->independent = variance > 0 ? 1 / variance : 0;
    return WH_OK;
}

void wh_stacks_free(wh_stacks *stacks) {
    wh_names_free(&stacks->functions);
    wh_names_free(&stacks->edges);
    wh_list_free(&stacks->nodes);
}

wh_status wh_stacks_shares(const wh_stacks *stacks, const bool *counted, wh_pool *pool,
                           wh_function_shares **out) {
    WH_SCRATCH(scratch);
    const wh_stack_node *nodes = stacks->nodes.items;
    size_t *last_seen = WH_NEW(&scratch, size_t, stacks->functions.texts.count);
    wh_function_shares *shares = *out =
        WH_NEW(pool, wh_function_shares, stacks->functions.texts.count);
    if (!last_seen || !shares)
        return WH_NO_MEMORY;
    for (size_t end = 1; end < stacks->nodes.count; end++)
        for (size_t at = !counted || counted[end] ? end : 0; at; at = nodes[at].parent) {
            size_t function = nodes[at].function;
            for (wh_stack_side side = 0; side < WH_STACK_SIDES; side++) {
                shares[function].own[side] += at == end ? nodes[end].own[side] : 0;
                shares[function].on_stack[side] +=
                    last_seen[function] == end ? 0 : nodes[end].own[side];
            }
            last_seen[function] = end;
        }
    return WH_OK;
}

double wh_stacks_unnamed(const wh_stacks *stacks, wh_stack_side side) {
    const wh_stack_node *nodes = stacks->nodes.items;
    double unnamed = 0, frames = 0;
    for (size_t end = 1; end < stacks->nodes.count; end++) {
        double share = nodes[end].own[side];
        frames += share * nodes[end].depth;
        for (size_t at = end; at && share > 0; at = nodes[at].parent)
            unnamed +=
                share * wh_function_lacks_symbol(wh_stacks_function(stacks, nodes[at].function));
    }
    return frames > 0 ? fmin(unnamed / frames, 1) : 0;
}

/* Rounding the running sum keeps many small shares from all vanishing. */
int64_t *wh_stacks_counts(const wh_stacks *stacks, wh_stack_side side, double total,
                          wh_pool *pool) {
    int64_t *counts = WH_NEW(pool, int64_t, stacks->nodes.count), given = 0;
    double sum = 0;
    for (size_t i = 0; counts && i < stacks->nodes.count; i++) {
        sum += stacks->nodes.items[i].own[side];
        counts[i] = llround(sum * total) - given;
        given += counts[i];
    }
    return counts;
}
