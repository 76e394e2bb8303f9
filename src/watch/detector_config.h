/* The constants of the two live detectors. docs/reference/watch.md describes the methods.
 *
 * A tick is one snapshot of the process. A reading is its counters over half a second. */
#pragma once

#include "watch/phase_catalog.h"

static const struct {
    struct {
        size_t fewest_tested, always_tested, most_tested, fewest_sightings;
        double fewest_known, evidence, least_move, least_share, vanishing;
    } stacks;
    struct {
        size_t fewest_ticks, shortest_window, longest_window, idle_ticks;
        double factor, deviations, waking_seconds, idle_decay;
    } cpu;
    struct {
        wh_instant before, after;
        double least_move, evidence, vanishing, move_weight, most_stack_odds;
        double most_tick_odds, tick_weight;
        double busy_tick, stray_ticks;
    } dating;
    struct {
        wh_instant after, mixed_after, short_visit, soon_back, filing;
        double enough_stacks;
        size_t returns;
    } settling;
} wh_change_config = {
    /* The last 4, 8, 16 and so on up to 512 stacks are tested against the rest of the stretch. */
    .stacks.fewest_tested = 4,
    .stacks.most_tested = 512,
    /* More than this many are tested only one time in four. */
    .stacks.always_tested = 64,
    /* A function that has grown must show in this many ticks. */
    .stacks.fewest_sightings = 3,
    /* The rest of the stretch must hold this many stacks. */
    .stacks.fewest_known = 40,
    /* The log-likelihood ratio that raises an alarm. */
    .stacks.evidence = 16,
    /* A function's share of the stacks must move by this much, unless it comes or goes. */
    .stacks.least_move = 0.2,
    /* A function with a smaller share than this is not missed when it goes. */
    .stacks.least_share = 0.02,
    /* It comes or goes if its lesser share is under this part of its greater. */
    .stacks.vanishing = 0.1,

    /* CPU use is tested once the stretch has this many ticks, */
    .cpu.fewest_ticks = 20,
    /* over windows that double from this many ticks to that many. */
    .cpu.shortest_window = 16,
    .cpu.longest_window = 128,
    /* It must change by this factor, and by this many standard errors. */
    .cpu.factor = 3,
    .cpu.deviations = 6,
    /* A server falls idle when it has been so for this many ticks. */
    .cpu.idle_ticks = 32,
    /* An idle server wakes when two ticks use this much CPU time. Its timers take less. */
    .cpu.waking_seconds = 7e-4,
    /* The busiest idle tick so far fades by this factor at each tick. */
    .cpu.idle_decay = 0.9995,

    /* A change is dated this long after its alarm, against so long before it. */
    .dating.after = WH_INSTANTS_A_SECOND * 3 / 10,
    .dating.before = 2 * WH_INSTANTS_A_SECOND,
    /* A function helps to date it if its share moved by this much, with this much evidence. */
    .dating.least_move = 0.03,
    .dating.evidence = 4,
    /* Other work on the machine moves shares too. So unless a function's lesser share is under this
     * part of its greater, it counts for only this much. */
    .dating.vanishing = 0.2,
    .dating.move_weight = 0.3,
    /* Functions on one stack are far from independent, so its log odds are at most this. */
    .dating.most_stack_odds = 12,
    /* Nor are ticks in a row, whose log odds are limited and then scaled. */
    .dating.most_tick_odds = 4,
    .dating.tick_weight = 0.5,
    /* Beside idleness, a tick is busy if it uses this part of the busy side's CPU. This share of an
     * idle server's ticks do. */
    .dating.busy_tick = 0.1,
    .dating.stray_ticks = 0.02,

    /* A stretch is looked up when it is this old, or sooner if it has this many stacks. */
    .settling.after = WH_INSTANTS_A_SECOND,
    .settling.enough_stacks = 600,
    /* If none has got so far in this time, they are one mixed phase. Leaving that takes a stretch
     * as long. */
    .settling.mixed_after = 3 * WH_INSTANTS_A_SECOND,
    /* So are phases, once this many short visits in a row have led back to one just left. */
    .settling.returns = 3,
    .settling.short_visit = 2 * WH_INSTANTS_A_SECOND,
    .settling.soon_back = 5 * WH_INSTANTS_A_SECOND,
    /* Stacks go to their phase's call tree when they are this old, and so past any back-dating. */
    .settling.filing = 2 * WH_INSTANTS_A_SECOND,
};

static const struct {
    size_t fewest_normal, odd_readings, calm_readings, stuck_readings, warming_readings;
    double slight_shares[WH_NORM_CHANNELS], slight_amounts[WH_NORM_CHANNELS];
    double fall, stalled_disk;
} wh_fault_config = {
    /* A phase is judged once it has this many healthy readings. */
    .fewest_normal = 12,
    /* A fault is told after this many odd readings in a row, and ends after this many calm ones. */
    .odd_readings = 2,
    .calm_readings = 4,
    /* A process hangs if it is stuck for this many readings. */
    .stuck_readings = 5,
    /* Memory that grows in the first readings is no leak. */
    .warming_readings = 20,
    /* CPU, memory, disk and the wait for a CPU may move by these shares, or these amounts, in a
     * healthy phase. */
    .slight_shares = {0.25, 0.6, 0.25, 0.5},
    .slight_amounts = {0.005, 32 << 20, 20, 15},
    /* CPU or disk use under this share of the usual is a fault. */
    .fall = 0.25,
    /* A process that looks idle, but still does this share of its usual disk work, has stalled. */
    .stalled_disk = 0.002,
};
