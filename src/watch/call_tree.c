#include "watch/call_tree.h"

#include "math/order_statistics.h"

wh_status wh_call_tree_descend(wh_call_tree *self, uint32_t name, uint16_t *node) {
    if (self->count == 0)
        WH_TRY(WH_PUSH(self, (wh_call_node){0}));
    uint16_t parent = *node, child = self->items[parent].child;
    while (child && self->items[child].name != name)
        child = self->items[child].sibling;
    if (!child) {
        wh_call_node added = {0, name, parent, .sibling = self->items[parent].child};
        WH_TRY(WH_PUSH(self, added));
        child = self->items[parent].child = (uint16_t)(self->count - 1);
    }
    *node = child;
    return WH_OK;
}

/* It keeps a third of the nodes at most, since each may gain a child for what is dropped. */
static wh_status prune(wh_call_tree *self, wh_frame_names *names) {
    WH_SCRATCH(pool);
    WH_AUTO(wh_list_free) wh_call_tree old = *self;
    double *totals = WH_NEW(&pool, double, old.count);
    uint16_t *moved = WH_NEW(&pool, uint16_t, old.count);
    uint32_t rare = 0;
    *self = (wh_call_tree){0};
    WH_TRY(wh_pool_status(&pool));
    WH_TRY(wh_names_add(&names->names, wh_slice_of("[rare]"), &rare));
    for (size_t i = old.count - 1; i > 0; i--) {
        totals[i] += (double)old.items[i].samples;
        totals[old.items[i].parent] += totals[i];
    }
    const size_t *order = wh_order_descending(&pool, totals, old.count);
    WH_TRY(wh_pool_status(&pool));
    double dropped = totals[order[old.count / 3]];
    for (size_t i = 1; i < old.count; i++) {
        const wh_call_node *node = &old.items[i];
        moved[i] = moved[node->parent];
        if (node->parent == 0 || totals[node->parent] > dropped)
            WH_TRY(wh_call_tree_descend(self, totals[i] > dropped ? node->name : rare, &moved[i]));
        self->items[moved[i]].samples += node->samples;
    }
    return WH_OK;
}

static wh_status name_of(wh_frame_names *names, const wh_functions *functions, uint16_t function,
                         uint32_t *name) {
    if (!names->of_function[function]) {
        WH_LOCAL_BUFFER(text);
        wh_function_put_name(&text, functions, function);
        WH_TRY(wh_buffer_status(&text));
        WH_TRY(wh_names_add(&names->names, wh_slice_of(wh_buffer_text(&text)), name));
        names->of_function[function] = *name + 1;
    }
    *name = names->of_function[function] - 1;
    return WH_OK;
}

wh_status wh_call_tree_add(wh_call_tree *self, wh_frame_names *names, const wh_functions *functions,
                           const wh_stack *stack) {
    uint16_t node = 0;
    if (self->count + stack->frame_count > WH_MOST_CALL_NODES)
        WH_TRY(prune(self, names));
    for (size_t i = stack->frame_count; i-- > 0;) {
        uint32_t name = 0;
        WH_TRY(name_of(names, functions, stack->frames[i], &name));
        WH_TRY(wh_call_tree_descend(self, name, &node));
    }
    if (node)
        self->items[node].samples++;
    return WH_OK;
}
