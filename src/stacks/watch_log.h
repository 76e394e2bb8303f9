/* What `watch` has recorded of one process: its phases, when each came, and their call trees. */
#pragma once

#include "base/calendar.h"

enum { WH_MOST_LOGGED_PHASES = 100 };

typedef struct {
    uint32_t parent; /* An earlier node. */
    uint32_t function;
    double samples; /* The stacks that end here. */
} wh_logged_node;

typedef struct {
    size_t id; /* From 1. */
    const char *role, *name;
    const char *workload; /* NULL if it has no label. */
    bool idle, serving;
    size_t count;
    double seconds, cpu_seconds, samples;
    wh_logged_node *nodes; /* The first stands above the outermost functions. */
    size_t node_count;
} wh_logged_phase;

typedef struct {
    wh_span span;
    size_t id;
    double cores;
} wh_logged_segment;

typedef struct {
    const char *name;
    const char **functions;
    size_t function_count;
    wh_logged_phase *phases;
    size_t phase_count;
    wh_logged_segment *segments; /* Of the serving threads, in order, with gaps between runs. */
    size_t segment_count;
} wh_watch_log;

/* NULL if there is none. */
static inline const wh_logged_phase *wh_watch_log_phase(const wh_watch_log *log, size_t id) {
    for (size_t i = 0; i < log->phase_count; i++)
        if (log->phases[i].id == id)
            return &log->phases[i];
    return NULL;
}

/* Some phases of one log, taken together. */
typedef struct {
    const wh_watch_log *log;
    const wh_logged_phase *items[WH_MOST_LOGGED_PHASES];
    size_t count;
} wh_phase_set;
