/* What a vCenter counts, and at which intervals it keeps that. */
#pragma once

#include "collect/vsphere_link.h"

typedef struct {
    const char *name, *unit;
    wh_metric_type type;
    double divisor;
} wh_vsphere_counter;

typedef struct {
    int64_t step, kept_for;
} wh_vsphere_interval;

#define WH_VSPHERE_REAL_TIME ((wh_vsphere_interval){20 * WH_SECOND, WH_HOUR})

typedef struct {
    wh_names keys; /* The server's numbers, in step with `wanted`. */
    WH_LIST(wh_vsphere_counter) wanted;
    WH_LIST(wh_vsphere_interval) intervals; /* The finest first. There is at least one. */
} wh_vsphere_counters;

/* Keeps the counters that the options' globs name, and the intervals from their step up. */
wh_status wh_vsphere_counters_read(wh_run *run, wh_vsphere_link *link,
                                   const wh_collect_options *options, wh_vsphere_counters *out);
void wh_vsphere_counters_free(wh_vsphere_counters *counters);
