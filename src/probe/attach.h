/* Opens perf events on every thread of a process and its descendants, while they start others. */
#pragma once

#include "probe/counters.h"
#include "probe/sampler.h"

/* `proc` is the folder /proc. Returns 0, or the errno that says why there are no stacks. */
int wh_attach(int proc, pid_t root, wh_sampler *sampler, wh_hardware *hardware);
