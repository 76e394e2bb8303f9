#include "probe/family.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A background thread gets a meter if it has this many samples, or runs for this long, between two
 * surveys. When it is first seen, it goes by the seconds that it has run so far. */
enum { BUSY_SAMPLES = 10 };
#define BUSY_SECONDS 0.002
#define BUSY_LIFETIME 0.1

static wh_thread *find_thread(wh_process *process, pid_t id) {
    for (size_t i = 0; i < process->threads.count; i++)
        if (process->threads.items[i].id == id)
            return &process->threads.items[i];
    wh_thread thread = {id, wh_thread_named_role(process->space.folder, process->space.pid, id)};
    if (process->threads.count == WH_MOST_THREADS || WH_PUSH(&process->threads, thread) != WH_OK)
        return NULL;
    return &process->threads.items[process->threads.count - 1];
}

static wh_thread_role role_of(const wh_family *self, const wh_thread *thread) {
    return !thread->named_role && thread->habit == WH_AIDE && self->labour.aides_in_background
               ? WH_OTHER_BACKGROUND
               : thread->named_role;
}

wh_thread_role wh_family_sampled(wh_family *self, wh_process *process, const wh_raw_sample *sample,
                                 bool *metered) {
    wh_thread *thread = find_thread(process, sample->thread);
    *metered = false;
    if (!thread)
        return WH_SERVING;
    if (!thread->named_role && thread->habit != WH_USES_SOCKETS &&
        wh_is_socket(process->space.folder, sample->call_argument))
        thread->habit = WH_USES_SOCKETS;
    wh_thread_role role = role_of(self, thread);
    *metered = wh_meters_follow(&self->meters, process->space.folder, thread->id, role,
                                ++thread->samples >= BUSY_SAMPLES);
    return role;
}

static uint64_t program_of(int folder) {
    struct stat about;
    return fstatat(folder, "exe", &about, 0) == 0 ? about.st_ino : 0;
}

static wh_process *member(wh_family *self, pid_t pid) {
    for (size_t i = 0; i < self->processes.count; i++)
        if (self->processes.items[i].space.pid == pid)
            return &self->processes.items[i];
    return NULL;
}

wh_process *wh_family_find_kin(wh_family *self, pid_t pid) {
    pid_t *stranger = &self->strangers[(size_t)pid % WH_KNOWN_STRANGERS];
    wh_process *known = member(self, pid);
    if (known || *stranger == pid)
        return known;
    char path[32], text[2048];
    wh_proc_stat stat;
    snprintf(path, sizeof path, "%d/stat", pid);
    if (wh_proc_read(self->proc, path, text, sizeof text) && wh_proc_stat_parse(text, &stat) &&
        member(self, stat.parent))
        return wh_family_find(self, pid);
    *stranger = pid;
    return NULL;
}

wh_process *wh_family_find(wh_family *self, pid_t pid) {
    wh_process *known = member(self, pid);
    if (known)
        return known;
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

/* What one survey adds up. */
typedef struct {
    double *counts;
    wh_labour labour;
    wh_pids children;
} tally;

static void survey_thread(wh_family *self, wh_process *process, wh_thread *thread, tally *sums) {
    enum { SURVEYS_TO_NAME = 4, SURVEYS_FOR_CHILDREN = 8 };
    char path[48], text[4096], *at = text;
    int folder = process->space.folder;
    if (thread->surveys < SURVEYS_TO_NAME)
        thread->named_role = wh_thread_named_role(folder, process->space.pid, thread->id);
    snprintf(path, sizeof path, "task/%d/schedstat", thread->id);
    if (wh_proc_read(folder, path, text, sizeof text)) {
        /* The wait is in hundredths of a second, so that its rate is a percentage. */
        double cpu = strtod(at, &at) / 1e9, wait = strtod(at, &at) / 1e7,
               switches = strtod(at, &at), ran = thread->surveys ? cpu - thread->cpu : 0;
        if (!thread->named_role && thread->habit != WH_USES_SOCKETS && cpu > thread->cpu) {
            wh_thread_habit habit = wh_thread_blocked_habit(folder, thread->id);
            thread->habit = habit ? habit : thread->habit;
        }
        wh_thread_role role = role_of(self, thread);
        if (thread->surveys) {
            sums->counts[WH_COUNT_WAIT] += role == WH_SERVING ? wait - thread->wait : 0;
            sums->counts[WH_COUNT_SWITCHES] += switches - thread->switches;
        }
        if (thread->surveys && !thread->named_role) {
            sums->labour.cpu[thread->habit] += ran;
            sums->labour.switches[thread->habit] += switches - thread->switches;
        }
        wh_meters_follow(&self->meters, folder, thread->id, role,
                         thread->surveys ? ran >= BUSY_SECONDS : cpu >= BUSY_LIFETIME);
        thread->cpu = cpu;
        thread->wait = wait;
        thread->switches = switches;
    }
    thread->samples = 0;
    thread->seen = true;
    snprintf(path, sizeof path, "task/%d/children", thread->id);
    if ((thread->surveys++ % SURVEYS_FOR_CHILDREN == 0 || thread->id == process->space.pid) &&
        wh_proc_read(folder, path, text, sizeof text))
        for (at = text;
             strchr(at, ' ') && WH_PUSH(&sums->children, (pid_t)strtol(at, NULL, 10)) == WH_OK;)
            at = strchr(at, ' ') + 1;
}

static void survey_threads(wh_family *self, wh_process *process, tally *sums) {
    WH_AUTO(wh_list_free) wh_pids ids = {0};
    size_t kept = 0;
    wh_proc_list(process->space.folder, "task", &ids);
    for (size_t i = 0; i < ids.count; i++) {
        wh_thread *thread = find_thread(process, ids.items[i]);
        if (thread)
            survey_thread(self, process, thread, sums);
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
    tally sums = {counts};
    memset(self->strangers, 0, sizeof self->strangers);
    counts[WH_COUNT_MEMORY] = 0;
    counts[WH_COUNT_PAGE_CACHE] = wh_proc_read(self->proc, "meminfo", text, sizeof text)
                                      ? wh_proc_field(text, "Cached") * 1024
                                      : NAN;
    for (size_t i = 0; i < self->processes.count; i++) {
        sums.children.count = 0;
        wh_process *process = &self->processes.items[i];
        /* A main thread that has left before the others is a zombie too, but its process goes on.
         */
        bool alive = wh_proc_stat_read(process->space.folder, &process->stat);
        if (alive)
            survey_threads(self, process, &sums);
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
        for (size_t child = 0; child < sums.children.count; child++)
            wh_family_find(self, sums.children.items[child]);
    }
    wh_list_free(&sums.children);
    wh_labour_add(&self->labour, &sums.labour);
}

void wh_family_free(wh_family *self) {
    for (size_t i = 0; i < self->processes.count; i++)
        free_process(&self->processes.items[i]);
    wh_list_free(&self->processes);
    wh_meters_free(&self->meters);
    close(self->proc);
}
