#include "watch/phase_catalog.h"

#include "watch/history.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Two phases differ if a function's share moves by LEAST_MOVE with this log-likelihood ratio. */
#define EVIDENCE 12.0
#define LEAST_MOVE 0.25
/* With fewer stacks than this, only the use of CPU tells phases apart. */
#define FEWEST_STACKS 10.0
/* A profile is scaled down to this many stacks, so that a tiny difference never looks certain. */
#define MOST_REMEMBERED 2000.0
/* The Hellinger distance within which a phase borrows another's label. */
#define NEAR_A_WORKLOAD 0.3
/* Outer frames, such as main, are on more than this share of the stacks. */
#define OUTER_SHARE 0.9

wh_live_phase *wh_phase_catalog_add(wh_phase_catalog *self, wh_thread_role role) {
    wh_live_phase *phase = self->count < WH_MOST_LIVE_PHASES ? calloc(1, sizeof *phase) : NULL;
    if (!phase)
        return NULL;
    self->phases[self->count++] = phase;
    phase->id = self->count;
    phase->role = role;
    return phase;
}

/* Below 1 for the same phase, and less for a closer one. The values 3 and 4 only rank mismatches,
 * for when the catalog is full. */
static double unlikeness(const wh_live_phase *phase, const wh_stack_profile *seen, double cpu,
                         size_t functions) {
    bool idle = cpu < WH_IDLE_SHARE;
    if (idle || phase->idle)
        return idle == phase->idle ? 0 : 4;
    if (seen->total < FEWEST_STACKS || phase->profile.total < FEWEST_STACKS)
        return (seen->total < FEWEST_STACKS) != (phase->profile.total < FEWEST_STACKS)
                   ? 3
                   : fmin(fabs(log(cpu / phase->cpu)) / log(3), 3);
    /* The frames that all workloads share blur the distance, so the one that differs most counts
     * too. */
    double evidence =
        wh_stack_profiles_evidence(seen, &phase->profile, functions, LEAST_MOVE) / EVIDENCE;
    return (wh_stack_profiles_distance(seen, &phase->profile, functions) + fmin(evidence, 1)) / 2 +
           (evidence > 1);
}

wh_live_phase *wh_phase_catalog_recognise(wh_phase_catalog *self, wh_thread_role role,
                                          const wh_stack_profile *seen, double cpu,
                                          const char *workload) {
    size_t functions = wh_functions_count(&self->functions);
    wh_live_phase *best = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < self->count; i++) {
        const char *label = self->phases[i]->workload;
        bool other = *label && *workload && strcmp(label, workload) != 0;
        double own = self->phases[i]->role == role && !other
                         ? unlikeness(self->phases[i], seen, cpu, functions)
                         : INFINITY;
        best = own < least ? self->phases[i] : best;
        least = fmin(own, least);
    }
    wh_live_phase *added = least >= 1 ? wh_phase_catalog_add(self, role) : NULL;
    if (added) {
        best = added;
        best->idle = cpu < WH_IDLE_SHARE;
        best->cpu = cpu;
    }
    if (!best || (!added && least >= 1))
        return best;
    if (*workload && !best->idle)
        snprintf(best->workload, sizeof best->workload, "%s", workload);
    double kept = fmin(MOST_REMEMBERED / (best->profile.total + seen->total), 1);
    best->profile.total = kept * (best->profile.total + seen->total);
    for (size_t f = 0; f < functions; f++)
        best->profile.counts[f] = (float)kept * (best->profile.counts[f] + seen->counts[f]);
    return best;
}

wh_status wh_phase_catalog_credit(wh_phase_catalog *self, wh_visit visit) {
    wh_live_phase *phase = self->phases[visit.phase - 1];
    wh_visit *visits = self->timeline.items;
    size_t last = self->timeline.count - 1;
    phase->seconds += (double)(visit.to - visit.from) / (double)WH_INSTANTS_A_SECOND;
    phase->cpu_seconds += visit.cpu_seconds;
    if (phase->role != WH_SERVING)
        return WH_OK;
    if (self->timeline.count && visits[last].phase == visit.phase &&
        visits[last].to == visit.from) {
        visits[last].to = visit.to;
        visits[last].cpu_seconds += visit.cpu_seconds;
        return WH_OK;
    }
    if (self->timeline.count == WH_MOST_VISITS)
        memmove(visits, visits + 1, --self->timeline.count * sizeof visit);
    return WH_PUSH(&self->timeline, visit);
}

const char *wh_phase_catalog_workload(const wh_phase_catalog *self, const wh_live_phase *phase) {
    const wh_live_phase *best = NULL;
    double least = NEAR_A_WORKLOAD;
    size_t functions = wh_functions_count(&self->functions);
    if (*phase->workload)
        return phase->workload;
    for (size_t i = 0; i < self->count && !phase->idle; i++) {
        const wh_live_phase *other = self->phases[i];
        if (!*other->workload || other->role != phase->role ||
            !wh_stack_profile_covers(&phase->profile, &other->profile, functions))
            continue;
        double distance = wh_stack_profiles_distance(&phase->profile, &other->profile, functions);
        best = distance < least ? other : best;
        least = fmin(distance, least);
    }
    return best ? best->workload : NULL;
}

/* The function's greatest share in the other busy phases of the same threads. */
static double share_elsewhere(const wh_phase_catalog *self, const wh_live_phase *phase,
                              size_t function) {
    double most = 0;
    for (size_t i = 0; i < self->count; i++)
        if (self->phases[i] != phase && self->phases[i]->role == phase->role &&
            !self->phases[i]->idle)
            most = fmax(most, wh_stack_share(&self->phases[i]->profile, function));
    return most;
}

/* Whether another phase has the same outer frames. Only then can they be told from its own work. */
static bool has_sibling(const wh_phase_catalog *self, const wh_live_phase *phase) {
    for (size_t f = 0; f < wh_functions_count(&self->functions); f++)
        if (wh_stack_share(&phase->profile, f) > OUTER_SHARE &&
            share_elsewhere(self, phase, f) > OUTER_SHARE)
            return true;
    return false;
}

/* How well a function would name the phase. It scores low if it is as common in other phases, may
 * be an outer frame, or has no symbol. */
static double distinction(const wh_phase_catalog *self, const wh_live_phase *phase, size_t function,
                          bool compared) {
    double share = wh_stack_share(&phase->profile, function);
    if (share <= 0)
        return 0;
    double elsewhere = share_elsewhere(self, phase, function);
    double own = fmax(1 - elsewhere / share, 0.15);
    return share * (1.02 - (compared ? fmin(share, elsewhere) : share)) * own * own *
           (wh_function_has_name(&self->functions, function) ? 1 : 0.05);
}

void wh_phase_catalog_put_name(wh_buffer *out, const wh_phase_catalog *self,
                               const wh_live_phase *phase) {
    size_t marks[WH_MARKS] = {0};
    double sizes[WH_MARKS] = {0};
    bool compared = has_sibling(self, phase);
    for (size_t f = 0; f < wh_functions_count(&self->functions) && !phase->idle; f++) {
        double size = distinction(self, phase, f, compared);
        size_t place = WH_MARKS;
        for (; place > 0 && size > sizes[place - 1]; place--)
            if (place < WH_MARKS) {
                marks[place] = marks[place - 1];
                sizes[place] = sizes[place - 1];
            }
        if (place < WH_MARKS) {
            marks[place] = f;
            sizes[place] = size;
        }
    }
    if (sizes[0] == 0 && phase->idle)
        wh_buffer_put(out, "idle");
    else if (sizes[0] == 0)
        wh_buffer_format(out, "busy at %.0f%% of a core", 100 * phase->cpu);
    for (size_t i = 0; i < WH_MARKS && sizes[i] > 0; i++) {
        wh_buffer_put(out, i ? ", " : "");
        wh_function_put_name(out, &self->functions, marks[i]);
    }
}

void wh_phase_catalog_free(wh_phase_catalog *self) {
    for (size_t i = 0; i < self->count; i++) {
        wh_list_free(&self->phases[i]->tree);
        free(self->phases[i]);
    }
    wh_list_free(&self->timeline);
    wh_names_free(&self->frame_names.names);
    wh_functions_free(&self->functions);
}
