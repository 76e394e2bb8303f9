/* How often each function is on the stack. */
#pragma once

#include "probe/snapshot.h"

typedef struct {
    double total;
    float counts[WH_MOST_FUNCTIONS];
} wh_stack_profile;

void wh_stack_profile_add(wh_stack_profile *self, const wh_stack *stack, float weight);

static inline double wh_stack_share(const wh_stack_profile *self, size_t function) {
    return self->total > 0 ? self->counts[function] / self->total : 0;
}

/* The log of the likelihood ratio for two binomial shares being different. */
double wh_share_evidence(double count, double total, double other_count, double other_total);
/* The most evidence that any function gives, of those whose shares differ by `least` or more. */
double wh_stack_profiles_evidence(const wh_stack_profile *a, const wh_stack_profile *b,
                                  size_t functions, double least);

typedef struct {
    size_t function;
    double before, after; /* Its share of the stacks. */
} wh_function_move;

/* The function that grew most surely, and the one that shrank so. Returns how many there are. */
size_t wh_stack_profiles_moves(const wh_stack_profile *before, const wh_stack_profile *after,
                               const wh_functions *functions, wh_function_move moves[2]);
/* Hellinger's distance, from 0 to 1. */
double wh_stack_profiles_distance(const wh_stack_profile *a, const wh_stack_profile *b,
                                  size_t functions);
/* Whether `self` still does all the main things that `other` does. */
bool wh_stack_profile_covers(const wh_stack_profile *self, const wh_stack_profile *other,
                             size_t functions);
