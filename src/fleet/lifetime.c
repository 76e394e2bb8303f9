#include "fleet/lifetime.h"

#include "math/order_statistics.h"
#include "model/pod_name.h"

/* A shorter silence is a missed scrape or a restart. */
#define LONGEST_GAP WH_HOUR
/* A rollout starts a new pod this long before it stops the old one. */
#define HANDOVER (15 * WH_MINUTE)
/* A pod with a fixed name comes back after a failure, so it is waited for this long. */
#define LONGEST_OUTAGE (6 * WH_HOUR)

typedef struct {
    const wh_resources *resources;
    wh_lifetime *lifetimes;
} survey;

bool wh_entity_is_container(const wh_entity *entity) {
    return wh_slice_is(wh_slice_of(entity->kind), "pod|container");
}

bool wh_entity_is_process(const wh_entity *entity) {
    return strcmp(entity->kind, "process") == 0;
}

wh_slice wh_entity_workload(const wh_entity *entity) {
    const char *owner = wh_entity_label(entity, WH_WORKLOAD_LABEL, WH_TIME_MAX);
    if (owner && strcmp(entity->kind, "pod") == 0)
        return wh_slice_of(owner);
    wh_pod_name name = wh_pod_name_parse(entity->name);
    return name.generated && (wh_entity_is_container(entity) || !*entity->kind)
               ? name.workload
               : wh_slice_of(entity->name);
}

bool wh_entity_can_end(const wh_entity *entity) {
    wh_pod_name name = wh_pod_name_parse(entity->name);
    return wh_entity_is_container(entity) ||
           (!*entity->kind && (name.revision.length || name.scheduled));
}

/* A Job's pods have no hash. Nor have a DaemonSet's, but those were mostly there from the start. */
static bool is_job(const wh_dataset *dataset, size_t entity, wh_span ran) {
    const char *kind =
        wh_entity_label(&dataset->entities[entity], WH_WORKLOAD_KIND_LABEL, WH_TIME_MAX);
    if (kind && wh_slice_is(wh_slice_of(kind), "Job|CronJob|DaemonSet"))
        return wh_text_ends_with(kind, "Job");
    wh_pod_name name = wh_pod_name_parse(dataset->entities[entity].name);
    return ran.to - ran.from < WH_DAY || name.scheduled ||
           (name.generated && !name.revision.length && ran.from > dataset->span.from + LONGEST_GAP);
}

static bool has_ended(const wh_entity *entity, const wh_lifetime *lifetime, wh_time end) {
    return wh_entity_can_end(entity) &&
           (lifetime->replaced || wh_pod_name_parse(entity->name).generated ||
            end - lifetime->ran.to > LONGEST_OUTAGE ||
            lifetime->ran.to - lifetime->ran.from < WH_DAY);
}

static bool is_labelled_off(const wh_entity *entity, wh_time time) {
    const char *state = wh_entity_label_like(entity, "powerstate", time);
    return state && wh_slice_is(wh_slice_of(state), "poweredOff|off|suspended|stopped|shutoff");
}

static void widen(wh_span *span, const wh_samples *samples, bool above_zero) {
    size_t first = 0, end = samples->count;
    while (above_zero && first < end && samples->values[first] <= 0)
        first++;
    while (above_zero && first < end && samples->values[end - 1] <= 0)
        end--;
    if (first < end)
        *span = (wh_span){WH_MIN(span->from, samples->times[first]),
                          WH_MAX(span->to, samples->times[end - 1] + 1)};
}

static wh_status read_meaning(wh_cursor *cursor, wh_meaning meaning) {
    return wh_cursor_read_meaning(cursor, cursor->entity, meaning, &(wh_measure){0});
}

/* An idle machine may show no CPU, but one that runs holds some memory, and has a size. */
static wh_status survey_entity(wh_cursor *cursor, size_t entity, void *user) {
    const survey *state = user;
    const wh_resources *resources = state->resources;
    const wh_samples *samples = &cursor->samples;
    wh_lifetime *out = &state->lifetimes[entity];
    wh_span seen = {WH_TIME_MAX, WH_TIME_MIN}, ran = seen;
    bool has_memory = false, sizeless = false;
    for (wh_resource r = 0; r <= WH_RESOURCE_MEMORY; r++) {
        WH_TRY(read_meaning(cursor, wh_resource_use(resources, cursor->entity, r)));
        widen(&seen, samples, false);
        widen(&ran, samples, true);
        has_memory = r == WH_RESOURCE_MEMORY && samples->count;
        out->interval = WH_MAX(out->interval, wh_samples_interval(samples));
        /* Most run throughout, and then there is nothing more to read. */
        wh_span all = cursor->dataset->span;
        if (out->interval && ran.to == seen.to && ran.from <= all.from + out->interval &&
            ran.to >= all.to - out->interval) {
            *out = (wh_lifetime){WH_RUNNING, true, all, out->interval, WH_NO_ENTITY};
            return WH_OK;
        }
    }
    for (size_t s = 0; seen.from > seen.to && s < cursor->entity->series_count; s++) {
        WH_TRY(wh_cursor_read(cursor, &cursor->entity->series[s]));
        widen(&seen, samples, false);
    }
    if (ran.to < seen.to || !has_memory) {
        bool in_cores = wh_entity_metric(cursor->entity, WH_CPU_SIZE) != WH_NO_METRIC;
        WH_TRY(read_meaning(cursor, in_cores ? WH_CPU_SIZE : WH_CPU_HERTZ));
        sizeless = ran.to < seen.to && samples->count && samples->values[samples->count - 1] <= 0;
    }
    /* With CPU alone to go by, a day of zeros may be rounding, unless it was busy before. */
    bool stopped = ran.from < ran.to && seen.to - ran.to > WH_DAY;
    ran = has_memory || sizeless || stopped ? ran : seen;
    out->sampled = seen.from < seen.to;
    out->ran = ran.from < ran.to ? ran : (wh_span){0};
    out->interval = out->interval ? out->interval : cursor->dataset->step;
    out->state = sizeless || ran.from >= ran.to ? WH_OFF : WH_RUNNING;
    out->predecessor = WH_NO_ENTITY;
    return WH_OK;
}

typedef struct {
    size_t entity;
    uint32_t workload;
    wh_time end;
} pod;

static int compare_pods(const void *left, const void *right) {
    const pod *a = left, *b = right;
    return a->workload != b->workload ? WH_COMPARE(a->workload, b->workload)
           : a->end != b->end         ? WH_COMPARE(b->end, a->end)
                                      : WH_COMPARE(a->entity, b->entity);
}

/* A line is a chain of pods, each of which took over from the one before. `lines` holds the
 * earliest pod of each. `old` joins the line that started soonest after it ended, if there is
 * one. */
static bool join_line(wh_lifetime *lifetimes, size_t *lines, size_t count, size_t old,
                      int64_t overlap) {
    wh_span ran = lifetimes[old].ran;
    size_t *best = NULL;
    for (size_t *line = lines; line < lines + count; line++) {
        wh_time start = lifetimes[*line].ran.from;
        if (start >= ran.to - WH_MIN(overlap, (ran.to - ran.from) / 4) &&
            (!best || start < lifetimes[*best].ran.from))
            best = line;
    }
    if (!best)
        return false;
    lifetimes[*best].predecessor = old;
    lifetimes[old].replaced = true;
    lifetimes[old].state = WH_ENDED;
    *best = old;
    return true;
}

static wh_status number_workload(const wh_entity *entity, wh_time time, wh_names *workloads,
                                 uint32_t *number) {
    const char *cluster = wh_entity_cluster(entity, time);
    const char *space = wh_entity_label_like(entity, "namespace|k8snamespacename", time);
    wh_slice workload = wh_entity_workload(entity);
    WH_LOCAL_BUFFER(key);
    wh_buffer_format(&key, "%s/%s/%.*s", cluster ? cluster : "", space ? space : "",
                     (int)workload.length, workload.data);
    WH_TRY(wh_buffer_status(&key));
    return wh_names_add(workloads, (wh_slice){key.data, key.length}, number);
}

static bool is_silent(const wh_lifetime *lifetime, wh_time end) {
    return end - lifetime->ran.to > WH_MAX(LONGEST_GAP, 3 * lifetime->interval);
}

/* Gives each pod that still runs the pods of its workload that came before it. */
static wh_status find_predecessors(const wh_dataset *dataset, wh_lifetime *lifetimes) {
    WH_SCRATCH(scratch);
    WH_LOCAL_NAMES(workloads);
    pod *pods = WH_NEW(&scratch, pod, dataset->entity_count);
    size_t *lines = WH_NEW(&scratch, size_t, dataset->entity_count), count = 0, line_count = 0;
    WH_TRY(wh_pool_status(&scratch));
    for (size_t e = 0; e < dataset->entity_count; e++) {
        if (!wh_entity_can_end(&dataset->entities[e]) ||
            lifetimes[e].ran.from == lifetimes[e].ran.to)
            continue;
        pods[count] = (pod){e, .end = lifetimes[e].ran.to};
        WH_TRY(number_workload(&dataset->entities[e], dataset->span.to, &workloads,
                               &pods[count].workload));
        lifetimes[e].workload = 1 + (size_t)pods[count++].workload;
    }
    WH_SORT(pods, count, compare_pods);
    for (size_t i = 0; i < count; i++) {
        const wh_lifetime *own = &lifetimes[pods[i].entity];
        line_count = i && pods[i].workload == pods[i - 1].workload ? line_count : 0;
        bool missed = dataset->span.to - own->ran.to > 2 * own->interval;
        if (!(missed && join_line(lifetimes, lines, line_count, pods[i].entity, HANDOVER)) &&
            !is_silent(own, dataset->span.to))
            lines[line_count++] = pods[i].entity;
    }
    return WH_OK;
}

/* Exports of one fleet end at different times. So its end is that of most of those that lasted
 * into the final day, or one late file would show all the others as stopped. */
static wh_status find_end(const wh_dataset *dataset, const wh_lifetime *lifetimes, wh_time *end) {
    WH_SCRATCH(scratch);
    double *ends = WH_NEW(&scratch, double, dataset->entity_count);
    WH_TRY(wh_pool_status(&scratch));
    size_t count = 0;
    int64_t day = WH_MIN(WH_DAY, (dataset->span.to - dataset->span.from) / 2);
    for (const wh_lifetime *own = lifetimes; own < lifetimes + dataset->entity_count; own++)
        if (own->state == WH_RUNNING && own->ran.to - own->ran.from >= day &&
            own->ran.to > dataset->span.to - day)
            ends[count++] = (double)own->ran.to;
    *end = count ? (wh_time)wh_quantile(ends, count, 0.5) : dataset->span.to;
    return WH_OK;
}

static wh_status settle_states(wh_run *run, const wh_dataset *dataset, void *user) {
    (void)run;
    wh_lifetime *lifetimes = ((survey *)user)->lifetimes;
    wh_time end = 0;
    WH_TRY(find_predecessors(dataset, lifetimes));
    WH_TRY(find_end(dataset, lifetimes, &end));
    for (size_t e = 0; e < dataset->entity_count; e++) {
        wh_lifetime *own = &lifetimes[e];
        const wh_entity *entity = &dataset->entities[e];
        if (own->state != WH_RUNNING || is_silent(own, end) ||
            is_labelled_off(entity, dataset->span.to))
            own->state = has_ended(entity, own, end) ? WH_ENDED : WH_OFF;
        own->is_job = own->state == WH_ENDED && is_job(dataset, e, own->ran);
    }
    return WH_OK;
}

wh_status wh_lifetimes_start(wh_pool *pool, const wh_dataset *dataset,
                             const wh_resources *resources, wh_lifetime **out,
                             wh_visitor *visitor) {
    *out = WH_NEW(pool, wh_lifetime, dataset->entity_count);
    survey state = {resources, *out};
    *visitor = (wh_visitor){survey_entity, settle_states, WH_KEEP(pool, state)};
    return wh_pool_status(pool);
}

wh_status wh_lifetimes_line_up_jobs(const size_t *entities, size_t count, wh_lifetime *lifetimes) {
    WH_SCRATCH(scratch);
    pod *jobs = WH_NEW(&scratch, pod, count);
    size_t *lines = WH_NEW(&scratch, size_t, count), job_count = 0, line_count = 0;
    WH_TRY(wh_pool_status(&scratch));
    for (const size_t *e = entities; e < entities + count; e++)
        if (!lifetimes[*e].replaced && lifetimes[*e].predecessor == WH_NO_ENTITY &&
            lifetimes[*e].is_job)
            jobs[job_count++] = (pod){*e, .end = lifetimes[*e].ran.to};
    WH_SORT(jobs, job_count, compare_pods);
    for (size_t i = 0; i < job_count; i++)
        if (!join_line(lifetimes, lines, line_count, jobs[i].entity, 0))
            lines[line_count++] = jobs[i].entity;
    return WH_OK;
}

/* Repeats each value through the gap after it, for up to LONGEST_GAP. A longer gap, of up to
 * about a day, is filled too if it is about as long as one beside it: the samples are just
 * sparse there. */
static void hold_gaps(wh_axis axis, float *row) {
    size_t usual = (size_t)WH_MAX(LONGEST_GAP / axis.step, 1), before = 0, at = 0;
    while (at < axis.count && isnan(row[at]))
        at++;
    for (size_t next; at < axis.count; at = next) {
        while (at + 1 < axis.count && !isnan(row[at + 1])) {
            at++;
            before = 1;
        }
        for (next = at + 1; next < axis.count && isnan(row[next]);)
            next++;
        size_t gap = next - at, held = WH_MIN(gap, usual + 1);
        if (gap > held && (int64_t)gap * axis.step <= WH_DAY + WH_HOUR) {
            size_t after = 1;
            while (next + after < axis.count && isnan(row[next + after]))
                after++;
            held = 2 * gap <= 3 * WH_MAX(before, after) ? gap : held;
        }
        for (size_t k = 1; k < held; k++)
            row[at + k] = row[at];
        before = gap;
    }
}

/* The steps in which an ended pod ran. */
static wh_axis lifetime_axis(wh_axis axis, const wh_lifetime *lifetime) {
    if (lifetime->state != WH_ENDED)
        return axis;
    int64_t first = WH_MAX(lifetime->ran.from - axis.start, 0) / axis.step;
    int64_t end = WH_MIN((lifetime->ran.to - 1 - axis.start) / axis.step + 1, (int64_t)axis.count);
    return (wh_axis){wh_axis_time(axis, (size_t)first), axis.step, (size_t)WH_MAX(end - first, 0)};
}

wh_status wh_lifetime_read(wh_cursor *cursor, const wh_resources *resources, wh_resource resource,
                           const wh_lifetime *lifetimes, wh_axis axis, float *spare, float *out) {
    const wh_entity *entities = cursor->dataset->entities, *own = cursor->entity;
    for (size_t k = 0; k < axis.count; k++)
        out[k] = NAN;
    for (size_t e = (size_t)(own - entities); e != WH_NO_ENTITY; e = lifetimes[e].predecessor) {
        wh_axis part = lifetime_axis(axis, &lifetimes[e]);
        float *into = out + (part.start - axis.start) / axis.step;
        cursor->entity = &entities[e];
        WH_TRY(wh_resource_read_highest(cursor, resources, resource, part, spare));
        hold_gaps(part, spare);
        for (size_t k = 0; k < part.count; k++) {
            float use = spare[k] < 0 ? 0 : spare[k];
            into[k] = into[k] > use || isnan(use) ? into[k] : use;
        }
    }
    cursor->entity = own;
    return WH_OK;
}
