/* Tails of the distributions that tests are judged by. */
#pragma once

/* The chance that Student's t lies further from 0 than `t`, on either side. */
double wh_student_tails(double t, double freedom);
/* The chance that Fisher's F is above `f`. */
double wh_fisher_tail(double f, double first_freedom, double second_freedom);
/* The F above which `tail` of the chance lies. */
double wh_fisher_critical(double tail, double first_freedom, double second_freedom);
/* The log of the gamma function. Unlike lgamma, it touches no global. */
double wh_log_gamma(double x);
