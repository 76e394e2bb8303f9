/* On a full machine, an ordinary thread that wakes every tick makes Linux move the server's threads
 * between CPUs, which costs the server far more than that thread's own work. A real-time thread is
 * left out of that balancing. */
#pragma once

#include <stdbool.h>

/* Puts the main thread at the lowest real-time priority, or back. It does nothing without the
 * right, or if the user chose a policy or made whorl nice. Work that goes on for more than a few
 * milliseconds without a sleep puts it back too. */
void wh_priority_set(bool real_time);
