#include "watch/events.h"

#include "document/anomalies.h"
#include "document/difference.h"

#include <sys/wait.h>

wh_metric wh_count_metric(wh_count kind) {
    const char *unit = wh_count_unit(kind);
    return (wh_metric){wh_count_name(kind), unit, unit, wh_unit_measure(wh_slice_of(unit), true)};
}

static json_t *fault_event(wh_instant time, const wh_live_phase *phase, const wh_fault *fault,
                           const char *opening) {
    WH_LOCAL_BUFFER(text);
    json_t *metrics = json_array();
    wh_buffer_put(&text, opening);
    for (const wh_culprit *culprit = fault->culprits;
         culprit < fault->culprits + fault->culprit_count; culprit++) {
        wh_metric metric = wh_count_metric((wh_count)culprit->channel);
        wh_json_push(&metrics, wh_json_culprit(&metric, culprit));
        wh_buffer_format(&text, "%s %s %s, %s ", culprit == fault->culprits ? ":" : ";",
                         metric.name, wh_metric_format(&metric, culprit->seen).text,
                         fault->kind == WH_LEAKING ? "from" : "against a usual");
        wh_put_range(&text, &metric, culprit->low, culprit->high);
    }
    wh_buffer_put(&text, ".");
    json_t *item = wh_watch_event("anomaly", time, wh_json_buffer(&text));
    wh_json_set(&item, "phase", phase ? wh_json_count(phase->id) : json_null());
    wh_json_set(&item, "kind", wh_json_choice(WH_FAULT_KEYS, fault->kind));
    wh_json_set(&item, "metrics", metrics);
    return item;
}

json_t *wh_watch_fault_event(wh_instant time, const wh_live_phase *phase, const wh_fault *fault) {
    static const char *const openings[] = {
        [WH_UNUSUAL] = "This phase is unlike its past",
        [WH_SLOW_DISK] = "Its disk may be slow, or its load has fallen",
        [WH_CPU_STARVATION] = "It is waiting for a CPU",
        [WH_LEAKING] = "Memory climbs steadily, as a leak would",
        [WH_HUNG] = "It seems hung: it is stopped, waits for a device or ignores requests"};
    return fault_event(time, phase, fault, openings[fault->kind]);
}

json_t *wh_watch_crash_event(wh_instant time, const wh_live_phase *phase, int status) {
    char opening[96];
    snprintf(opening, sizeof opening, "It was killed by signal %d (%s)", WTERMSIG(status),
             strsignal(WTERMSIG(status)));
    return fault_event(time, phase, &(wh_fault){WH_CRASHED}, opening);
}
