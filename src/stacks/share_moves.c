#include "stacks/share_moves.h"

#include "stacks/function_names.h"

/* Standard errors. Hundreds of functions are tried, so two or three would be met by chance. */
#define SIGNIFICANT 4.0
/* A callee takes its caller's place if it carries this much of the move. */
#define CARRIED 0.75
/* A function whose smaller share is below this part of its larger one has come or gone whole. */
#define WHOLE 0.05

typedef struct {
    const wh_stacks *stacks;
    const wh_function_shares *all;
    wh_function_shares *rest; /* Over the stacks that no move has accounted for, */
    bool *unexplained;        /* which end at these nodes. */
    size_t *depths;           /* By function: its least depth, in the nodes last marked. */
} move_search;

static double move_of(const wh_function_shares *shares) {
    return shares->on_stack[WH_SUBJECT] - shares->on_stack[WH_BASE];
}

static double noise_at(const wh_stacks *stacks, double share) {
    const wh_stack_totals *totals = stacks->totals;
    return SIGNIFICANT * sqrt(fmax(share * (1 - share), 0) * (1 / totals[WH_SUBJECT].independent +
                                                              1 / totals[WH_BASE].independent));
}

/* The variance is taken at the share nearest a half, which is the cautious choice. */
static bool is_noise(const wh_stacks *stacks, const wh_function_shares *shares) {
    double a = shares->on_stack[WH_SUBJECT], b = shares->on_stack[WH_BASE];
    return fabs(a - b) <= noise_at(stacks, fmin(fmax(0.5, fmin(a, b)), fmax(a, b)));
}

/* How much of the function's move is still to be told; 0 if most of it has been. */
static double news_in(const move_search *search, size_t function) {
    double all = move_of(&search->all[function]), rest = move_of(&search->rest[function]);
    return all * rest > 0 && 2 * fabs(rest) >= fabs(all) ? fmin(fabs(all), fabs(rest)) : 0;
}

/* Marks the unexplained nodes at and below the function's, and notes their functions' depths. */
static void mark_below(const move_search *search, size_t function, bool *below) {
    const wh_stack_node *nodes = search->stacks->nodes.items;
    for (size_t f = 0; f < search->stacks->functions.texts.count; f++)
        search->depths[f] = SIZE_MAX;
    for (size_t i = 1; i < search->stacks->nodes.count; i++) {
        size_t own = nodes[i].function;
        below[i] = search->unexplained[i] && (own == function || below[nodes[i].parent]);
        search->depths[own] = WH_MIN(search->depths[own], below[i] ? nodes[i].depth : SIZE_MAX);
    }
}

/* The outermost function that came or went whole names the work, as keysCommand does. Failing
 * that, the innermost is where the time went. Any name says more than an address. */
static double merit_of(const move_search *search, size_t function) {
    const double *shares = search->all[function].on_stack;
    bool whole = fmin(shares[0], shares[1]) <= WHOLE * fmax(shares[0], shares[1]);
    double depth = (double)search->depths[function];
    return 4 * !wh_function_is_anonymous(wh_stacks_function(search->stacks, function)) +
           (whole ? 2 + 1 / depth : 1 - 1 / depth);
}

/* SIZE_MAX if nothing is left to tell. Of a chain that moved as one, it gives the outermost. */
static size_t largest_mover(const move_search *search, bool noisy) {
    size_t best = SIZE_MAX;
    double most = WH_LEAST_SHARE_MOVE - 1e-6;
    for (size_t f = 0; f < search->stacks->functions.texts.count; f++)
        if (news_in(search, f) > most + 1e-9 &&
            is_noise(search->stacks, &search->all[f]) == noisy) {
            most = news_in(search, f);
            best = f;
        }
    return best;
}

static wh_status find_cause(const move_search *search, size_t mover, bool *below, size_t *cause) {
    WH_SCRATCH(scratch);
    wh_function_shares *under = NULL;
    mark_below(search, mover, below);
    WH_TRY(wh_stacks_shares(search->stacks, below, &scratch, &under));
    double way = copysign(1, move_of(&search->all[mover]));
    double least = fmax(CARRIED * news_in(search, mover), WH_LEAST_SHARE_MOVE);
    *cause = mover;
    for (size_t f = 0; f < search->stacks->functions.texts.count; f++)
        if (search->depths[f] != SIZE_MAX && way * move_of(&under[f]) >= least &&
            way * move_of(&search->all[f]) >= least && news_in(search, f) >= least &&
            is_noise(search->stacks, &search->all[f]) <=
                is_noise(search->stacks, &search->all[mover]) &&
            merit_of(search, f) > merit_of(search, *cause))
            *cause = f;
    return WH_OK;
}

wh_status wh_share_moves_find(const wh_stacks *stacks, wh_share_moves *out) {
    WH_SCRATCH(pool);
    wh_function_shares *all = NULL;
    WH_TRY(wh_stacks_shares(stacks, NULL, &pool, &all));
    move_search search = {stacks, all, all, WH_NEW(&pool, bool, stacks->nodes.count),
                          WH_NEW(&pool, size_t, stacks->functions.texts.count)};
    bool *below = WH_NEW(&pool, bool, stacks->nodes.count);
    WH_TRY(wh_pool_status(&pool));
    for (size_t i = 0; i < stacks->nodes.count; i++)
        search.unexplained[i] = true;
    *out = (wh_share_moves){.resolution = fmax(noise_at(stacks, 0.5), WH_LEAST_SHARE_MOVE)};
    while (out->count < WH_MOST_SHARE_MOVES) {
        size_t mover = largest_mover(&search, false), cause = 0;
        mover = mover == SIZE_MAX ? largest_mover(&search, true) : mover;
        if (mover == SIZE_MAX)
            break;
        WH_TRY(find_cause(&search, mover, below, &cause));
        out->items[out->count++] =
            (wh_share_move){cause, all[cause].on_stack[WH_BASE], all[cause].on_stack[WH_SUBJECT],
                            is_noise(stacks, &all[cause])};
        mark_below(&search, cause, below);
        for (size_t i = 0; i < stacks->nodes.count; i++)
            search.unexplained[i] &= !below[i];
        WH_TRY(wh_stacks_shares(stacks, search.unexplained, &pool, &search.rest));
    }
    return WH_OK;
}
