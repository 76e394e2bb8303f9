#include "watch/events.h"

#include "document/difference.h"

#include <errno.h>
#include <sys/wait.h>

json_t *wh_json_choice(const char *choices, size_t index) {
    wh_slice rest = wh_slice_of(choices), choice = rest;
    for (size_t i = 0; i <= index; i++)
        wh_slice_split(&rest, '|', &choice);
    return json_stringn(choice.data, choice.length);
}

json_t *wh_watch_event(const char *name, wh_instant time, json_t *reason) {
    return json_pack("{s:s, s:o, s:o}", "event", name, "time", wh_json_time(time / 1000), "reason",
                     reason);
}

static const char *remedy_for(int refusal) {
    if (refusal == ECANCELED)
        return "Leave out --no-perf for more.";
    if (refusal == EACCES || refusal == EPERM)
        return "Perf events were refused. `sysctl kernel.perf_event_paranoid=2`, or CAP_PERFMON, "
               "allows them; in a container, "
               "seccomp must allow perf_event_open too.";
    return refusal == EMFILE
               ? "It has too many threads for the limit on open files: raise `ulimit -n`."
               : "This kernel or CPU cannot sample stacks: that takes perf events on x86-64.";
}

json_t *wh_watch_start_event(const wh_probe *probe, const char *name, size_t known_phases) {
    WH_LOCAL_BUFFER(text);
    json_t *lacking = json_array();
    pid_t pid = probe->family.processes.items->space.pid;
    for (wh_count kind = 0; kind < WH_HARDWARE_COUNTERS; kind++)
        if (probe->hardware.lacking[kind])
            wh_json_push(&lacking, json_string(wh_count_name(kind)));
    wh_buffer_format(&text, "Watching %s (%d), with %zu phase%s known.", name, pid, known_phases,
                     wh_plural(known_phases));
    if (probe->refusal) {
        wh_buffer_format(&text,
                         " There are no stacks or hardware counters, so phases differ only by "
                         "their use of CPU. %s",
                         remedy_for(probe->refusal));
    } else if (json_array_size(lacking)) {
        wh_buffer_put(&text, " This machine does not count ");
        wh_put_names(&text, lacking, WH_HARDWARE_COUNTERS);
        wh_buffer_put(&text, ".");
    }
    if (!probe->refusal && probe->sampler.user_only)
        wh_buffer_put(&text, " Its time in the kernel is not sampled; that takes root, or "
                             "kernel.perf_event_paranoid=1.");
    json_t *event = wh_watch_event("start", probe->started, wh_json_buffer(&text));
    wh_json_set(&event, "schema", json_string("whorl.watch.v1"));
    wh_json_set(&event, "pid", json_integer(pid));
    wh_json_set(&event, "name", json_string(name));
    wh_json_set(&event, "stacks", json_boolean(!probe->refusal));
    wh_json_set(&event, "lacking", lacking);
    return event;
}

void wh_watch_describe_phase(json_t **item, const wh_phase_catalog *known,
                             const wh_live_phase *phase) {
    const char *workload = wh_phase_catalog_workload(known, phase);
    WH_LOCAL_BUFFER(name);
    wh_phase_catalog_put_name(&name, known, phase);
    wh_json_set(item, "phase", wh_json_count(phase->id));
    wh_json_set(item, "role", wh_json_choice(WH_THREAD_ROLE_KEYS, phase->role));
    wh_json_set(item, "name", wh_json_buffer(&name));
    wh_json_set(item, "workload", workload ? json_string(workload) : json_null());
    wh_json_set(item, "idle", json_boolean(phase->idle));
    wh_json_set(item, "count", wh_json_count(phase->count));
}

/* "keysCommand 0 to 71%, writeToClient 40 to 9%". Returns the same as JSON. */
static json_t *put_moves(wh_buffer *text, const wh_functions *functions,
                         const wh_phase_change *change) {
    json_t *items = json_array();
    for (const wh_function_move *move = change->moves; move < change->moves + change->move_count;
         move++) {
        WH_LOCAL_BUFFER(name);
        wh_function_put_name(&name, functions, move->function);
        wh_buffer_format(text, "%s%s %.0f to %.0f%%", move == change->moves ? "" : ", ",
                         wh_buffer_text(&name), 100 * move->before, 100 * move->after);
        wh_json_push(&items,
                     json_pack("{s:o, s:o, s:o}", "function", wh_json_buffer(&name), "before",
                               wh_json_number(move->before), "after", wh_json_number(move->after)));
    }
    return items;
}

static json_t *change_event(const wh_phase_catalog *known, const wh_event *event) {
    const wh_phase_change *change = &event->change;
    WH_LOCAL_BUFFER(text);
    wh_buffer_put(&text, change->move_count ? "Its work has changed: " : "");
    json_t *moves = put_moves(&text, &known->functions, change);
    if (change->move_count)
        wh_buffer_put(&text, " of the stacks.");
    else if (change->cpu_before < WH_IDLE_SHARE && change->cpu_after >= WH_IDLE_SHARE)
        wh_buffer_put(&text, "It has woken from idle.");
    else if (change->cpu_before >= WH_IDLE_SHARE && change->cpu_after < WH_IDLE_SHARE)
        wh_buffer_put(&text, "It has fallen idle.");
    else if (wh_phase_change_is_in_cpu(change))
        wh_buffer_format(&text, "Its use of CPU has gone from %.0f to %.0f%% of a core.",
                         100 * change->cpu_before, 100 * change->cpu_after);
    else
        wh_buffer_put(&text, "Its behaviour has changed.");
    json_t *item = wh_watch_event("change", event->time, wh_json_buffer(&text));
    wh_json_set(&item, "moves", moves);
    return item;
}

static json_t *phase_event(const wh_phase_catalog *known, const wh_event *event) {
    static const char *const threads[WH_THREAD_ROLES] = {
        "Phase", "JIT threads: phase", "GC threads: phase", "Flushing threads: phase",
        "Background threads: phase"};
    const wh_live_phase *phase = event->phase;
    const char *workload = wh_phase_catalog_workload(known, phase);
    WH_LOCAL_BUFFER(name);
    WH_LOCAL_BUFFER(text);
    wh_phase_catalog_put_name(&name, known, phase);
    wh_buffer_format(&text, "%s %zu, ", threads[phase->role], phase->id);
    if (workload)
        wh_buffer_format(&text, "\"%s\", ", workload);
    wh_buffer_format(&text, "%s since %.13s: %s.", phase->count == 1 ? "new" : "back",
                     wh_time_format(event->change.start / 1000).text + 11, wh_buffer_text(&name));
    wh_buffer_put(&text, event->change.mixed ? " It alternates too fast to tell each turn." : "");
    wh_buffer_put(&text, event->change.move_count ? " Changed: " : "");
    json_t *moves = put_moves(&text, &known->functions, &event->change);
    wh_buffer_put(&text, event->change.move_count ? "." : "");
    json_t *item = wh_watch_event(phase->role == WH_SERVING ? "phase" : "background", event->time,
                                  wh_json_buffer(&text));
    wh_json_set(&item, "start", wh_json_time(event->change.start / 1000));
    wh_watch_describe_phase(&item, known, phase);
    wh_json_set(&item, "moves", moves);
    return item;
}

json_t *wh_watch_event_of(const wh_phase_catalog *known, const wh_event *event) {
    if (event->kind == WH_CHANGE_EVENT)
        return change_event(known, event);
    return event->kind == WH_PHASE_EVENT
               ? phase_event(known, event)
               : wh_watch_fault_event(event->time, event->phase, &event->fault);
}

json_t *wh_watch_end_event(const wh_probe *probe, const wh_phase_catalog *known, bool ended,
                           int status) {
    WH_LOCAL_BUFFER(text);
    wh_budget cost = wh_probe_cost(probe);
    size_t phases = 0, recurring = 0;
    for (size_t i = 0; i < known->count; i++) {
        phases += known->phases[i]->role == WH_SERVING;
        recurring += known->phases[i]->role == WH_SERVING && known->phases[i]->count > 1;
    }
    if (ended && status >= 0 && WIFEXITED(status))
        wh_buffer_format(&text, "The process exited with status %d. ", WEXITSTATUS(status));
    else if (ended)
        wh_buffer_put(&text, "The process has ended. ");
    wh_buffer_format(&text,
                     "%zu phase%s known, of which %zu recur%s. whorl took %s of a core, and an "
                     "estimated %s of the process's CPU time.",
                     phases, phases == 1 ? " is" : "s are", recurring, recurring == 1 ? "s" : "",
                     wh_number_percent(cost.own).text, wh_number_percent(cost.server).text);
    json_t *event = wh_watch_event("end", probe->snapshot.time, wh_json_buffer(&text));
    wh_json_set(&event, "cpu_share", wh_json_number(cost.own));
    wh_json_set(&event, "overhead", wh_json_number(cost.server));
    return event;
}

void wh_watch_show_event(wh_page *page, const json_t *event, bool first) {
    if (!page->csv) {
        char lead[48];
        snprintf(lead, sizeof lead, "%-24s  %-10s  ", wh_json_text(event, "time"),
                 wh_json_text(event, "event"));
        page->width = SIZE_MAX / 2; /* One line for each. */
        wh_page_paragraph(page, lead, wh_json_text(event, "reason"));
        return;
    }
    wh_buffer_format(&page->text, "%s%s,%s,%s,", first ? "time,event,start,phase,reason\n" : "",
                     wh_json_text(event, "time"), wh_json_text(event, "event"),
                     wh_json_text(event, "start"));
    if (wh_json_size(event, "phase"))
        wh_buffer_format(&page->text, "%zu", wh_json_size(event, "phase"));
    wh_buffer_put(&page->text, ",");
    wh_csv_put_text(&page->text, wh_json_text(event, "reason"));
    wh_buffer_put(&page->text, "\n");
}
