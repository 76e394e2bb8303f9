/* A cgroup's figures, from the files of cgroups v1 or else of v2. */
#include "base/number.h"
#include "collect/cgroup.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* v1 writes "no limit" as the largest multiple of the page size. */
#define NO_LIMIT 0x1p62

/* It keeps the file last read, so that the figures of one file are of one instant. */
typedef struct {
    const wh_cgroup_tree *tree;
    const char *path, *file;
    wh_cgroup_hierarchy hierarchy;
    bool readable;
    char text[16384];
} reader;

typedef struct {
    wh_cgroup_hierarchy hierarchy;
    const char *file, *key;
    double per_unit;
} place;

static bool load(reader *self, place at) {
    if (at.file &&
        !(self->file && self->hierarchy == at.hierarchy && !strcmp(self->file, at.file))) {
        self->file = at.file;
        self->hierarchy = at.hierarchy;
        self->readable = wh_cgroup_read(self->tree->hierarchies[at.hierarchy], self->path, at.file,
                                        self->text, sizeof self->text);
    }
    return at.file && self->readable;
}

/* The number after the first word that starts with the key. "max" and -1 give NaN. */
static double number_after(const char *text, const char *key) {
    for (const char *at = text; (at = strstr(at, key)); at++)
        if (at == text || wh_is_space(at[-1]))
            return wh_is_digit(at[strlen(key)]) ? (double)strtoull(at + strlen(key), NULL, 10)
                                                : NAN;
    return NAN;
}

static double plain(reader *self, place at) {
    double value = load(self, at) ? number_after(self->text, at.key) : NAN;
    return value < NO_LIMIT ? value / at.per_unit : NAN;
}

/* As the kubelet counts it: all but the file pages that the kernel would drop first. */
static double working_set(reader *self, place at) {
    double used = plain(self, (place){at.hierarchy, at.file, "", 1});
    double idle = plain(self, (place){at.hierarchy, "memory.stat", at.key, 1});
    return idle > used ? 0 : used - idle;
}

static double quota_over_period(reader *self, place at) {
    double quota = plain(self, at);
    if (isnan(quota) || at.hierarchy != WH_CGROUP_UNIFIED)
        return quota / plain(self, (place){at.hierarchy, "cpu.cfs_period_us", "", 1});
    const char *space = strchr(self->text, ' ');
    return space ? quota / number_after(space + 1, "") : NAN;
}

/* What goes through LVM, dm-crypt or RAID is counted again on the disks below. */
static bool is_stacked(int machine, const char *line) {
    static const char *const layers[] = {"dm", "md"};
    for (size_t i = 0; i < WH_COUNT(layers); i++) {
        char path[64];
        snprintf(path, sizeof path, "sys/dev/block/%.*s/%s", (int)strspn(line, "0123456789:"), line,
                 layers[i]);
        if (faccessat(machine, path, F_OK, 0) == 0)
            return true;
    }
    return false;
}

static double over_disks(reader *self, place at) {
    double sum = 0;
    /* v1 lists no disk that it does not count: in recent kernels, none without a limit. */
    if (!load(self, at) || (at.hierarchy != WH_CGROUP_UNIFIED && !strchr(self->text, ':')))
        return NAN;
    for (wh_slice rest = wh_slice_of(self->text), part; wh_slice_split(&rest, '\n', &part);) {
        char line[256];
        snprintf(line, sizeof line, "%.*s", (int)part.length, part.data);
        double amount = number_after(line, at.key);
        if (amount > 0 && !is_stacked(self->tree->machine, line))
            sum += amount;
    }
    return sum;
}

#define V1(controller, ...)                                                                        \
    { WH_CGROUP_##controller, __VA_ARGS__ }
#define V2(...)                                                                                    \
    { WH_CGROUP_UNIFIED, __VA_ARGS__ }
#define BLKIO_BYTES "blkio.throttle.io_service_bytes_recursive"
#define BLKIO_COUNTS "blkio.throttle.io_serviced_recursive"

/* The first "total=" of a pressure file is the time in which some task was stalled. */
// clang-format off
static const struct {
    const char *name, *unit;
    wh_metric_type type;
    double (*read)(reader *self, place at);
    place places[2];
} figures[] = {
    {"cpu_usage_seconds_total", "s", WH_COUNTER, plain,
     {V1(CPUACCT, "cpuacct.usage", "", 1e9), V2("cpu.stat", "usage_usec ", 1e6)}},
    {"cpu_throttled_seconds_total", "s", WH_COUNTER, plain,
     {V1(CPU, "cpu.stat", "throttled_time ", 1e9), V2("cpu.stat", "throttled_usec ", 1e6)}},
    {"cpu_limit_cores", "cores", WH_GAUGE, quota_over_period,
     {V1(CPU, "cpu.cfs_quota_us", "", 1), V2("cpu.max", "", 1)}},
    {"memory_working_set_bytes", "B", WH_GAUGE, working_set,
     {V1(MEMORY, "memory.usage_in_bytes", "total_inactive_file "),
      V2("memory.current", "inactive_file ")}},
    {"memory_limit_bytes", "B", WH_GAUGE, plain,
     {V1(MEMORY, "memory.limit_in_bytes", "", 1), V2("memory.max", "", 1)}},
    {"oom_kills_total", "", WH_COUNTER, plain,
     {V1(MEMORY, "memory.oom_control", "oom_kill ", 1), V2("memory.events", "oom_kill ", 1)}},
    {"disk_read_bytes_total", "B", WH_COUNTER, over_disks,
     {V1(BLKIO, BLKIO_BYTES, "Read "), V2("io.stat", "rbytes=")}},
    {"disk_written_bytes_total", "B", WH_COUNTER, over_disks,
     {V1(BLKIO, BLKIO_BYTES, "Write "), V2("io.stat", "wbytes=")}},
    {"disk_reads_total", "", WH_COUNTER, over_disks,
     {V1(BLKIO, BLKIO_COUNTS, "Read "), V2("io.stat", "rios=")}},
    {"disk_writes_total", "", WH_COUNTER, over_disks,
     {V1(BLKIO, BLKIO_COUNTS, "Write "), V2("io.stat", "wios=")}},
    {"cpu_pressure_seconds_total", "s", WH_COUNTER, plain, {V2("cpu.pressure", "total=", 1e6)}},
    {"memory_pressure_seconds_total", "s", WH_COUNTER, plain,
     {V2("memory.pressure", "total=", 1e6)}},
    {"io_pressure_seconds_total", "s", WH_COUNTER, plain, {V2("io.pressure", "total=", 1e6)}},
    {"tasks", "", WH_GAUGE, plain, {V1(PIDS, "pids.current", "", 1), V2("pids.current", "", 1)}},
};
// clang-format on

wh_status wh_cgroup_gather(wh_collection *collection, const wh_cgroup_tree *tree, const char *path,
                           wh_series_key entity, wh_time time) {
    reader files = {tree, path};
    for (size_t i = 0; i < WH_COUNT(figures); i++) {
        if (!wh_is_wanted(collection->options.metrics, figures[i].name))
            continue;
        double value = figures[i].read(&files, figures[i].places[0]);
        if (isnan(value))
            value = figures[i].read(&files, figures[i].places[1]);
        entity.metric = figures[i].name;
        entity.unit = figures[i].unit;
        entity.type = figures[i].type;
        WH_TRY(wh_gathering_put(&collection->gathered, entity, time, value));
    }
    return WH_OK;
}
