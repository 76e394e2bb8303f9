/* Chooses the duty: the share of the time for which stacks are sampled, so that the budgets hold.
 * "The server" is the watched process. */
#pragma once

#include <stdbool.h>

typedef struct {
    double server; /* The share of its CPU time that the server may lose. */
    double own;    /* The share of a core that whorl may take. */
} wh_budget;

/* Rates per second, over the last reading. */
typedef struct {
    double cpu, switches; /* The server's. */
    double samples, own_cpu;
    double waiting; /* The serving threads', for a CPU. */
    bool by_cpu;    /* The events are on the CPUs, and not on its threads. */
} wh_workload_cost;

/* Whether the server's threads queue for a CPU: the machine is full. */
bool wh_governor_is_crowded(wh_workload_cost seen);
/* An estimate, from costs that were measured in a virtual machine. Bare metal pays less. */
double wh_governor_overhead(wh_workload_cost seen, double duty);
/* Events on a thread tax each of its switches. Events on the CPUs do not, but they tax every other
 * process too. */
bool wh_governor_prefers_cpus(wh_budget budget, wh_workload_cost seen, double cpus);
double wh_governor_duty(wh_budget budget, wh_workload_cost seen, double duty);
