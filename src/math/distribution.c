#include "math/distribution.h"

#include <math.h>

double wh_log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}

static double away_from_zero(double x) {
    return fabs(x) < 1e-300 ? 1e-300 : x;
}

/* The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22). */
static double incomplete_beta(double x, double a, double b) {
    if (x <= 0 || x >= 1)
        return x >= 1;
    if (x > (a + 1) / (a + b + 2) + 1e-12)
        return 1 - incomplete_beta(1 - x, b, a);
    double fraction = 1, above = 1, below = 0;
    for (int term = 1; term < 2000; term++) {
        double m = floor(term / 2.0);
        double d = term % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                            : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        below = 1 / away_from_zero(1 + d * below);
        above = away_from_zero(1 + d / above);
        fraction *= above * below;
        if (fabs(above * below - 1) < 1e-14)
            break;
    }
    double log_beta = wh_log_gamma(a) + wh_log_gamma(b) - wh_log_gamma(a + b);
    return exp(a * log(x) + b * log1p(-x) - log_beta) / (a * fraction);
}

double wh_fisher_tail(double f, double first_freedom, double second_freedom) {
    return incomplete_beta(second_freedom / (second_freedom + first_freedom * f),
                           second_freedom / 2, first_freedom / 2);
}

double wh_student_tails(double t, double freedom) {
    return wh_fisher_tail(t * t, 1, freedom);
}

double wh_fisher_critical(double tail, double first_freedom, double second_freedom) {
    double low = 1e-9, high = 1e15;
    for (int round = 0; round < 50; round++) {
        double middle = sqrt(low * high);
        *(wh_fisher_tail(middle, first_freedom, second_freedom) > tail ? &low : &high) = middle;
    }
    return high;
}
