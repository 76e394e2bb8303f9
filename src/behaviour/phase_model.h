/* What is known of one entity's phases: how each shows in each channel, and when it came. */
#pragma once

#include "behaviour/recording.h"

/* So many are found in counters, and `watch` tells more apart. */
enum { WH_MOST_FOUND_PHASES = 24, WH_MOST_PHASES = 100, WH_NO_PHASE = WH_MOST_PHASES };
/* Lengths and periods come from the latest so many segments of a phase. */
enum { WH_SEGMENTS_SAMPLED = 200 };

typedef struct {
    wh_span span;
    size_t phase; /* Its index in the model. The output counts from 1. */
} wh_segment;

/* How a phase shows in one channel, in the metric's unit. NaN where it is not known. */
typedef struct {
    double level; /* The mean. */
    double rise;  /* The change from start to end, along the line that fits best. */
    double noise; /* The standard deviation about that line. */
} wh_phase_mark;

typedef struct {
    /* By channel, as first seen. They are never updated, so that the phase keeps its meaning
     * from run to run. */
    wh_phase_mark *marks;
    const char *name;
    size_t count;
    int64_t total, usual_length, period; /* The period is 0 unless it is regular. */
    size_t next;                         /* What most often follows, or WH_NO_PHASE. */
    double next_share;
} wh_phase;

/* It lasts from run to run in a store. */
typedef struct {
    wh_channels channels;
    double *middles, *scales; /* By channel: its median, and its standard deviation with a floor. */
    wh_phase *phases;
    size_t phase_count;
    wh_segment *segments; /* In order, those of earlier runs too. */
    size_t segment_count;
} wh_phase_model;

typedef struct {
    wh_phase_mark mark;
    double deviation; /* The standard deviation about the mean. */
} wh_channel_fit;

/* The least-squares line through each channel's samples in steps first..end. NaN if it has none. */
void wh_channels_fit(const wh_recording *recording, size_t first, size_t end, wh_channel_fit *fits);
/* The median length of the phase's segments, among the first `count`, that lasted over `least`. 0
 * if none did. */
int64_t wh_phase_length(const wh_phase_model *model, size_t count, size_t phase, int64_t least);

static inline int64_t wh_segment_length(const wh_segment *segment) {
    return segment->span.to - segment->span.from;
}

/* Differences count for less the farther they are from the usual, since bursts vary in size. */
static inline double wh_phase_position(const wh_phase_model *model, size_t channel, double value) {
    return asinh((value - model->middles[channel]) / model->scales[channel]);
}
