#include "jobs/hosts.h"

#include "formats/cell.h"
#include "formats/records.h"

const wh_option wh_host_options[] = {
    {"host-shape", WH_TEXT, "cpu=N,memory=SIZE",
     "Hosts all alike, as in cpu=92.8GHz,memory=256GiB. A bare cpu is cores. disk= and network= "
     "take a rate."},
    {"hosts", WH_PATH, "CSV",
     "Hosts that differ: name, cpu and memory, and perhaps disk and network."},
    {"current", WH_PATH, "CSV", "Who is where now: entity and host. Default: the host label."},
    {0},
};

/* `where` starts any message. */
static wh_status read_capacity(wh_run *run, const wh_resources *resources, wh_resource resource,
                               wh_slice text, wh_slice unit, const char *where, double *amount) {
    static const char *const examples[WH_RESOURCES] = {"32 or 92.8GHz", "256GiB", "800MB/s",
                                                       "10Gbps"};
    static const wh_dimension kinds[WH_RESOURCES] = {WH_HERTZ, WH_BYTES, WH_BYTES_PER_SECOND,
                                                     WH_BYTES_PER_SECOND};
    wh_cell cell = wh_cell_read(text, WH_DECIMAL_UNKNOWN);
    unit = cell.unit.length ? cell.unit : unit;
    bool is_cpu = resource == WH_RESOURCE_CPU;
    wh_measure measure = is_cpu && !unit.length
                             ? (wh_measure){WH_CORES, 1}
                             : wh_unit_measure(unit, resource == WH_RESOURCE_MEMORY);
    if (cell.kind != WH_CELL_NUMBER || !(cell.value > 0) ||
        (measure.dimension != kinds[resource] && !(is_cpu && measure.dimension == WH_CORES)))
        return WH_FAIL(run, "%s: \"%.*s\" is not an amount of %s. Write it as %s.", where,
                       WH_SHOW(text), wh_resource_word(resource), examples[resource]);
    *amount = wh_resource_amount(resources, resource, cell.value, measure);
    if (isnan(*amount))
        return wh_resource_missing(run, resource);
    if (measure.dimension != resources->of[resource].dimension && resources->clock_assumed)
        return wh_warn(
            run, "the data does not say how fast a core is, so %s is assumed.",
            wh_quantity_format(resources->hertz_per_core, (wh_measure){WH_HERTZ, 1}, "").text);
    return WH_OK;
}

static wh_status read_shape(wh_run *run, const wh_resources *resources, const char *text,
                            wh_host *shape) {
    shape->name = "host";
    for (wh_slice rest = wh_slice_of(text), part, key; wh_slice_split(&rest, ',', &part);) {
        wh_slice_split(&part, '=', &key);
        int resource = wh_slice_choice(wh_slice_trim(key), WH_RESOURCE_KEYS "|mem");
        if (resource < 0 || !part.data)
            return WH_MISUSE(
                run, "--host-shape takes a list such as cpu=92.8GHz,memory=256GiB, not \"%s\".",
                text);
        resource = resource == WH_RESOURCES ? WH_RESOURCE_MEMORY : resource;
        WH_TRY(read_capacity(run, resources, (wh_resource)resource, part, wh_slice_of(""),
                             "--host-shape", &shape->capacity[resource]));
    }
    return shape->capacity[WH_RESOURCE_CPU] > 0 && shape->capacity[WH_RESOURCE_MEMORY] > 0
               ? WH_OK
               : WH_MISUSE(run,
                           "--host-shape needs both cpu and memory, as in cpu=32,memory=256GiB.");
}

static wh_status read_list(wh_run *run, wh_pool *pool, const wh_resources *resources,
                           const char *path, wh_hosts *hosts) {
    static const char *const titles[WH_RESOURCES] = {"cpu|cpus|cores", "memory|mem|ram", "disk",
                                                     "network|net"};
    wh_records records;
    WH_LOCAL_NAMES(names);
    WH_TRY(wh_records_read(run, pool, path, &records));
    size_t name = wh_records_column(&records, "name|host|hostname");
    if (name == SIZE_MAX || wh_records_column(&records, titles[0]) == SIZE_MAX ||
        wh_records_column(&records, titles[1]) == SIZE_MAX)
        return WH_FAIL(run, "%s: needs the columns name, cpu and memory.", path);
    WH_TRY(wh_records_index(run, &records, name, &names));
    hosts->items = WH_NEW(pool, wh_host, records.count);
    WH_TRY(wh_pool_status(pool));
    for (size_t row = 0; row < records.count; row++) {
        wh_host *host = &hosts->items[hosts->count++];
        const char *where = wh_pool_format(pool, "%s:%zu", path, records.lines[row]);
        WH_TRY(wh_pool_status(pool));
        host->name = wh_records_cell(&records, row, name);
        for (wh_resource r = 0; r < WH_RESOURCES; r++) {
            size_t column = wh_records_column(&records, titles[r]);
            wh_slice title, unit;
            if (column == SIZE_MAX)
                continue;
            wh_unit_split(wh_slice_of(records.titles[column]), &title, &unit);
            WH_TRY(read_capacity(run, resources, r,
                                 wh_slice_of(wh_records_cell(&records, row, column)), unit, where,
                                 &host->capacity[r]));
        }
    }
    return WH_OK;
}

static wh_status read_from_data(const wh_job *job, wh_pool *pool, const wh_resources *resources,
                                wh_hosts *hosts) {
    const wh_dataset *all = job->all_kinds;
    WH_AUTO(wh_cursor_free) wh_cursor cursor = {.dataset = all, .run = job->run};
    hosts->items = WH_NEW(pool, wh_host, all->entity_count - job->dataset->entity_count);
    WH_TRY(wh_pool_status(pool));
    for (size_t e = 0;
         e < all->entity_count && hosts->count < all->entity_count - job->dataset->entity_count;
         e++) {
        wh_host *host = &hosts->items[hosts->count];
        cursor.entity = &all->entities[e];
        if (strcmp(cursor.entity->kind, "host") != 0)
            continue;
        host->name = cursor.entity->title;
        for (wh_resource r = 0; r <= WH_RESOURCE_MEMORY; r++)
            WH_TRY(wh_resource_size(&cursor, resources, r, &host->capacity[r]));
        hosts->count +=
            host->capacity[WH_RESOURCE_CPU] > 0 && host->capacity[WH_RESOURCE_MEMORY] > 0;
    }
    return WH_OK;
}

static wh_status read_current(const wh_job *job, wh_pool *pool, const char *path, wh_hosts *hosts) {
    const wh_dataset *dataset = job->dataset;
    wh_records records;
    WH_LOCAL_NAMES(listed);
    WH_TRY(wh_records_read(job->run, pool, path, &records));
    size_t entity = wh_records_column(&records, WH_ENTITY_TITLES), matched = 0;
    size_t host = wh_records_column(&records, "host|hostname|node");
    if (entity == SIZE_MAX || host == SIZE_MAX)
        return WH_FAIL(job->run, "%s: needs the columns entity and host.", path);
    WH_TRY(wh_records_index(job->run, &records, entity, &listed));
    bool *used = WH_NEW(pool, bool, records.count);
    WH_TRY(wh_pool_status(pool));
    for (size_t e = 0; e < dataset->entity_count; e++) {
        uint32_t row = 0;
        if (!wh_entity_find_in(&dataset->entities[e], &listed, &row))
            continue;
        matched += !used[row];
        used[row] = true;
        hosts->current[e] =
            *wh_records_cell(&records, row, host) ? wh_records_cell(&records, row, host) : NULL;
    }
    for (size_t row = 0; row < records.count; row++)
        if (!used[row])
            return wh_warn(job->run,
                           "%s:%zu: \"%s\" has no samples in the span, so its load is not counted "
                           "(%zu such name%s). Check the name, or widen the span.",
                           path, records.lines[row], wh_records_cell(&records, row, entity),
                           records.count - matched, wh_plural(records.count - matched));
    return WH_OK;
}

wh_status wh_hosts_read(const wh_job *job, wh_pool *pool, const wh_resources *resources,
                        wh_hosts *hosts) {
    const wh_dataset *dataset = job->dataset;
    const char *shape = wh_args_text(job->args, "host-shape"),
               *list = wh_args_text(job->args, "hosts");
    const char *current = wh_args_text(job->args, "current");
    *hosts = (wh_hosts){.current = WH_NEW(pool, const char *, dataset->entity_count)};
    WH_TRY(wh_pool_status(pool));
    if (shape && list)
        return WH_MISUSE(job->run, "give --host-shape or --hosts, not both.");
    if (current)
        WH_TRY(read_current(job, pool, current, hosts));
    for (size_t e = 0; !current && e < dataset->entity_count; e++)
        hosts->current[e] = wh_entity_label(&dataset->entities[e], WH_HOST_LABEL, dataset->span.to);
    return shape  ? read_shape(job->run, resources, shape, &hosts->shape)
           : list ? read_list(job->run, pool, resources, list, hosts)
                  : read_from_data(job, pool, resources, hosts);
}
