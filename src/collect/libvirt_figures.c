#include "collect/libvirt_figures.h"

#include "base/number.h"

#include <stdio.h>

enum { KIB = 1024, NAME_LENGTH = 128 };
#define NANOSECONDS 1e9
/* Unless its balloon is polled, a guest reports its memory once, as it boots. */
#define GUEST_REPORT_LASTS (5 * WH_MINUTE)

typedef struct {
    wh_collection *collection;
    const virDomainStatsRecord *record;
    wh_series_key key;
    wh_time time;
} reading;

static const struct {
    const char *group, *field, *metric, *unit;
} device_counters[] = {
    {"block", "rd.bytes", "disk_read_bytes_total", "B"},
    {"block", "wr.bytes", "disk_written_bytes_total", "B"},
    {"block", "rd.reqs", "disk_reads_total", ""},
    {"block", "wr.reqs", "disk_writes_total", ""},
    {"net", "rx.bytes", "network_received_bytes_total", "B"},
    {"net", "tx.bytes", "network_transmitted_bytes_total", "B"},
    {"net", "rx.drop", "network_receive_drops_total", ""},
    {"net", "tx.drop", "network_transmit_drops_total", ""},
};

static const virTypedParameter *find(const reading *self, const char *field) {
    for (int i = 0; i < self->record->nparams; i++)
        if (strcmp(self->record->params[i].field, field) == 0)
            return &self->record->params[i];
    return NULL;
}

static const virTypedParameter *find_in(const reading *self, const char *group, unsigned index,
                                        const char *field) {
    char name[VIR_TYPED_PARAM_FIELD_LENGTH];
    snprintf(name, sizeof name, "%s.%u.%s", group, index, field);
    return find(self, name);
}

/* A missing one is a gap: libvirt leaves out what a busy domain cannot tell at once. */
static double value_of(const virTypedParameter *parameter) {
    if (parameter && parameter->type == VIR_TYPED_PARAM_UINT)
        return parameter->value.ui;
    if (parameter && parameter->type == VIR_TYPED_PARAM_ULLONG)
        return (double)parameter->value.ul;
    return NAN;
}

static double number(const reading *self, const char *field) {
    return value_of(find(self, field));
}

static wh_status put(const reading *self, const char *metric, const char *unit, wh_metric_type type,
                     double value) {
    wh_series_key key = self->key;
    key.metric = metric;
    key.unit = unit;
    key.type = type;
    return wh_is_wanted(self->collection->options.metrics, metric)
               ? wh_gathering_put(&self->collection->gathered, key, self->time, value)
               : WH_OK;
}

static wh_status put_sizes(const reading *self, double cores, double kibibytes) {
    WH_TRY(put(self, "cpu_capacity_cores", "cores", WH_GAUGE, cores));
    return put(self, "memory_capacity_bytes", "B", WH_GAUGE, kibibytes * KIB);
}

/* The time that the vCPUs waited for a core of the host. */
static double steal(const reading *self) {
    double sum = NAN;
    for (int i = 0; i < self->record->nparams; i++) {
        const virTypedParameter *parameter = &self->record->params[i];
        if (strncmp(parameter->field, "vcpu.", strlen("vcpu.")) == 0 &&
            wh_text_ends_with(parameter->field, ".delay"))
            sum = fmax(sum, 0) + value_of(parameter);
    }
    return sum;
}

static wh_status put_memory(const reading *self) {
    double resident = number(self, "balloon.rss"), given = number(self, "balloon.current");
    double age = (double)self->time - number(self, "balloon.last-update") * WH_SECOND;
    double in_guest = number(self, "balloon.available") - number(self, "balloon.usable");
    /* QEMU's own pages are resident too, and would make a full guest look over its size. */
    WH_TRY(put(self, "memory_usage_bytes", "B", WH_GAUGE,
               (resident > given ? given : resident) * KIB));
    WH_TRY(put(self, "memory_balloon_bytes", "B", WH_GAUGE,
               (number(self, "balloon.maximum") - given) * KIB));
    return put(self, "memory_guest_used_bytes", "B", WH_GAUGE,
               age < GUEST_REPORT_LASTS ? in_guest * KIB : NAN);
}

/* Each device is a series of its own, so that unplugging one resets no counter. */
static wh_status put_devices(reading self) {
    for (size_t c = 0; c < WH_COUNT(device_counters); c++) {
        char count_field[VIR_TYPED_PARAM_FIELD_LENGTH], instance[NAME_LENGTH];
        const char *group = device_counters[c].group;
        snprintf(count_field, sizeof count_field, "%s.count", group);
        double count = number(&self, count_field);
        for (unsigned i = 0; i < count; i++) {
            const virTypedParameter *name = find_in(&self, group, i, "name");
            if (!name || name->type != VIR_TYPED_PARAM_STRING)
                continue;
            snprintf(instance, sizeof instance, "device=%s", name->value.s);
            self.key.instance = instance;
            WH_TRY(put(&self, device_counters[c].metric, device_counters[c].unit, WH_COUNTER,
                       value_of(find_in(&self, group, i, device_counters[c].field))));
        }
    }
    return WH_OK;
}

wh_status wh_libvirt_gather_domain(wh_collection *collection, const virDomainStatsRecord *record,
                                   wh_series_key entity, wh_time time) {
    reading self = {collection, record, entity, time};
    WH_TRY(put(&self, "cpu_usage_seconds_total", "s", WH_COUNTER,
               number(&self, "cpu.time") / NANOSECONDS));
    WH_TRY(put(&self, "cpu_steal_seconds_total", "s", WH_COUNTER, steal(&self) / NANOSECONDS));
    WH_TRY(put_sizes(&self, number(&self, "vcpu.current"), number(&self, "balloon.maximum")));
    WH_TRY(put_memory(&self));
    return put_devices(self);
}

wh_status wh_libvirt_gather_host(wh_collection *collection, const virNodeInfo *node,
                                 wh_series_key entity, wh_time time) {
    return put_sizes(&(reading){collection, NULL, entity, time}, node->cpus, (double)node->memory);
}
