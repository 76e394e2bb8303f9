#include "probe/roles.h"

#include "probe/proc.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Half a second with less CPU time than this says nothing of who does the work. */
#define IDLE_SECONDS 0.01
/* Earlier labour fades by this factor twice a second, so it halves in 17 seconds. */
#define FADING 0.98

wh_thread_role wh_thread_role_of(const char *name) {
    static const char *const marks[WH_THREAD_ROLES] = {
        [WH_SERVING] = "",
        [WH_COMPILING] = "C1 Compiler|C2 Compiler|JVMCI|Sweeper thread",
        [WH_COLLECTING] =
            ("GC Thread|GC task|G1 |VM Thread|VM "
             "Periodic|ZWorker|ZDriver|ZDirector|ZStat|Shenandoah|Finalizer|Reference Handl|"
             "Service Thread|Monitor "
             "Deflati|jemalloc_bg|autovacuum|mc-lru|mc-itemcrawler|mc-slabmaint|mc-assocmaint|"
             "purge"),
        [WH_FLUSHING] =
            ("flush|checkpoint|background "
             "writ|walwriter|bio_|redis-rdb|redis-aof|compaction|page_cleaner|MVStore|mc-log")};
    for (wh_thread_role role = WH_COMPILING; role <= WH_FLUSHING; role++)
        for (wh_slice rest = wh_slice_of(marks[role]), mark; wh_slice_split(&rest, '|', &mark);)
            for (const char *at = name; *at; at++)
                if (strncasecmp(at, mark.data, mark.length) == 0)
                    return role;
    return WH_SERVING;
}

wh_thread_role wh_thread_named_role(int folder, pid_t process, pid_t thread) {
    char path[48], text[64];
    snprintf(path, sizeof path, "task/%d/comm", thread);
    wh_proc_read(folder, path, text, sizeof text);
    wh_thread_role role = wh_thread_role_of(text);
    if (role || thread != process)
        return role;
    wh_proc_read(folder, "cmdline", text, sizeof text);
    const char *title = strstr(text, ": "); /* As in "postgres: checkpointer". */
    return title ? wh_thread_role_of(title) : WH_SERVING;
}

bool wh_is_socket(int folder, uint64_t argument) {
    enum { MOST_FILES = 1 << 24 };
    char path[32], target[32] = "";
    /* Under systemd, the log is a socket too. */
    if (argument <= STDERR_FILENO || argument >= MOST_FILES)
        return false;
    snprintf(path, sizeof path, "fd/%d", (int)argument);
    return readlinkat(folder, path, target, sizeof target - 1) > 0 &&
           (strncmp(target, "socket:", 7) == 0 || strcmp(target, "anon_inode:[eventpoll]") == 0);
}

wh_thread_habit wh_thread_blocked_habit(int folder, pid_t thread) {
    /* By their numbers on x86-64. Their files are in memory, and are taken for sockets. */
    enum { POLL = 7, SELECT = 23, PSELECT = 270, PPOLL = 271 };
    char path[48], text[256], *rest = text;
    snprintf(path, sizeof path, "task/%d/syscall", thread);
    if (!wh_proc_read(folder, path, text, sizeof text) || !wh_is_digit(*text))
        return WH_UNKNOWN_HABIT;
    long call = strtol(text, &rest, 10);
    uint64_t first = strtoull(rest, NULL, 16);
    bool polls = call == POLL || call == SELECT || call == PSELECT || call == PPOLL;
    /* A poll of no files is a way to sleep. */
    return (polls ? first != 0 : wh_is_socket(folder, first)) ? WH_USES_SOCKETS : WH_AIDE;
}

void wh_labour_add(wh_labour *self, const wh_labour *latest) {
    if (latest->cpu[WH_USES_SOCKETS] + latest->cpu[WH_AIDE] < IDLE_SECONDS)
        return;
    for (wh_thread_habit habit = 0; habit < WH_HABITS; habit++) {
        self->cpu[habit] = FADING * self->cpu[habit] + latest->cpu[habit];
        self->switches[habit] = FADING * self->switches[habit] + latest->switches[habit];
    }
    /* It takes twice as much to undo the verdict, so that it does not flap. */
    double slack = self->aides_in_background ? 2 : 1;
    self->aides_in_background =
        self->cpu[WH_AIDE] < slack * self->cpu[WH_USES_SOCKETS] / 2 &&
        self->switches[WH_AIDE] < slack * self->switches[WH_USES_SOCKETS] / 4;
}
