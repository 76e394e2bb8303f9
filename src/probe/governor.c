#include "probe/governor.h"

#include "probe/sampler.h"

#include <math.h>

/* What the server pays, in seconds: for a sample, and for a switch while sampling is on, and off.
 */
#define SAMPLE_COST 12e-6
#define SWITCH_COST 10e-6
#define ATTACHED_COST 0.7e-6
/* On a full machine it also pays for whorl's work on a sample, and the interrupts around a burst.
 */
#define CROWDED_SAMPLE_COST 100e-6
/* It is full if threads wait for this share of the time that they run, and this share of all time.
 */
#define CROWDED 0.5
#define LEAST_WAITING 0.1
/* More samples than this, each second, tell little more. */
#define ENOUGH_SAMPLES 1000
#define LEAST_DUTY 0.005
/* It aims this far below a budget, since the load moves between its turns. On a full machine the
 * server also loses some of the CPU time that whorl takes. */
#define OWN_MARGIN 0.7
#define SERVER_MARGIN 0.5
/* CPUs are sampled once the server uses this share of them, and events on its threads would take
 * this share of its budget even while off. They go on being sampled down to half of each. */
#define MAIN_TENANT 0.15
#define COSTLY_THREADS 0.2

static double switch_rate(wh_workload_cost seen) {
    return seen.switches / fmax(seen.cpu, 0.01);
}

bool wh_governor_prefers_cpus(wh_budget budget, wh_workload_cost seen, double cpus) {
    double slack = seen.by_cpu ? 0.5 : 1;
    return seen.cpu >= slack * MAIN_TENANT * cpus &&
           ATTACHED_COST * switch_rate(seen) >= slack * COSTLY_THREADS * budget.server;
}

bool wh_governor_is_crowded(wh_workload_cost seen) {
    return seen.waiting > fmax(CROWDED * seen.cpu, LEAST_WAITING);
}

double wh_governor_overhead(wh_workload_cost seen, double duty) {
    double samples = duty / WH_SAMPLE_SECONDS;
    if (seen.by_cpu)
        return samples * (wh_governor_is_crowded(seen) ? CROWDED_SAMPLE_COST : SAMPLE_COST);
    return samples * SAMPLE_COST + (ATTACHED_COST + duty * SWITCH_COST) * switch_rate(seen);
}

double wh_governor_duty(wh_budget budget, wh_workload_cost seen, double duty) {
    /* No duty lessens what it costs to be attached, so that never takes more than half. */
    double attached = wh_governor_overhead(seen, 0), aim = SERVER_MARGIN * budget.server;
    double for_server = fmax(aim - attached, aim / 2) / (wh_governor_overhead(seen, 1) - attached);
    double for_whorl =
        duty * fmin(fmax(pow(OWN_MARGIN * budget.own / fmax(seen.own_cpu, 1e-6), 2), 0.5), 2);
    double enough = ENOUGH_SAMPLES * WH_SAMPLE_SECONDS / fmax(seen.cpu, 1e-3);
    return fmax(fmin(fmin(for_server, for_whorl), fmin(enough, 1)), LEAST_DUTY);
}
