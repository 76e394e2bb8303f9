#include "watch/stack_profile.h"

#include <math.h>

#define MAIN_SHARE 0.05
/* A move is told if it is this large, with this log-likelihood ratio. */
#define LEAST_TOLD_MOVE 0.02
#define TOLD_EVIDENCE 6.0

void wh_stack_profile_add(wh_stack_profile *self, const wh_stack *stack, float weight) {
    self->total += weight;
    for (size_t i = 0; i < stack->depth; i++)
        self->counts[stack->functions[i]] += weight;
}

static double likelihood(double count, double total) {
    double share = count / total;
    return share > 1e-6 && share < 1 - 1e-6
               ? total * (share * log(share) + (1 - share) * log(1 - share))
               : 0;
}

double wh_share_evidence(double count, double total, double other_count, double other_total) {
    return likelihood(count, total) + likelihood(other_count, other_total) -
           likelihood(count + other_count, total + other_total);
}

double wh_stack_profiles_evidence(const wh_stack_profile *a, const wh_stack_profile *b,
                                  size_t functions, double least) {
    double most = 0;
    for (size_t f = 0; f < functions; f++) {
        double one = wh_stack_share(a, f), other = wh_stack_share(b, f);
        /* The machine's other work moves shares, but it never takes a function away. */
        if (fabs(one - other) >= least || fmin(one, other) < 0.1 * fmax(one, other))
            most = fmax(most, wh_share_evidence(a->counts[f], a->total, b->counts[f], b->total));
    }
    return most;
}

size_t wh_stack_profiles_moves(const wh_stack_profile *before, const wh_stack_profile *after,
                               const wh_functions *functions, wh_function_move moves[2]) {
    size_t count = 0;
    for (int way = 1; way >= -1 && before->total > 0 && after->total > 0; way -= 2) {
        double most = 0;
        for (size_t f = 0; f < wh_functions_count(functions); f++) {
            wh_function_move move = {f, wh_stack_share(before, f), wh_stack_share(after, f)};
            double evidence = way * (move.after - move.before) >= LEAST_TOLD_MOVE
                                  ? wh_share_evidence(before->counts[f], before->total,
                                                      after->counts[f], after->total)
                                  : 0;
            /* An address says little to a reader. */
            double merit = evidence < TOLD_EVIDENCE             ? 0
                           : wh_function_has_name(functions, f) ? evidence
                                                                : evidence / 4;
            moves[count] = merit > most ? move : moves[count];
            most = fmax(merit, most);
        }
        count += most > 0;
    }
    return count;
}

double wh_stack_profiles_distance(const wh_stack_profile *a, const wh_stack_profile *b,
                                  size_t functions) {
    double shared = 0, first = 0, second = 0;
    for (size_t f = 0; f < functions; f++) {
        shared += sqrt(fmax((double)a->counts[f] * b->counts[f], 0));
        first += a->counts[f];
        second += b->counts[f];
    }
    return first > 0 && second > 0 ? sqrt(fmax(1 - shared / sqrt(first * second), 0)) : 1;
}

bool wh_stack_profile_covers(const wh_stack_profile *self, const wh_stack_profile *other,
                             size_t functions) {
    for (size_t f = 0; f < functions; f++)
        if (wh_stack_share(other, f) >= MAIN_SHARE &&
            wh_stack_share(self, f) < 0.05 * wh_stack_share(other, f) &&
            wh_share_evidence(self->counts[f], self->total, other->counts[f], other->total) > 8)
            return false;
    return true;
}
