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

static void put_wait(wh_buffer *text, const wh_stuck_thread *thread) {
    wh_buffer_format(text, "\"%s\" waits%s%s", thread->name, *thread->waits_in ? " in " : "",
                     thread->waits_in);
}

static void put_deadlock(wh_buffer *text, const wh_stuck_threads *threads) {
    enum { MOST_NAMED = 4 };
    size_t named = WH_MIN(threads->count, MOST_NAMED);
    wh_buffer_put(text, "Deadlock: ");
    for (size_t i = 0; i < named; i++) {
        wh_buffer_put(text, i == 0 ? "" : i + 1 == threads->count ? ", and " : ", ");
        put_wait(text, &threads->items[i]);
        wh_buffer_format(text, " for a lock that \"%s\" holds",
                         threads->items[(i + 1) % threads->count].name);
    }
    if (named < threads->count)
        wh_buffer_format(text, ", and so on around %zu threads", threads->count);
}

static json_t *thread_item(const wh_hang *hang, size_t index) {
    const wh_stuck_thread *thread = &hang->threads.items[index];
    json_t *item = json_pack("{s:i, s:i, s:s, s:s?}", "pid", thread->pid, "id", thread->id, "name",
                             thread->name, "waits_in", *thread->waits_in ? thread->waits_in : NULL);
    if (hang->kind != WH_DEADLOCK)
        return item;
    json_t *stack = json_array();
    for (wh_slice rest = wh_slice_of(wh_buffer_text(&thread->stack)), name;
         wh_slice_split(&rest, '\n', &name) && name.length;)
        wh_json_push(&stack, json_stringn(name.data, name.length));
    wh_json_set(&item, "lock", wh_json_choice(WH_LOCK_KEYS, thread->lock));
    wh_json_set(&item, "held_by",
                json_integer(hang->threads.items[(index + 1) % hang->threads.count].id));
    wh_json_set(&item, "stack", stack);
    return item;
}

static json_t *hang_event(wh_instant time, const wh_live_phase *phase, const wh_fault *fault) {
    static const char *const openings[] = {
        [WH_DEADLOCK] = "",
        [WH_STOPPED] = "It is hung: a signal or a debugger has stopped it",
        [WH_DEVICE] = "It is hung in the kernel, most likely on a disk or another device",
        [WH_UNREAD_REQUESTS] = "It is hung: it does no work, and leaves TCP requests unread"};
    const wh_hang *hang = fault->hang;
    WH_LOCAL_BUFFER(text);
    json_t *threads = json_array();
    wh_buffer_put(&text, openings[hang->kind]);
    if (hang->kind == WH_DEADLOCK) {
        put_deadlock(&text, &hang->threads);
    } else if (hang->threads.count && *hang->threads.items->waits_in) {
        wh_buffer_put(&text, ": ");
        put_wait(&text, hang->threads.items);
    }
    for (size_t i = 0; i < hang->threads.count; i++)
        wh_json_push(&threads, thread_item(hang, i));
    json_t *item = fault_event(time, phase, fault, wh_buffer_text(&text));
    wh_json_set(&item, "hang", wh_json_choice(WH_HANG_KEYS, hang->kind));
    wh_json_set(&item, "threads", threads);
    return item;
}

json_t *wh_watch_fault_event(wh_instant time, const wh_live_phase *phase, const wh_fault *fault) {
    static const char *const openings[] = {[WH_UNUSUAL] = "This phase is unlike its past",
                                           [WH_SLOW_DISK] =
                                               "Its disk may be slow, or its load has fallen",
                                           [WH_CPU_STARVATION] = "It is waiting for a CPU",
                                           [WH_LEAKING] = "Memory climbs steadily, as a leak would",
                                           [WH_HUNG] = "It seems hung"};
    return fault->hang ? hang_event(time, phase, fault)
                       : fault_event(time, phase, fault, openings[fault->kind]);
}

json_t *wh_watch_crash_event(wh_instant time, const wh_live_phase *phase, int status) {
    char opening[96];
    snprintf(opening, sizeof opening, "It was killed by signal %d (%s)", WTERMSIG(status),
             strsignal(WTERMSIG(status)));
    return fault_event(time, phase, &(wh_fault){WH_CRASHED}, opening);
}
