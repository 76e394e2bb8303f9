#include "watch/events.h"

#include "math/order_statistics.h"

enum { TOP_FUNCTIONS = 8, MARGIN = 8 };

void wh_watch_view_note(wh_watch_view *view, const json_t *event) {
    view->events = view->events ? view->events : json_array();
    if (strcmp(wh_json_text(event, "event"), "change") != 0)
        json_array_append(view->events, (json_t *)event);
    if (json_array_size(view->events) > WH_EVENTS_IN_VIEW)
        json_array_remove(view->events, 0);
}

static void draw_timeline(wh_page *page, const wh_watch_view *view) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t count = WH_MIN(
        view->steps, WH_MIN(WH_MAX(page->width, 2 * (size_t)MARGIN) - MARGIN, WH_TIMELINE_STEPS));
    double most = 0.1;
    for (size_t k = view->steps - count; k < view->steps; k++)
        most = fmax(most, view->timeline[k % WH_TIMELINE_STEPS].cpu);
    wh_buffer_put(&page->text, "CPU    ");
    for (size_t k = view->steps - count; k < view->steps; k++)
        wh_buffer_put(&page->text,
                      bars[(size_t)(7.99 * view->timeline[k % WH_TIMELINE_STEPS].cpu / most)]);
    wh_buffer_put(&page->text, "\nPhase  ");
    for (size_t k = view->steps - count, last = 0, written = k; k < view->steps; k++) {
        size_t phase = view->timeline[k % WH_TIMELINE_STEPS].phase, before = page->text.length;
        if (k < written)
            continue;
        if (phase && phase != last)
            wh_buffer_format(&page->text, "%zu", phase);
        else
            wh_buffer_put(&page->text, phase ? "-" : " ");
        written = k + page->text.length - before;
        last = phase;
    }
    wh_buffer_put(&page->text, "\n");
}

/* Where the time goes is in the leaves. */
static void draw_functions(wh_page *page, const wh_watcher *watcher) {
    const wh_change_detector *detector = &watcher->trackers[WH_SERVING].detector;
    const wh_history *history = &detector->history;
    const wh_functions *functions = &watcher->catalog.functions;
    wh_table table = {0};
    size_t count = wh_functions_count(functions);
    double *leaves = WH_NEW(&table.pool, double, count);
    for (size_t i = detector->first_stack; leaves && i < history->stack_count; i++)
        leaves[*wh_stack_at(history, i)->stack.functions] += wh_stack_at(history, i)->weight;
    const size_t *order = leaves ? wh_order_descending(&table.pool, leaves, count) : NULL;
    for (size_t i = 0; order && i < WH_MIN(count, TOP_FUNCTIONS) && leaves[order[i]] > 0; i++) {
        WH_LOCAL_BUFFER(name);
        wh_function_put_name(&name, functions, order[i]);
        if (i == 0)
            wh_table_columns(&table, ">Running|>On the stack|Function");
        wh_table_percent(&table, leaves[order[i]] / detector->stretch.total);
        wh_table_percent(&table, wh_stack_share(&detector->stretch, order[i]));
        wh_table_text(&table, wh_buffer_text(&name));
    }
    wh_page_table(page, &table);
}

static wh_phrase amount_of(const wh_probe *probe, wh_count kind) {
    wh_metric metric = wh_count_metric(kind);
    return isnan(probe->reading.values[kind])
               ? (wh_phrase){"unknown"}
               : wh_metric_format(&metric, probe->reading.values[kind]);
}

void wh_watch_view_draw(wh_page *page, wh_watch_view *view, const char *name, const wh_probe *probe,
                        const wh_watcher *watcher) {
    const wh_phase_tracker *tracker = &watcher->trackers[WH_SERVING];
    const wh_live_phase *phase = tracker->told ? NULL : tracker->phase;
    const char *workload = phase ? wh_phase_catalog_workload(&watcher->catalog, phase) : NULL;
    WH_LOCAL_BUFFER(title);
    view->timeline[view->steps % WH_TIMELINE_STEPS].phase = phase ? phase->id : 0;
    view->timeline[view->steps++ % WH_TIMELINE_STEPS].cpu = probe->reading.values[WH_COUNT_CPU];
    wh_buffer_put(&page->text, "\033[H\033[J");
    wh_page_say(page, "%s: CPU %s, memory %s, disk %s. whorl takes %s of a core. Ctrl-C ends it.",
                name, amount_of(probe, WH_COUNT_CPU).text, amount_of(probe, WH_COUNT_MEMORY).text,
                amount_of(probe, WH_COUNT_DISK).text,
                wh_number_percent(wh_probe_cost(probe).own).text);
    wh_page_gap(page);
    draw_timeline(page, view);
    wh_page_gap(page);
    if (phase)
        wh_phase_catalog_put_name(&title, &watcher->catalog, phase);
    if (phase)
        wh_page_say(page, "Now in phase %zu: %s%s%s", phase->id, workload ? workload : "",
                    workload ? ", by " : "", wh_buffer_text(&title));
    else
        wh_page_say(page, "Now in a phase that is yet to be recognised.");
    wh_page_gap(page);
    draw_functions(page, watcher);
    wh_page_gap(page);
    WH_JSON_EACH(event, view->events) {
        char lead[16];
        snprintf(lead, sizeof lead, "%.8s  ", wh_json_text(event, "time") + 11);
        wh_page_paragraph(page, lead, wh_json_text(event, "reason"));
    }
}
