/* Records a process's snapshots as JSON lines, or plays such lines to the detectors:
 *   snapshots record PID TICKS STACKS    until it has as many of both
 *   snapshots play default|paper
 * A line is [time, seconds, cpu by role, memory, stacks, reading or null]. A stack is its time, its
 * role and its functions' names. A reading is its counts, and whether the process is stuck. */
#include "watch/events.h"

#include <stdlib.h>

static wh_watcher watcher;
static wh_probe probe;

static void print(json_t *line) {
    json_dumpf(line, stdout, JSON_COMPACT | JSON_REAL_PRECISION(4));
    json_decref(line);
    puts("");
}

static json_t *stack_item(const wh_stack *stack) {
    json_t *item = json_pack("[I, i]", (json_int_t)stack->time, stack->role);
    for (size_t i = 0; i < stack->depth; i++) {
        WH_LOCAL_BUFFER(name);
        wh_function_put_name(&name, &watcher.catalog.functions, stack->functions[i]);
        wh_json_push(&item, wh_json_buffer(&name));
    }
    return item;
}

static int record(pid_t pid, long ticks, long stacks) {
    enum { NO_PERF = 77 };
    wh_run run = {0};
    const wh_snapshot *snapshot = &probe.snapshot;
    int status =
        wh_probe_open(&run, &probe, pid, true, (wh_budget){0.05, 0.2}, &watcher.catalog.functions)
            ? 1
        : probe.refusal ? NO_PERF
                        : 0;
    for (; status == 0 && (ticks > 0 || stacks > 0) && wh_probe_tick(&probe); ticks--) {
        json_t *items = json_array();
        for (size_t i = 0; i < snapshot->stack_count; i++, stacks--)
            wh_json_push(&items, stack_item(&snapshot->stacks[i]));
        print(
            json_pack("[I, f, o, f, o, o?]", (json_int_t)snapshot->time, snapshot->seconds,
                      wh_json_numbers(snapshot->cpu, WH_THREAD_ROLES, 1), snapshot->memory, items,
                      probe.has_reading
                          ? json_pack("[o, b]", wh_json_numbers(probe.reading.values, WH_COUNTS, 1),
                                      probe.reading.stuck)
                          : NULL));
        fflush(stdout);
    }
    wh_probe_close(&probe);
    return status;
}

static double number_at(const json_t *array, size_t index) {
    return json_number_value(json_array_get(array, index));
}

static void read_snapshot(const json_t *line, wh_snapshot *snapshot) {
    *snapshot = (wh_snapshot){(wh_instant)number_at(line, 0), number_at(line, 1),
                              .memory = number_at(line, 3), probe.stacks};
    for (size_t role = 0; role < WH_THREAD_ROLES; role++)
        snapshot->cpu[role] = number_at(json_array_get(line, 2), role);
    WH_JSON_EACH(item, json_array_get(line, 4)) {
        wh_stack *stack = &probe.stacks[snapshot->stack_count++];
        *stack = (wh_stack){(wh_instant)number_at(item, 0), (uint16_t)number_at(item, 1)};
        uint16_t function = 0;
        for (const char *name;
             (name = json_string_value(json_array_get(item, 2 + stack->frame_count))) &&
             wh_functions_add(&watcher.catalog.functions, name, name, &function);)
            wh_stack_push(stack, function);
    }
}

static int play(wh_method method) {
    wh_status status = wh_watcher_start(&watcher, method);
    wh_counter_reading *reading = &probe.reading;
    for (json_t *line; status == WH_OK && (line = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));
         json_decref(line)) {
        const json_t *counts = json_array_get(json_array_get(line, 5), 0);
        read_snapshot(line, &probe.snapshot);
        *reading =
            (wh_counter_reading){probe.snapshot.time - WH_READING_STEP, probe.snapshot.time,
                                 .stuck = json_is_true(json_array_get(json_array_get(line, 5), 1))};
        for (size_t kind = 0; kind < WH_COUNTS; kind++)
            reading->values[kind] = number_at(counts, kind);
        status = wh_watcher_push(&watcher, &probe.snapshot, counts ? reading : NULL);
        for (size_t i = 0; i < watcher.event_count; i++)
            print(wh_watch_event_of(&watcher.catalog, &watcher.events[i]));
    }
    return (int)status;
}

int main(int count, char **words) {
    int status = count == 5 ? record((pid_t)strtol(words[2], NULL, 10), strtol(words[3], NULL, 10),
                                     strtol(words[4], NULL, 10))
                 : count == 3
                     ? play(strcmp(words[2], "paper") == 0 ? WH_METHOD_PAPER : WH_METHOD_DEFAULT)
                     : 2;
    wh_watcher_free(&watcher);
    return status;
}
