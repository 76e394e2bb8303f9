#include "collect/vsphere_counters.h"

#include "collect/vsphere_objects.h"

static const char *unit_of(const xmlNode *info) {
    static const char *const units[][2] = {
        {"percent", "%"},
        {"kiloBytes", "KiB"},
        {"megaBytes", "MiB"},
        {"gigaBytes", "GiB"},
        {"teraBytes", "TiB"},
        {"kiloBytesPerSecond", "KiB/s"},
        {"megaBytesPerSecond", "MiB/s"},
        {"megaHertz", "MHz"},
        {"nanosecond", "ns"},
        {"microsecond", "us"},
        {"millisecond", "ms"},
        {"second", "s"},
        {"watt", "W"},
        {"joule", "J"},
        /* With no unit, the catalogue would guess one from the name. */
        {"number", "count"},
    };
    if (wh_xml_is(info, "unitInfo/key", "number") && wh_xml_is(info, "statsType", "rate") &&
        !wh_xml_is(info, "rollupType", "summation"))
        return "1/s";
    for (size_t i = 0; i < WH_COUNT(units); i++)
        if (wh_xml_is(info, "unitInfo/key", units[i][0]))
            return units[i][1];
    return wh_xml_text(info, "unitInfo/key");
}

static wh_status add_counter(const xmlNode *info, wh_strings globs, wh_vsphere_counters *out) {
    wh_pool *pool = &out->keys.pool;
    uint32_t number = 0;
    wh_vsphere_counter counter = {
        wh_pool_format(pool, "%s.%s.%s", wh_xml_text(info, "groupInfo/key"),
                       wh_xml_text(info, "nameInfo/key"), wh_xml_text(info, "rollupType")),
        wh_pool_string(pool, unit_of(info)),
        wh_xml_is(info, "rollupType", "summation") ? WH_DELTA : WH_GAUGE,
        wh_xml_is(info, "unitInfo/key", "percent") ? 100 : 1};
    WH_TRY(wh_pool_status(pool));
    if (!wh_is_wanted(globs, counter.name))
        return WH_OK;
    WH_TRY(wh_names_add(&out->keys, wh_slice_of(wh_xml_text(info, "key")), &number));
    return number == out->wanted.count ? WH_PUSH(&out->wanted, counter) : WH_OK;
}

static int compare_intervals(const void *left, const void *right) {
    const wh_vsphere_interval *a = left, *b = right;
    return WH_COMPARE(a->step, b->step);
}

static wh_status add_intervals(wh_run *run, const wh_vsphere_link *link, const xmlNode *history,
                               int64_t step, wh_vsphere_counters *out) {
    WH_LOCAL_BUFFER(choices);
    wh_buffer_put(&choices, "20s");
    if (step <= WH_VSPHERE_REAL_TIME.step)
        WH_TRY(WH_PUSH(&out->intervals, WH_VSPHERE_REAL_TIME));
    WH_XML_EACH(item, history, "PerfInterval") {
        wh_vsphere_interval interval = {wh_xml_seconds(item, "samplingPeriod"),
                                        wh_xml_seconds(item, "length")};
        if (interval.step <= WH_VSPHERE_REAL_TIME.step || !wh_xml_is(item, "enabled", "true|1"))
            continue;
        wh_buffer_format(&choices, ", %gm", (double)interval.step / (double)WH_MINUTE);
        if (interval.step >= step)
            WH_TRY(WH_PUSH(&out->intervals, interval));
    }
    WH_SORT(out->intervals.items, out->intervals.count, compare_intervals);
    if (out->intervals.count && (!step || out->intervals.items->step == step))
        return WH_OK;
    return WH_MISUSE(run, "%s: keeps no samples at that --step. Choose one of: %s.",
                     link->account->url, wh_buffer_text(&choices));
}

wh_status wh_vsphere_counters_read(wh_run *run, wh_vsphere_link *link,
                                   const wh_collect_options *options, wh_vsphere_counters *out) {
    WH_AUTO(wh_vsphere_objects_free) wh_vsphere_objects found = {0};
    WH_TRY(wh_vsphere_log_in(run, link));
    const char *id = wh_vsphere_service(link, "perfManager");
    WH_TRY(wh_vsphere_objects_read(run, link, "PerformanceManager", id,
                                   "perfCounter historicalInterval", &found));
    const xmlNode *manager = wh_vsphere_object(&found, id);
    WH_XML_EACH(info, wh_vsphere_property(manager, "perfCounter"), "PerfCounterInfo") {
        WH_TRY(add_counter(info, options->metrics, out));
    }
    if (out->wanted.count == 0)
        return WH_FAIL(run, "%s: %s", link->account->url,
                       options->metrics.count
                           ? "has no counter that -m names. Try one such as cpu.usage.average, or "
                             "'mem.*'."
                           : "lists no counters. Give the user the Read-only role on the vCenter.");
    /* A host on its own lists an interval of history, but makes no rollups. */
    bool is_host = strcmp(wh_vsphere_service(link, "about/apiType"), "HostAgent") == 0;
    return add_intervals(run, link,
                         is_host ? NULL : wh_vsphere_property(manager, "historicalInterval"),
                         options->step, out);
}

void wh_vsphere_counters_free(wh_vsphere_counters *counters) {
    wh_names_free(&counters->keys);
    wh_list_free(&counters->wanted);
    wh_list_free(&counters->intervals);
}
