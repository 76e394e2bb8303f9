#include "watch/session.h"

#include "watch/events.h"
#include "watch/store.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READINGS_KEPT = 120, READINGS_TO_SAVE = 60 };

typedef struct {
    const wh_watch_options *options;
    const wh_run *caller;
    int *exit_status;
    wh_run
        run; /* The caller's, but never cancelled: what was seen is still to be saved and told. */
    char name[256];
    pid_t child;
    bool attached, told_any;
    wh_probe probe;
    wh_watcher watcher;
    wh_watch_view view;
    wh_counter_reading readings[READINGS_KEPT];
    size_t reading_count;
} session;

static bool is_live(const session *self) {
    return self->options->form == WH_WATCH_LIVE && !self->child;
}

static wh_status write_page(session *self, wh_page *page) {
    WH_AUTO(wh_buffer_free) wh_buffer text = page->text;
    WH_TRY(wh_buffer_status(&text));
    return self->options->write(&self->run, &text);
}

/* It takes over the event. */
static wh_status tell(session *self, json_t *given) {
    json_auto_t *event = given;
    wh_page page = {.csv = self->options->form == WH_WATCH_CSV};
    if (!event)
        return WH_NO_MEMORY;
    if (is_live(self) && !self->probe.family.ended &&
        strcmp(wh_json_text(event, "event"), "end") != 0) {
        wh_watch_view_note(&self->view, event);
        return WH_OK;
    }
    if (self->options->form == WH_WATCH_JSON) {
        page.text.failed |= wh_json_write(&page.text, event, false) != WH_OK;
        wh_buffer_put(&page.text, "\n");
    } else {
        wh_watch_show_event(&page, event, !self->told_any);
    }
    self->told_any = true;
    return write_page(self, &page);
}

static void copy_name(char *to, size_t size, const char *from) {
    WH_LOCAL_BUFFER(text);
    wh_utf8_repair(&text, wh_slice_of(from));
    snprintf(to, size, "%s", wh_buffer_text(&text));
    wh_text_make_printable(to);
}

static wh_status apply_labels(session *self) {
    wh_strings labels = self->options->phase_labels;
    wh_phase_catalog *known = &self->watcher.catalog;
    for (size_t i = 0; i < labels.count; i++) {
        char *rest = NULL;
        unsigned long id = strtoul(labels.items[i], &rest, 10);
        if (*rest != '=' || id == 0 || id > known->count)
            return WH_MISUSE(
                &self->run,
                "--name-phase takes PHASE=NAME, as in 3=checkout. The store has %zu phases of %s.",
                known->count, self->name);
        copy_name(known->phases[id - 1]->workload, sizeof known->phases[id - 1]->workload,
                  rest + 1);
    }
    return WH_OK;
}

static wh_status save(session *self) {
    WH_TRY(wh_readings_save(&self->run, self->options->store, self->name, self->readings,
                            self->reading_count));
    self->reading_count = 0;
    return wh_phase_catalog_save(&self->run, self->options->store, self->name,
                                 &self->watcher.catalog);
}

static wh_status open_store(session *self) {
    const char *name = self->options->name;
    copy_name(self->name, sizeof self->name,
              name ? name : self->probe.family.processes.items->stat.name);
    if (!self->options->store)
        return WH_OK;
    WH_TRY(wh_phase_catalog_load(&self->run, self->options->store, self->name,
                                 &self->watcher.catalog));
    WH_TRY(apply_labels(self));
    return save(self);
}

static wh_status attach(session *self) {
    const wh_watch_options *options = self->options;
    char *const *words = (char *const *)options->command;
    int problem = words ? posix_spawnp(&self->child, *words, NULL, NULL, words, environ) : 0;
    if (problem)
        return WH_FAIL(&self->run, "cannot run \"%s\": %s.", *words, strerror(problem));
    self->attached = true;
    return wh_probe_open(&self->run, &self->probe, self->child ? self->child : options->pid,
                         options->use_perf, options->budget, &self->watcher.catalog.functions);
}

static wh_status take_reading(session *self) {
    if (self->probe.family.replaced)
        WH_TRY(tell(
            self, wh_watch_event(
                      "notice", self->probe.snapshot.time,
                      json_string(
                          "The process now runs another program. whorl goes on with that one."))));
    self->probe.family.replaced = false;
    char *notice = self->probe.unwinder.notice;
    if (*notice)
        WH_TRY(
            tell(self, wh_watch_event("notice", self->probe.snapshot.time, json_string(notice))));
    *notice = '\0';
    if (self->options->store)
        self->readings[self->reading_count++] = self->probe.reading;
    /* A store that is busy gets a second chance before anything is lost. */
    wh_status status =
        self->reading_count && self->reading_count % READINGS_TO_SAVE == 0 ? save(self) : WH_OK;
    if (status != WH_OK && (self->reading_count == 0 || self->reading_count == READINGS_KEPT))
        return status;
    wh_page page = {.width = self->options->width};
    if (is_live(self))
        wh_watch_view_draw(&page, &self->view, self->name, &self->probe, &self->watcher);
    return write_page(self, &page);
}

static wh_status follow(session *self) {
    const char *workload = self->options->workload;
    wh_watcher *watcher = &self->watcher;
    wh_probe *probe = &self->probe;
    copy_name(watcher->workload, sizeof watcher->workload, workload ? workload : "");
    WH_TRY(tell(self, wh_watch_start_event(probe, self->name, watcher->catalog.count)));
    while (wh_run_check_cancelled(self->caller) == WH_OK) {
        if (!wh_probe_tick(probe)) {
            probe->family.ended = true;
            break;
        }
        WH_TRY(wh_watcher_push(watcher, &probe->snapshot,
                               probe->has_reading ? &probe->reading : NULL));
        for (const wh_event *event = watcher->events;
             event < watcher->events + watcher->event_count; event++) {
            WH_TRY(tell(self, wh_watch_event_of(&watcher->catalog, event)));
        }
        if (probe->has_reading)
            WH_TRY(take_reading(self));
    }
    return WH_OK;
}

/* A command that whorl started is told to stop with it, and is waited for. */
static int reap(session *self) {
    int status = -1;
    if (!self->probe.family.ended)
        kill(self->child, SIGTERM);
    while (waitpid(self->child, &status, 0) < 0 && errno == EINTR)
        continue;
    self->child = 0;
    *self->exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return status;
}

static wh_status finish(session *self) {
    bool ended = self->probe.family.ended;
    int status = self->child ? reap(self) : ended ? wh_probe_exit_status(&self->probe) : -1;
    if (ended && status >= 0 && WIFSIGNALED(status) && WTERMSIG(status) != SIGTERM &&
        WTERMSIG(status) != SIGINT)
        WH_TRY(tell(self, wh_watch_crash_event(self->probe.snapshot.time,
                                               self->watcher.trackers[WH_SERVING].phase, status)));
    WH_TRY(wh_watcher_finish(&self->watcher));
    if (self->options->store)
        WH_TRY(save(self));
    return tell(self, wh_watch_end_event(&self->probe, &self->watcher.catalog, ended, status));
}

static wh_status run_session(session *self) {
    WH_TRY(wh_watcher_start(&self->watcher, self->options->method));
    if (!self->options->pid && !self->options->command)
        return open_store(self);
    WH_TRY(attach(self));
    WH_TRY(open_store(self));
    WH_TRY(follow(self));
    return finish(self);
}

wh_status wh_watch(wh_run *run, const wh_watch_options *options, int *exit_status) {
    session *self = calloc(1, sizeof *self);
    if (!self)
        return WH_NO_MEMORY;
    self->options = options;
    self->caller = run;
    self->exit_status = exit_status;
    self->run = (wh_run){.threads = 1, .seed = run->seed};
    wh_status status = run_session(self);
    memcpy(run->message, self->run.message, sizeof self->run.message);
    if (self->child)
        reap(self);
    if (self->attached)
        wh_probe_close(&self->probe);
    wh_watcher_free(&self->watcher);
    json_decref(self->view.events);
    wh_run_reset(&self->run);
    free(self);
    return status;
}
