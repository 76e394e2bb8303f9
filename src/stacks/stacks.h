/* The stacks of one or two sets of phases, as one tree in which functions go by name. */
#pragma once

#include "base/names.h"
#include "stacks/watch_log.h"

/* Stacks that are not compared with any are those of WH_SUBJECT. */
typedef enum { WH_SUBJECT, WH_BASE, WH_STACK_SIDES } wh_stack_side;

typedef struct {
    uint32_t parent, function, depth;
    double own[WH_STACK_SIDES]; /* The share of each side's stacks that end here. */
} wh_stack_node;

typedef struct {
    double samples, seconds, cpu_seconds;
    double independent; /* How many independent samples those are worth, at the least. */
} wh_stack_totals;

/* Zeroed, it is empty. */
typedef struct {
    bool across_builds; /* Functions go by their stable names. Set it before adding any. */
    wh_names functions, edges;
    WH_LIST(wh_stack_node) nodes; /* Parents first. Node 0 stands above the outermost functions. */
    wh_stack_totals totals[WH_STACK_SIDES];
} wh_stacks;

/* Once for each side. Phases count by their CPU time, since the rate of sampling varies. */
wh_status wh_stacks_add(wh_stacks *stacks, wh_stack_side side, const wh_phase_set *set);
void wh_stacks_free(wh_stacks *stacks);

typedef struct {
    double own[WH_STACK_SIDES];      /* The share of the stacks that end in the function, */
    double on_stack[WH_STACK_SIDES]; /* and of those that have it anywhere, however often. */
} wh_function_shares;

/* By function, over the stacks that end at the `counted` nodes, or at any if that is NULL. */
wh_status wh_stacks_shares(const wh_stacks *stacks, const bool *counted, wh_pool *pool,
                           wh_function_shares **out);
/* The share of a side's frames that have no symbol. */
double wh_stacks_unnamed(const wh_stacks *stacks, wh_stack_side side);
/* By node: a side's own shares as whole numbers that add up to `total`. NULL without memory. */
int64_t *wh_stacks_counts(const wh_stacks *stacks, wh_stack_side side, double total, wh_pool *pool);

static inline const char *wh_stacks_function(const wh_stacks *stacks, size_t function) {
    return stacks->functions.texts.items[function].data;
}

static inline bool wh_stacks_are_compared(const wh_stacks *stacks) {
    return stacks->totals[WH_BASE].samples > 0;
}
