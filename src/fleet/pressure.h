/* Signs that an entity wanted more CPU or memory than it got, which its usage alone hides. */
#pragma once

#include "fleet/lifetime.h"

typedef enum {
    WH_NO_PRESSURE,
    WH_THROTTLED,
    WH_STALLED,
    WH_SWAPPING,
    WH_CONTENDED, /* The host was short, not the entity's own size. */
    WH_KILLED,
    WH_PRESSURE_KINDS,
} wh_pressure_kind;

typedef struct {
    wh_pressure_kind kind;
    wh_resource resource;
    double threshold; /* Values above it count, as the metric gives them. */
    bool per_core;
} wh_pressure_metric;

typedef struct {
    /* For kills, their number; for the others, the time under such pressure. */
    double amounts[WH_PRESSURE_KINDS];
} wh_pressure;

/* One for each of the dataset's metrics. NULL without memory. */
wh_pressure_metric *wh_pressure_metrics(wh_pool *pool, const wh_dataset *dataset);
/* Of the cursor's entity and its predecessors, from `since` on. */
wh_status wh_pressure_read(wh_cursor *cursor, const wh_pressure_metric *metrics,
                           const wh_lifetime *lifetimes, wh_resource resource, double cores,
                           wh_time since, wh_pressure *out);
