/* The phases that a watched process has shown, each known by its stacks. */
#pragma once

#include "watch/call_tree.h"
#include "watch/stack_profile.h"

enum {
    /* A phase keeps WH_NORM_STEPS healthy readings of CPU, memory, disk and CPU wait. Its name
     * lists WH_MARKS functions. */
    WH_MOST_LIVE_PHASES = 100,
    WH_NORM_CHANNELS = 4,
    WH_NORM_STEPS = 240,
    WH_MARKS = 2,
    WH_LONGEST_LABEL = 64,
    WH_MOST_VISITS = 10000
};

typedef struct {
    size_t id; /* From 1. */
    wh_thread_role role;
    bool idle;
    double cpu;                      /* The share of a core that it first showed. */
    size_t count;                    /* How many times it has begun. */
    char workload[WH_LONGEST_LABEL]; /* The user's label, or empty. */
    wh_stack_profile profile;        /* What it is recognised by. */
    wh_call_tree tree;               /* All that it has run, */
    double seconds, cpu_seconds;     /* in this time. */
    wh_instant left;                 /* When it last ended, in this run. */
    bool restless;                   /* A change that was told in it has come to nothing. */
    bool fickle[WH_MOST_FUNCTIONS];  /* What ran during the alarms that did, told or not. */
    float normal[WH_NORM_STEPS]
                [WH_NORM_CHANNELS]; /* Its first readings: its past, for anomalies. */
    size_t normal_count;
} wh_live_phase;

/* A stretch of time that the serving threads spent in one phase. */
typedef struct {
    wh_instant from, to;
    size_t phase;
    double cpu_seconds;
} wh_visit;

/* A zeroed one is empty. */
typedef struct {
    wh_functions functions;
    wh_live_phase *phases[WH_MOST_LIVE_PHASES];
    size_t count;
    wh_frame_names frame_names;
    WH_LIST(wh_visit) timeline; /* The last WH_MOST_VISITS. */
} wh_phase_catalog;

/* NULL if there is no room, or no memory. */
wh_live_phase *wh_phase_catalog_add(wh_phase_catalog *self, wh_thread_role role);
/* The phase that matches these stacks, which is added if it is new. A full catalog gives the
 * nearest. A busy phase gets the label `workload`, unless that is empty. A phase with a different
 * label never matches. */
wh_live_phase *wh_phase_catalog_recognise(wh_phase_catalog *self, wh_thread_role role,
                                          const wh_stack_profile *seen, double cpu,
                                          const char *workload);
/* Counts the visit towards its phase. One that starts where the last ended, in the same phase,
 * lengthens that one. */
wh_status wh_phase_catalog_credit(wh_phase_catalog *self, wh_visit visit);
/* Its own label, or that of a labelled phase that is plainly the nearest; else NULL. */
const char *wh_phase_catalog_workload(const wh_phase_catalog *self, const wh_live_phase *phase);
/* The functions that best set it apart from the other phases, or "idle". */
void wh_phase_catalog_put_name(wh_buffer *out, const wh_phase_catalog *self,
                               const wh_live_phase *phase);
void wh_phase_catalog_free(wh_phase_catalog *self);
