#include "incidents/symptoms.h"

#include "fleet/lifetime.h"
#include "incidents/incident_config.h"
#include "incidents/pod_symptoms.h"
#include "incidents/silences.h"

/* Finer samples are averaged, so that a hold is about this many steps. */
enum { STEPS_IN_A_HOLD = 6, FEWEST_STEPS = 12 };

typedef struct {
    const wh_symptom_options *options;
    wh_timing timing;
    wh_resources resources;
    wh_channels channels;
    wh_symptom_list *found; /* These four are by entity. */
    wh_attendance *attendances;
    bool *judged;
    wh_time *last_ran;
    size_t count;
} search;

/* One entity, and the pods that it took over from. */
typedef struct {
    const search *all;
    wh_cursor *cursor;
    size_t number;
    const wh_entity *line[WH_MOST_PREDECESSORS + 1];
    size_t line_length;
    wh_scan scan;
    uint8_t *states; /* A wh_step_state for each step. */
} patient;

static void free_search(search *all) {
    for (size_t e = 0; e < all->count; e++) {
        wh_list_free(&all->found[e]);
        wh_list_free(&all->attendances[e].gaps);
    }
}

static bool is_stock(wh_role role) {
    return role == WH_CPU || role == WH_MEMORY;
}

static double amount_in_base_units(const wh_metric *metric) {
    bool disk = metric->role >= WH_DISK_READ && metric->role <= WH_DISK;
    switch (metric->measure.dimension) {
    case WH_RATIO:
        return wh_role_is_resource(metric->role) || !metric->role
                   ? wh_incident_config.margin.of_size
                   : wh_incident_config.margin.share;
    case WH_CORES:
        return wh_incident_config.margin.cores;
    case WH_HERTZ:
        return wh_incident_config.margin.hertz;
    case WH_BYTES:
        return wh_incident_config.margin.bytes;
    case WH_BYTES_PER_SECOND:
        return disk ? wh_incident_config.margin.disk : wh_incident_config.margin.network;
    case WH_SECONDS:
        return wh_incident_config.margin.seconds;
    default:
        return metric->role >= WH_REQUESTS ? wh_incident_config.margin.events : 0;
    }
}

double wh_amount_that_matters(const wh_metric *metric, double size, int64_t window) {
    if (size > 0)
        return fmax(wh_incident_config.margin.of_size * size,
                    metric->measure.dimension == WH_BYTES
                        ? wh_incident_config.margin.least_memory / metric->measure.factor
                        : 0);
    double share = metric->measure.dimension != WH_BYTES_PER_SECOND ? 1
                   : window >= WH_DAY ? wh_incident_config.margin.day_flow
                   : window >= wh_incident_config.time.long_hold
                       ? wh_incident_config.margin.long_flow
                       : 1;
    return share * amount_in_base_units(metric) / metric->measure.factor;
}

/* The entity's one metric for a resource, or WH_NO_METRIC if each with that role is to be judged.
 */
static size_t main_metric(const search *all, const wh_entity *entity, wh_role role) {
    static const wh_meaning meanings[] = {
        [WH_DISK_READ] = WH_BYTES_READ,  [WH_DISK_WRITE] = WH_BYTES_WRITTEN,
        [WH_DISK] = WH_DISK_BYTES,       [WH_NETWORK_IN] = WH_BYTES_IN,
        [WH_NETWORK_OUT] = WH_BYTES_OUT, [WH_NETWORK] = WH_NETWORK_BYTES};
    if (!wh_role_is_resource(role))
        return WH_NO_METRIC;
    wh_resource resource = role == WH_CPU ? WH_RESOURCE_CPU : WH_RESOURCE_MEMORY;
    return wh_entity_metric(entity, is_stock(role)
                                        ? wh_resource_use(&all->resources, entity, resource)
                                        : meanings[role]);
}

/* An exporter has hundreds of metrics with no role, and one of them is always at a record. */
static bool is_followed(const patient *self, size_t number) {
    const wh_metric *metric = &self->cursor->dataset->metrics[number];
    size_t count = 0, main = main_metric(self->all, *self->line, metric->role);
    wh_entity_series(*self->line, number, &count);
    /* Throttled periods have a rule of their own. */
    if (metric->known && wh_text_ends_with(metric->name, "_periods_total"))
        return false;
    return count && (main == WH_NO_METRIC || main == number) &&
           (metric->role || !metric->known || metric->asked ||
            number == wh_entity_metric(*self->line, WH_FULLEST_FILESYSTEM));
}

/* Into the scan's values. Steps in which it was off are gaps. */
static wh_status read_line(patient *self, size_t metric) {
    wh_scan *scan = &self->scan;
    for (size_t i = 0; i < self->line_length; i++) {
        WH_TRY(wh_cursor_read_metric(self->cursor, self->line[i], metric));
        wh_axis_fill(scan->axis, &self->cursor->samples, 1, i ? scan->levels : scan->values);
        for (size_t k = 0; i && k < scan->axis.count; k++)
            scan->values[k] = isnan(scan->values[k]) ? scan->levels[k] : scan->values[k];
    }
    for (size_t k = 0; k < scan->axis.count; k++) {
        scan->values[k] = self->states[k] == WH_STEP_OFF ? NAN : scan->values[k];
        self->states[k] = isnan(scan->values[k]) ? self->states[k] : WH_STEP_RAN;
    }
    return WH_OK;
}

/* A hypervisor goes on reporting a machine that is off, with no CPU and no memory in use. */
static wh_status mark_off(patient *self, float *cpu) {
    size_t metrics[] = {main_metric(self->all, *self->line, WH_CPU),
                        main_metric(self->all, *self->line, WH_MEMORY)};
    if (metrics[0] == WH_NO_METRIC || metrics[1] == WH_NO_METRIC)
        return WH_OK;
    WH_TRY(read_line(self, metrics[0]));
    memcpy(cpu, self->scan.values, self->scan.axis.count * sizeof *cpu);
    WH_TRY(read_line(self, metrics[1]));
    for (size_t k = 0; k < self->scan.axis.count; k++)
        if (cpu[k] == 0 && self->scan.values[k] == 0)
            self->states[k] = WH_STEP_OFF;
    return WH_OK;
}

/* In the metric's unit, or 0. */
static wh_status read_size(const patient *self, size_t number, double *size) {
    const wh_metric *metric = &self->cursor->dataset->metrics[number];
    wh_resource resource = metric->role == WH_CPU ? WH_RESOURCE_CPU : WH_RESOURCE_MEMORY;
    bool filesystem = number == wh_entity_metric(*self->line, WH_FULLEST_FILESYSTEM);
    *size = 0;
    if (!filesystem &&
        (!is_stock(metric->role) || number != main_metric(self->all, *self->line, metric->role)))
        return WH_OK;
    if (metric->measure.dimension == WH_RATIO) {
        *size = 1 / metric->measure.factor;
        return WH_OK;
    }
    WH_TRY(wh_resource_size(self->cursor, &self->all->resources, resource, size));
    *size =
        fmax(*size / wh_resource_amount(&self->all->resources, resource, 1, metric->measure), 0);
    return WH_OK;
}

/* What a change is measured against. A pod's limit is often many times what it is meant to use. */
static wh_status read_scale(const patient *self, const wh_metric *metric, double size,
                            double *scale) {
    const wh_samples *requests = &self->cursor->samples;
    wh_measure measure;
    *scale = size;
    if (!is_stock(metric->role) || !wh_entity_is_container(*self->line))
        return WH_OK;
    WH_TRY(wh_cursor_read_meaning(self->cursor, *self->line,
                                  metric->role == WH_CPU ? WH_CPU_REQUEST : WH_MEMORY_REQUEST,
                                  &measure));
    if (requests->count && measure.dimension == metric->measure.dimension)
        *scale = fmax(requests->values[requests->count - 1] * measure.factor,
                      wh_incident_config.pod.least_cores / wh_incident_config.margin.of_size) /
                 metric->measure.factor;
    return WH_OK;
}

static wh_check rise_check(const wh_metric *metric, double size, double scale, int64_t window) {
    bool filesystem = size > 0 && !is_stock(metric->role);
    wh_check check = {window, wh_incident_config.margin.stock_ratio,
                      wh_amount_that_matters(metric, scale, window), INFINITY};
    if (!is_stock(metric->role) && !filesystem)
        check.ratio = !metric->role      ? wh_incident_config.margin.unknown_ratio
                      : window == WH_DAY ? wh_incident_config.margin.day_ratio
                                         : wh_incident_config.margin.flow_ratio;
    if (size > 0) {
        check.full = size * (filesystem ? wh_incident_config.limit.full_filesystem
                                        : wh_incident_config.limit.full);
        check.least_rise = filesystem ? 0 : size * wh_incident_config.limit.least_rise;
    }
    return check;
}

static bool overlap(wh_span a, wh_span b) {
    return a.from < b.to && b.from < a.to;
}

/* Several checks see one event. The one that is kept is not faint, goes on, and scores most. */
static wh_status keep_best(wh_symptom_list *list, wh_symptom added) {
    for (size_t i = 0; i < list->count; i++) {
        const wh_symptom *known = &list->items[i];
        if (known->metric != added.metric || known->kind != added.kind ||
            !overlap(known->excursion.span, added.excursion.span))
            continue;
        int order = WH_COMPARE(added.faint, known->faint);
        order = order ? order : WH_COMPARE(known->excursion.ongoing, added.excursion.ongoing);
        if ((order ? order : WH_COMPARE(known->excursion.score, added.excursion.score)) >= 0)
            return WH_OK;
        list->items[i--] = list->items[--list->count];
    }
    return WH_PUSH(list, added);
}

static wh_status run_check(patient *self, const wh_check *check, wh_symptom symptom) {
    const search *all = self->all;
    wh_time own_start = wh_entity_span(*self->line).from,
            end = wh_dataset_covered(self->cursor->dataset).to;
    double threshold = check->stops ? 1 : all->options->threshold,
           faintest = threshold * (check->stops ? 1 : wh_incident_config.together.faint);
    bool any = wh_scan_prepare(&self->scan, check, faintest);
    for (int faint = !check->stops; any && faint >= 0; faint--) {
        WH_AUTO(wh_list_free) wh_excursions found = {0};
        WH_TRY(wh_scan_find(&self->scan, check, faint ? faintest : threshold, &found));
        any = found.count > 0;
        for (size_t i = 0; i < found.count; i++) {
            wh_excursion *own = &symptom.excursion;
            *own = found.items[i];
            /* The entity's own samples may end before the data does. */
            own->ongoing &=
                own->span.to + 2 * WH_MAX(all->timing.hold, 2 * self->scan.axis.step) > end;
            symptom.faint = faint;
            symptom.at_limit =
                check->stops ? own->median >= wh_incident_config.stop.outright * own->precedent
                             : fmax(own->median, own->last) >= check->full;
            if (own->span.to > WH_MAX(all->options->since, own_start))
                WH_TRY(keep_best(&all->found[self->number], symptom));
        }
    }
    return WH_OK;
}

static wh_status check_metric(patient *self, size_t number) {
    const wh_metric *metric = &self->cursor->dataset->metrics[number];
    wh_timing timing = self->all->timing;
    const int64_t windows[] = {timing.hold, wh_incident_config.time.long_hold, WH_DAY};
    wh_symptom symptom = {self->number, number, WH_ROSE};
    double scale = 0;
    WH_TRY(read_size(self, number, &symptom.size));
    WH_TRY(read_scale(self, metric, symptom.size, &scale));
    WH_TRY(read_line(self, number));
    for (size_t w = 0; w < WH_COUNT(windows); w++) {
        wh_check check = rise_check(metric, symptom.size, scale, windows[w]);
        WH_TRY(run_check(self, &check, symptom));
    }
    if (metric->role < WH_NETWORK_IN || metric->role > WH_REQUESTS)
        return WH_OK;
    for (size_t k = 0; k < self->scan.axis.count; k++)
        self->scan.values[k] = -self->scan.values[k];
    double least = metric->measure.dimension == WH_BYTES_PER_SECOND
                       ? wh_incident_config.stop.least_bytes
                       : wh_incident_config.stop.least_requests;
    symptom.kind = WH_FELL;
    return run_check(self,
                     &(wh_check){wh_incident_config.time.stopped / WH_SECOND * timing.hold /
                                     (wh_incident_config.time.hold / WH_SECOND),
                                 .amount = least / metric->measure.factor, .full = INFINITY,
                                 .stops = true},
                     symptom);
}

/* Kinds of entity may be sampled at different intervals, so each has steps of its own. */
static wh_status choose_axis(patient *self, wh_axis *axis) {
    const wh_dataset *dataset = self->cursor->dataset;
    const search *all = self->all;
    int64_t interval = 0;
    for (size_t c = 0; c < all->channels.count && !interval; c++)
        if (is_followed(self, all->channels.items[c].metric)) {
            WH_TRY(wh_channel_read(self->cursor, all->channels.items[c]));
            interval = wh_interval_round(wh_samples_interval(&self->cursor->samples));
        }
    int64_t step = interval * WH_MAX(all->timing.hold / STEPS_IN_A_HOLD / WH_MAX(interval, 1), 1);
    wh_time from =
                WH_MAX(wh_entity_span(self->line[self->line_length - 1]).from, dataset->span.from),
            to = WH_MIN(wh_entity_span(*self->line).to, dataset->span.to);
    from = step ? wh_time_floor(from, step) : to;
    *axis = (wh_axis){from, step, from < to ? (size_t)((to - from + step - 1) / step) : 0};
    return WH_OK;
}

static void note_history(const patient *self) {
    wh_axis axis = self->scan.axis;
    wh_timing timing = self->all->timing;
    int64_t ran = 0;
    for (size_t k = 0; k < axis.count; k++)
        if (self->states[k] == WH_STEP_RAN) {
            self->all->last_ran[self->number] = wh_axis_time(axis, k + 1);
            ran++;
        }
    self->all->judged[self->number] =
        ran >= FEWEST_STEPS && ran * axis.step >= timing.least_history + timing.lag;
}

static wh_status examine(wh_cursor *cursor, size_t entity, void *user) {
    WH_SCRATCH(scratch);
    const search *all = user;
    const wh_dataset *dataset = cursor->dataset;
    patient self = {all, cursor, entity};
    wh_axis axis;
    bool ends = wh_entity_is_container(cursor->entity);
    all->last_ran[entity] = WH_TIME_MIN;
    /* What it did is its successor's history. */
    if (wh_pod_has_ended(dataset, cursor->entity))
        return WH_OK;
    if (ends)
        WH_TRY(wh_pod_symptoms_find(cursor, entity, all->timing, &all->found[entity]));
    for (size_t e = entity; e != WH_NO_ENTITY && self.line_length < WH_COUNT(self.line);
         e = all->options->predecessors[e])
        self.line[self.line_length++] = &dataset->entities[e];
    WH_TRY(choose_axis(&self, &axis));
    if (axis.count == 0)
        return WH_OK;
    self.states = WH_NEW(&scratch, uint8_t, axis.count);
    float *spare = wh_pool_reserve(&scratch, axis.count, sizeof *spare);
    WH_TRY(wh_scan_start(&scratch, all->timing, axis, &self.scan));
    WH_TRY(mark_off(&self, spare));
    for (size_t c = 0; c < all->channels.count; c++)
        if (is_followed(&self, all->channels.items[c].metric))
            WH_TRY(check_metric(&self, all->channels.items[c].metric));
    note_history(&self);
    return ends || wh_entity_is_process(cursor->entity)
               ? WH_OK
               : wh_attendance_note(axis, self.states, wh_dataset_covered(dataset).to,
                                    &all->attendances[entity]);
}

static int compare_symptoms(const void *left, const void *right) {
    const wh_symptom *a = left, *b = right;
    int order = WH_COMPARE(a->entity, b->entity);
    order = order ? order : WH_COMPARE(a->excursion.span.from, b->excursion.span.from);
    order = order ? order : WH_COMPARE(a->metric, b->metric);
    return order ? order : WH_COMPARE(a->kind, b->kind);
}

wh_status wh_symptoms_find(wh_run *run, wh_pool *pool, const wh_dataset *dataset,
                           const wh_symptom_options *options, wh_symptoms *out) {
    WH_SCRATCH(scratch);
    WH_AUTO(wh_list_free) wh_symptom_list merged = {0};
    size_t count = dataset->entity_count;
    WH_AUTO(free_search)
    search all = {options,
                  wh_timing_for(wh_dataset_covered(dataset)),
                  .found = WH_NEW(&scratch, wh_symptom_list, count),
                  .attendances = WH_NEW(&scratch, wh_attendance, count),
                  .judged = WH_NEW(pool, bool, count),
                  .last_ran = WH_NEW(pool, wh_time, count)};
    WH_TRY(wh_pool_status(&scratch));
    WH_TRY(wh_pool_status(pool));
    all.count = count;
    WH_TRY(wh_resources_find(run, dataset, &all.resources));
    WH_TRY(wh_channels_list(run, &scratch, dataset, WH_FILTER_INSTANCES, true, &all.channels));
    WH_TRY(wh_dataset_each(run, dataset, "Looking for incidents", examine, &all));
    WH_TRY(wh_rollout_symptoms_find(run, dataset, options->workloads, &merged));
    WH_TRY(wh_silences_find(dataset, all.timing, all.attendances, &merged));
    for (size_t e = 0; e < count; e++)
        for (size_t i = 0; i < all.found[e].count; i++)
            WH_TRY(WH_PUSH(&merged, all.found[e].items[i]));
    WH_SORT(merged.items, merged.count, compare_symptoms);
    *out = (wh_symptoms){wh_pool_copy(pool, merged.items, merged.count, sizeof *merged.items),
                         merged.count, all.judged, all.last_ran};
    return wh_pool_status(pool);
}
