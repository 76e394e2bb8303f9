#include "cli/terminal.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { USUAL_WIDTH = 100, WIDEST = 120, BAR_WIDTH = 30 };
/* Quick work shows no bar. */
#define FIRST_DRAW_SECONDS 0.25
#define REDRAW_SECONDS 0.1

static struct {
    double next_draw;
    bool drawn, silent;
    size_t warnings_shown;
} screen;

size_t wh_terminal_width(void) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
        return USUAL_WIDTH;
    return WH_MIN(size.ws_col, WIDEST);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void draw_progress(void *user, const char *stage, size_t done, size_t total) {
    (void)user;
    if (now() < screen.next_draw)
        return;
    screen.next_draw = now() + REDRAW_SECONDS;
    screen.drawn = true;
    int filled = (int)(done * BAR_WIDTH / total);
    fprintf(stderr, "\r%-17s[%.*s%*s] %3zu%%\033[K", stage, filled,
            "##############################", BAR_WIDTH - filled, "", done * 100 / total);
}

static void clear_progress(void) {
    if (screen.drawn)
        fputs("\r\033[K", stderr);
    screen.drawn = false;
}

void wh_terminal_show_progress(wh_run *run) {
    screen.next_draw = now() + FIRST_DRAW_SECONDS;
    run->progress = isatty(STDERR_FILENO) ? draw_progress : NULL;
}

void wh_terminal_silence_warnings(void) {
    screen.silent = true;
}

void wh_terminal_warn(wh_run *run) {
    clear_progress();
    if (screen.silent || wh_run_fold_warnings(run) != WH_OK)
        return;
    screen.warnings_shown *= screen.warnings_shown <= run->warnings.count;
    while (screen.warnings_shown < run->warnings.count)
        fprintf(stderr, "whorl: note: %s\n", run->warnings.items[screen.warnings_shown++].text);
}

void wh_terminal_error(const char *message) {
    clear_progress();
    fprintf(stderr, "whorl: %s\n", message);
}

wh_status wh_terminal_write(wh_run *run, const wh_buffer *text) {
    wh_terminal_warn(run);
    for (size_t done = 0; done < text->length;) {
        WH_TRY(wh_run_check_cancelled(run));
        ssize_t wrote = write(STDOUT_FILENO, text->data + done, text->length - done);
        if (wrote < 0 && errno != EINTR)
            return wh_file_failure(run, "standard output", "write");
        done += (size_t)WH_MAX(wrote, 0);
    }
    return WH_OK;
}

wh_status wh_terminal_write_text(wh_run *run, const wh_buffer *text) {
    WH_LOCAL_BUFFER(plain);
    wh_buffer_add(&plain, wh_buffer_text(text), text->length);
    WH_TRY(wh_buffer_status(&plain));
    for (size_t at = 0; at < plain.length; at++)
        memset(plain.data + at, '?',
               wh_control_length((wh_slice){plain.data + at, plain.length - at}));
    return wh_terminal_write(run, &plain);
}
