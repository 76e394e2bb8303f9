/* Which entities still run, which are off or have ended, and which pod took over from which. */
#pragma once

#include "fleet/resources.h"

#define WH_NO_ENTITY SIZE_MAX

typedef enum {
    WH_RUNNING,
    WH_OFF,   /* A machine that reports nothing but zeros, or has stopped reporting. */
    WH_ENDED, /* A pod or container, which does not come back. */
} wh_run_state;

typedef struct {
    wh_run_state state;
    bool sampled; /* It has samples in the span. Nothing else is set unless it has. */
    wh_span ran;  /* From the first sample in which it ran to the last. Empty if it never did. */
    int64_t interval; /* The usual time between its samples. */
    /* The ended pod whose place it took, or WH_NO_ENTITY. Their histories are one. */
    size_t predecessor;
    bool replaced;   /* It is another's predecessor. */
    bool is_job;     /* It has ended, and is of a kind that is run again and again. */
    size_t workload; /* The pods of one share this number, counted from 1. For others it is 0. */
} wh_lifetime;

/* One for each of the dataset's entities, filled in by a pass with the visitor. */
wh_status wh_lifetimes_start(wh_pool *pool, const wh_dataset *dataset,
                             const wh_resources *resources, wh_lifetime **out, wh_visitor *visitor);

/* Chains the ended jobs among these entities into "lines" of jobs that did not overlap, so that
 * a line can be placed like one machine. There are as many lines as jobs ever ran at once. In
 * each line, all but the last job are marked `replaced`. */
wh_status wh_lifetimes_line_up_jobs(const size_t *entities, size_t count, wh_lifetime *lifetimes);
/* A pod or a container: its sizes are limits, not hardware. */
bool wh_entity_is_container(const wh_entity *entity);
/* It has data only while it is watched, or while pidstat finds it active, so a gap is no fault. */
bool wh_entity_is_process(const wh_entity *entity);
/* A container, or named as a Deployment's pods are. Its end is no fault. */
bool wh_entity_can_end(const wh_entity *entity);
/* Its name, less the suffixes that Kubernetes gives a pod. */
wh_slice wh_entity_workload(const wh_entity *entity);

/* The highest use in each step, of the entity and its predecessors; or NaN. A value holds until the
 * next is due, and through a gap of up to an hour. `spare` is as long as `out`. */
wh_status wh_lifetime_read(wh_cursor *cursor, const wh_resources *resources, wh_resource resource,
                           const wh_lifetime *lifetimes, wh_axis axis, float *spare, float *out);
