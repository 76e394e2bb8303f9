#include "formats/telegraf.h"

#include <fnmatch.h>

/* The first that fits wins. */
static const struct {
    const char *measurement, *field, *unit;
    wh_metric_type type;
} known[] = {
    {"cpu", "usage_*", "%", WH_GAUGE},
    {"cpu", "time_*", "s", WH_COUNTER},
    {"mem", "*_percent", "%", WH_GAUGE},
    {"mem", "huge_pages_*", "", WH_GAUGE},
    {"mem", "*", "B", WH_GAUGE},
    {"net", "bytes_*", "B", WH_COUNTER},
    {"net", "packets_*", "", WH_COUNTER},
    {"net", "err_*", "", WH_COUNTER},
    {"net", "drop_*", "", WH_COUNTER},
    {"diskio", "*_bytes", "B", WH_COUNTER},
    {"diskio", "*_time", "ms", WH_COUNTER},
    {"diskio", "*reads", "", WH_COUNTER},
    {"diskio", "*writes", "", WH_COUNTER},
    {"kernel", "context_switches", "", WH_COUNTER},
    {"kernel", "interrupts", "", WH_COUNTER},
    {"kernel", "processes_forked", "", WH_COUNTER},
    {"docker_container_net", "?x_bytes", "B", WH_COUNTER},
    {"docker_container_cpu", "usage_total", "ns", WH_COUNTER},
    {"docker_container_mem", "usage", "B", WH_GAUGE},
    {"docker_container_mem", "limit", "B", WH_GAUGE},
    {"vsphere_*_cpu", "usagemhz_*", "MHz", WH_GAUGE},
    {"vsphere_*_cpu", "demand_*", "MHz", WH_GAUGE},
    {"vsphere_*_cpu", "usage_*", "%", WH_GAUGE},
    {"vsphere_*_cpu", "*_summation", "ms", WH_GAUGE},
    {"vsphere_*_mem", "usage_*", "%", WH_GAUGE},
    {"vsphere_*_mem", "active_*", "KiB", WH_GAUGE},
    {"vsphere_*_mem", "consumed_*", "KiB", WH_GAUGE},
    {"vsphere_*_mem", "granted_*", "KiB", WH_GAUGE},
    {"vsphere_*_net", "usage_*", "KiB/s", WH_GAUGE},
    {"vsphere_*_net", "bytes?x_*", "KiB/s", WH_GAUGE},
    {"vsphere_*[dD]isk", "usage_*", "KiB/s", WH_GAUGE},
    {"vsphere_*[dD]isk", "read_*", "KiB/s", WH_GAUGE},
    {"vsphere_*[dD]isk", "write_*", "KiB/s", WH_GAUGE},
};

void wh_telegraf_describe(wh_feed *feed, const char *measurement, const char *field,
                          wh_series_key *key) {
    bool is_only = *measurement && wh_slice_is(wh_slice_of(field), "value|gauge|counter");
    key->metric =
        wh_feed_join(feed, wh_slice_of(measurement), ".", wh_slice_of(is_only ? "" : field));
    key->unit = "";
    for (size_t i = 0; i < WH_COUNT(known); i++)
        if (*measurement == *known[i].measurement &&
            fnmatch(known[i].measurement, measurement, 0) == 0 &&
            fnmatch(known[i].field, field, 0) == 0) {
            key->unit = known[i].unit;
            key->type = known[i].type;
            return;
        }
    key->type = strcmp(field, "counter") == 0              ? WH_COUNTER
                : wh_text_ends_with(key->metric, "_total") ? wh_catalogue_type(key->metric, "")
                                                           : WH_GAUGE;
}

double wh_influx_truth(wh_slice text) {
    return wh_slice_is(text, "t|true") ? 1 : wh_slice_is(text, "f|false") ? 0 : NAN;
}
