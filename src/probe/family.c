#include "probe/family.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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
    for (wh_thread_role role = WH_COMPILING; role < WH_THREAD_ROLES; role++)
        for (wh_slice rest = wh_slice_of(marks[role]), mark; wh_slice_split(&rest, '|', &mark);)
            for (const char *at = name; *at; at++)
                if (strncasecmp(at, mark.data, mark.length) == 0)
                    return role;
    return WH_SERVING;
}

static wh_thread_role read_role(const wh_process *process, pid_t thread) {
    char path[48], text[64];
    snprintf(path, sizeof path, "task/%d/comm", thread);
    wh_proc_read(process->space.folder, path, text, sizeof text);
    wh_thread_role role = wh_thread_role_of(text);
    if (role || thread != process->space.pid)
        return role;
    wh_proc_read(process->space.folder, "cmdline", text, sizeof text);
    const char *title = strstr(text, ": "); /* As in "postgres: checkpointer". */
    return title ? wh_thread_role_of(title) : WH_SERVING;
}

static wh_thread *find_thread(wh_process *process, pid_t id) {
    for (size_t i = 0; i < process->threads.count; i++)
        if (process->threads.items[i].id == id)
            return &process->threads.items[i];
    if (process->threads.count == WH_MOST_THREADS ||
        WH_PUSH(&process->threads, (wh_thread){id, read_role(process, id)}) != WH_OK)
        return NULL;
    return &process->threads.items[process->threads.count - 1];
}

wh_thread_role wh_process_role(wh_process *process, pid_t thread) {
    const wh_thread *found = find_thread(process, thread);
    return found ? found->role : WH_SERVING;
}

static uint64_t program_of(int folder) {
    struct stat about;
    return fstatat(folder, "exe", &about, 0) == 0 ? about.st_ino : 0;
}

wh_process *wh_family_find(wh_family *self, pid_t pid) {
    for (size_t i = 0; i < self->processes.count; i++)
        if (self->processes.items[i].space.pid == pid)
            return &self->processes.items[i];
    char name[16];
    snprintf(name, sizeof name, "%d", pid);
    wh_process process = {{openat(self->proc, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC), pid}};
    if (process.space.folder < 0)
        return NULL;
    process.program = program_of(process.space.folder);
    process.cpu = NAN;
    if (self->processes.count < WH_MOST_PROCESSES &&
        clock_getcpuclockid(pid, &process.clock) == 0 &&
        wh_proc_stat_read(process.space.folder, &process.stat) &&
        WH_PUSH(&self->processes, process) == WH_OK)
        return &self->processes.items[self->processes.count - 1];
    close(process.space.folder);
    return NULL;
}

double wh_family_cpu(wh_family *self) {
    double used = 0;
    for (wh_process *process = self->processes.items;
         process < self->processes.items + self->processes.count; process++) {
        struct timespec time;
        if (clock_gettime(process->clock, &time) != 0) {
            self->ended |= process == self->processes.items;
            continue;
        }
        double cpu = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
        used += fmax(cpu - process->cpu, 0);
        process->cpu = cpu;
    }
    return used;
}

static void free_process(wh_process *process) {
    wh_address_space_clear(&process->space);
    wh_list_free(&process->threads);
    close(process->space.folder);
}

static void survey_thread(wh_process *process, wh_thread *thread, double *counts,
                          wh_pids *children) {
    enum { SURVEYS_TO_NAME = 4, SURVEYS_FOR_CHILDREN = 8 };
    char path[48], text[4096], *at = text;
    snprintf(path, sizeof path, "task/%d/schedstat", thread->id);
    if (wh_proc_read(process->space.folder, path, text, sizeof text)) {
        strtod(at, &at);
        /* Nanoseconds to hundredths of a second, so that the rate is a percentage. */
        double wait = strtod(at, &at) / 1e7, switches = strtod(at, &at);
        counts[WH_COUNT_WAIT] +=
            thread->surveys && thread->role == WH_SERVING ? wait - thread->wait : 0;
        counts[WH_COUNT_SWITCHES] += thread->surveys ? switches - thread->switches : 0;
        thread->wait = wait;
        thread->switches = switches;
    }
    thread->role =
        thread->surveys < SURVEYS_TO_NAME ? read_role(process, thread->id) : thread->role;
    thread->seen = true;
    snprintf(path, sizeof path, "task/%d/children", thread->id);
    if ((thread->surveys++ % SURVEYS_FOR_CHILDREN == 0 || thread->id == process->space.pid) &&
        wh_proc_read(process->space.folder, path, text, sizeof text))
        for (at = text; strchr(at, ' ') && WH_PUSH(children, (pid_t)strtol(at, NULL, 10)) == WH_OK;)
            at = strchr(at, ' ') + 1;
}

static void survey_threads(wh_process *process, double *counts, wh_pids *children) {
    WH_AUTO(wh_list_free) wh_pids ids = {0};
    size_t kept = 0;
    wh_proc_list(process->space.folder, "task", &ids);
    for (size_t i = 0; i < ids.count; i++) {
        wh_thread *thread = find_thread(process, ids.items[i]);
        if (thread)
            survey_thread(process, thread, counts, children);
    }
    for (size_t i = 0; i < process->threads.count; i++)
        if (process->threads.items[i].seen) {
            process->threads.items[kept] = process->threads.items[i];
            process->threads.items[kept++].seen = false;
        }
    process->threads.count = kept;
}

/* Linux counts a process's disk traffic in bytes, so an operation here is a page of it. */
static void survey_process(wh_process *process, bool root, double *counts) {
    char text[1024], *at = text;
    double page = (double)sysconf(_SC_PAGESIZE);
    wh_proc_read(process->space.folder, "io", text, sizeof text);
    double totals[WH_COUNTS] = {
        [WH_COUNT_MAJOR_FAULTS] = process->stat.major_faults,
        [WH_COUNT_MINOR_FAULTS] = process->stat.minor_faults,
        [WH_COUNT_DISK] =
            (wh_proc_field(text, "read_bytes") + wh_proc_field(text, "write_bytes")) / page};
    for (wh_count kind = 0; kind < WH_COUNTS; kind++) {
        bool known = process->threads.count && process->threads.items->surveys > 1 &&
                     (root || !isnan(totals[kind] - process->totals[kind]));
        counts[kind] += known ? totals[kind] - process->totals[kind] : 0;
        process->totals[kind] = totals[kind];
    }
    /* What children share with their parent counts once. */
    wh_proc_read(process->space.folder, "statm", text, sizeof text);
    strtod(at, &at);
    double resident = strtod(at, &at), shared = strtod(at, &at);
    counts[WH_COUNT_MEMORY] += (resident - (root ? 0 : shared)) * page;
}

void wh_family_survey(wh_family *self, double counts[WH_COUNTS]) {
    char text[512];
    counts[WH_COUNT_MEMORY] = 0;
    counts[WH_COUNT_PAGE_CACHE] = wh_proc_read(self->proc, "meminfo", text, sizeof text)
                                      ? wh_proc_field(text, "Cached") * 1024
                                      : NAN;
    for (size_t i = 0; i < self->processes.count; i++) {
        WH_AUTO(wh_list_free) wh_pids children = {0};
        wh_process *process = &self->processes.items[i];
        /* A main thread that has left before the others is a zombie too, but its process goes on.
         */
        bool alive = wh_proc_stat_read(process->space.folder, &process->stat);
        if (alive)
            survey_threads(process, counts, &children);
        alive &= process->stat.state != 'Z' || process->threads.count > 1;
        self->ended |= !alive && i == 0;
        if (!alive && i > 0) {
            free_process(process);
            self->processes.items[i--] = self->processes.items[--self->processes.count];
        }
        if (!alive)
            continue;
        uint64_t program = program_of(process->space.folder);
        if (program && program != process->program) {
            wh_address_space_clear(&process->space);
            self->replaced |= i == 0;
            process->program = program;
        }
        survey_process(process, i == 0, counts);
        for (size_t child = 0; child < children.count; child++)
            wh_family_find(self, children.items[child]);
    }
}

void wh_family_free(wh_family *self) {
    for (size_t i = 0; i < self->processes.count; i++)
        free_process(&self->processes.items[i]);
    wh_list_free(&self->processes);
    close(self->proc);
}
