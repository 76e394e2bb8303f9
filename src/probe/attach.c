#include "probe/attach.h"

#include "base/file.h"
#include "probe/family.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>

/* A server that never stops starting threads is taken as it is after this long. */
#define PATIENCE WH_INSTANTS_A_SECOND
/* A thread is listed only a little after it has inherited its events, or failed to. */
static const struct timespec birth = {0, 2000000};

static wh_status list_threads(int proc, pid_t root, wh_pids *threads) {
    WH_AUTO(wh_list_free) wh_pids processes = {0};
    WH_LOCAL_BUFFER(text);
    threads->count = 0;
    WH_TRY(WH_PUSH(&processes, root));
    for (size_t p = 0; p < WH_MIN(processes.count, WH_MOST_PROCESSES); p++) {
        char path[64];
        size_t first = threads->count;
        snprintf(path, sizeof path, "%d/task", processes.items[p]);
        WH_TRY(wh_proc_list(proc, path, threads));
        for (size_t t = first; t < threads->count; t++) {
            snprintf(path, sizeof path, "%d/task/%d/children", processes.items[p],
                     threads->items[t]);
            if (!wh_proc_read_all(proc, path, &text))
                continue;
            for (char *at = text.data; strchr(at, ' '); at = strchr(at, ' ') + 1)
                WH_TRY(WH_PUSH(&processes, (pid_t)strtol(at, NULL, 10)));
        }
    }
    return WH_OK;
}

static int compare_pids(const void *left, const void *right) {
    return WH_COMPARE(*(const pid_t *)left, *(const pid_t *)right);
}

static bool has_newcomer(wh_pids *before, const wh_pids *after) {
    WH_SORT(before->items, before->count, compare_pids);
    for (size_t i = 0; before->count && i < after->count; i++)
        if (!bsearch(&after->items[i], before->items, before->count, sizeof(pid_t), compare_pids))
            return true;
    return false;
}

static int open_events(const wh_pids *threads, wh_sampler *sampler, wh_hardware *hardware) {
    for (size_t i = 0; i < threads->count; i++) {
        int problem = wh_sampler_add(sampler, threads->items[i]);
        if (problem && problem != ESRCH)
            return problem;
        wh_hardware_add(hardware, threads->items[i]);
    }
    return 0;
}

/* A thread that starts between the listing and its parent's event is never sampled, and nor is any
 * that it starts. Nothing says whether a newcomer has inherited, and a second event would count it
 * twice, so all is done again until there is none. */
int wh_attach(int proc, pid_t root, wh_sampler *sampler, wh_hardware *hardware) {
    WH_AUTO(wh_list_free) wh_pids before = {0};
    WH_AUTO(wh_list_free) wh_pids after = {0};
    /* A machine's first event takes tens of milliseconds to open. This one takes that wait. */
    struct perf_event_attr dummy = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
    WH_AUTO(wh_file_close) int first = wh_perf_open(&dummy, 0, -1, &(bool){true});
    (void)first;
    for (int64_t deadline = wh_uptime() + PATIENCE;;) {
        int problem = list_threads(proc, root, &before) == WH_OK
                          ? open_events(&before, sampler, hardware)
                          : ENOMEM;
        if (problem || wh_uptime() > deadline)
            return problem;
        nanosleep(&birth, NULL);
        if (list_threads(proc, root, &after) != WH_OK || !has_newcomer(&before, &after))
            return 0;
        wh_sampler_free(sampler);
        wh_hardware_free(hardware);
    }
}
