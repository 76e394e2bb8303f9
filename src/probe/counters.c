#include "probe/counters.h"

#include "probe/sampler.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <unistd.h>

#define CACHE(level, operation, result)                                                            \
    PERF_TYPE_HW_CACHE, (PERF_COUNT_HW_CACHE_##level | PERF_COUNT_HW_CACHE_OP_##operation << 8 |   \
                         PERF_COUNT_HW_CACHE_RESULT_##result << 16)

/* Linux has no event for level 2 as such: what misses it is what reaches the last level. */
static const struct {
    const char *name, *unit;
    uint32_t type;
    uint64_t config;
} table[WH_COUNTS] = {
    {"load instructions", "1/s", CACHE(L1D, READ, ACCESS)},
    {"store instructions", "1/s", CACHE(L1D, WRITE, ACCESS)},
    {"branch instructions", "1/s", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"instructions", "1/s", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"L1 misses", "1/s", CACHE(L1D, READ, MISS)},
    {"L2 misses", "1/s", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"LLC misses", "1/s", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"dTLB misses", "1/s", CACHE(DTLB, READ, MISS)},
    {"iTLB misses", "1/s", CACHE(ITLB, READ, MISS)},
    {"major faults", "1/s"},
    {"minor faults", "1/s"},
    {"CPU usage", "cores"},
    {"memory usage", "B"},
    {"page cache", "B"},
    {"disk operations", "1/s"},
    {"CPU wait", "%"},
    {"context switches", "1/s"},
};

const char *wh_count_name(wh_count count) {
    return table[count].name;
}

const char *wh_count_unit(wh_count count) {
    return table[count].unit;
}

void wh_hardware_add(wh_hardware *self, pid_t thread) {
    for (wh_count kind = 0; kind < WH_HARDWARE_COUNTERS; kind++) {
        struct perf_event_attr attributes = {.type = table[kind].type,
                                             .config = table[kind].config,
                                             .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING};
        if (self->lacking[kind] || WH_RESERVE(&self->events, self->events.count + 1) != WH_OK)
            continue;
        int event = wh_perf_open(&attributes, thread, -1, &self->user_only);
        if (event >= 0)
            self->events.items[self->events.count++] = (wh_hardware_event){kind, event};
        self->lacking[kind] = event < 0 && errno != ESRCH;
    }
}

void wh_hardware_read(wh_hardware *self, double rates[WH_HARDWARE_COUNTERS]) {
    double counts[WH_HARDWARE_COUNTERS] = {0}, seconds[WH_HARDWARE_COUNTERS] = {0};
    for (size_t i = 0; i < self->events.count; i++) {
        wh_hardware_event *own = &self->events.items[i];
        uint64_t values[2];
        if (read(own->event, values, sizeof values) != sizeof values)
            continue;
        counts[own->kind] += (double)(values[0] - own->count);
        seconds[own->kind] += (double)(values[1] - own->running) / 1e9;
        own->count = values[0];
        own->running = values[1];
    }
    for (wh_count kind = 0; kind < WH_HARDWARE_COUNTERS; kind++)
        rates[kind] =
            seconds[kind] > 0 && !self->lacking[kind] ? counts[kind] / seconds[kind] : NAN;
}

void wh_hardware_free(wh_hardware *self) {
    for (size_t i = 0; i < self->events.count; i++)
        close(self->events.items[i].event);
    wh_list_free(&self->events);
}
