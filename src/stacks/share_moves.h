/* The few functions that account for how two sets of stacks differ. */
#pragma once

#include "stacks/stacks.h"

enum { WH_MOST_SHARE_MOVES = 8 };
/* A share that moves by less than this is not worth a word. */
#define WH_LEAST_SHARE_MOVE 0.02

typedef struct {
    size_t function;
    double before, after; /* Its share on the stack. */
    bool is_noise;        /* Sampling alone could have moved it so far. */
} wh_share_move;

typedef struct {
    wh_share_move items[WH_MOST_SHARE_MOVES];
    size_t count;
    double resolution; /* A move of this size is beyond noise, whatever the share. */
} wh_share_moves;

/* Greedy: it takes the function that moved most, follows that down to the callee which the move is
 * owed to, sets aside the stacks that have this callee, and starts again. So the callers and
 * callees that moved with it are not listed. Moves beyond noise come first. */
wh_status wh_share_moves_find(const wh_stacks *stacks, wh_share_moves *out);
