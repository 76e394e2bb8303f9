/* All the stacks of a phase, merged, in bounded memory. A flame graph is a picture of it. */
#pragma once

#include "probe/snapshot.h"

enum { WH_MOST_CALL_NODES = 8192 };

/* Frames go by their readable names, so that all builds of a program share them. A zeroed table is
 * empty. */
typedef struct {
    wh_names names;
    uint32_t of_function[WH_MOST_FUNCTIONS]; /* A name's number plus one, once it is known. */
} wh_frame_names;

typedef struct {
    uint64_t samples; /* The stacks that end here. */
    uint32_t name;
    uint16_t parent, child, sibling;
} wh_call_node;

/* Node 0 is above the outermost frames, and a parent comes before its children. A zeroed tree is
 * empty. */
typedef WH_LIST(wh_call_node) wh_call_tree;

/* When the tree is full, its rarest calls are merged into frames called "[rare]". */
wh_status wh_call_tree_add(wh_call_tree *self, wh_frame_names *names, const wh_functions *functions,
                           const wh_stack *stack);
/* Moves `node` to its child of this name, which is added if it is new. There must be room. */
wh_status wh_call_tree_descend(wh_call_tree *self, uint32_t name, uint16_t *node);
