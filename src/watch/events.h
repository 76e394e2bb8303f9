/* The output of `watch`: its events (events.c, fault_events.c), and the live view (live_view.c). */
#pragma once

#include "document/json.h"
#include "document/page.h"
#include "watch/watcher.h"

/* One of the words in `choices`, which has a | between each two. */
json_t *wh_json_choice(const char *choices, size_t index);
/* Every event has `event`, `time` and `reason`. This takes over the reason. */
json_t *wh_watch_event(const char *name, wh_instant time, json_t *reason);
json_t *wh_watch_start_event(const wh_probe *probe, const char *name, size_t known_phases);
/* Adds the keys that say which phase it is. */
void wh_watch_describe_phase(json_t **item, const wh_phase_catalog *known,
                             const wh_live_phase *phase);
json_t *wh_watch_event_of(const wh_phase_catalog *known, const wh_event *event);
json_t *wh_watch_fault_event(wh_instant time, const wh_live_phase *phase, const wh_fault *fault);
/* `status` is as wait gives it, or -1 if that is unknown. */
json_t *wh_watch_crash_event(wh_instant time, const wh_live_phase *phase, int status);
json_t *wh_watch_end_event(const wh_probe *probe, const wh_phase_catalog *known, bool ended,
                           int status);
void wh_watch_show_event(wh_page *page, const json_t *event, bool first);
wh_metric wh_count_metric(wh_count kind);

enum { WH_TIMELINE_STEPS = 120, WH_EVENTS_IN_VIEW = 6 };

/* A zeroed one is empty. */
typedef struct {
    struct {
        size_t phase;
        double cpu;
    } timeline[WH_TIMELINE_STEPS];
    size_t steps;
    json_t *events; /* The last few. */
} wh_watch_view;

void wh_watch_view_note(wh_watch_view *view, const json_t *event);
/* Adds the probe's reading to the timeline, and draws the whole screen. */
void wh_watch_view_draw(wh_page *page, wh_watch_view *view, const char *name, const wh_probe *probe,
                        const wh_watcher *watcher);
