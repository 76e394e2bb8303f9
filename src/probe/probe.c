#include "probe/probe.h"

#include "probe/attach.h"
#include "probe/priority.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST_DUTY 0.1
/* Microseconds. A shorter burst costs more to switch on than it gives, so ticks are skipped. */
#define SHORTEST_BURST 400
/* A process that uses less than this share of a core is idle. */
#define QUIET_CPU 0.015
/* Seconds of CPU within a step, after which it is no longer sampled as idle. */
#define WAKING_CPU 0.02
/* whorl samples an idle process all the time only if it may take this share of a core. */
#define ROOMY_BUDGET 0.02
/* Linux adds to a running thread's CPU time in steps of up to this. */
#define ACCOUNTING_SECONDS 0.01

static wh_instant read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * WH_INSTANTS_A_SECOND + time.tv_nsec / 1000;
}

static double in_seconds(wh_instant length) {
    return (double)length / (double)WH_INSTANTS_A_SECOND;
}

static wh_instant now(const wh_probe *self) {
    return read_clock(CLOCK_MONOTONIC) + self->clock_offset;
}

static void sleep_until(const wh_probe *self, wh_instant time) {
    time -= self->clock_offset;
    struct timespec until = {time / WH_INSTANTS_A_SECOND, time % WH_INSTANTS_A_SECOND * 1000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

wh_status wh_probe_open(wh_run *run, wh_probe *self, pid_t pid, bool with_perf, wh_budget budget,
                        wh_functions *functions) {
    *self = (wh_probe){{open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC)},
                       .unwinder = {functions},
                       .budget = budget,
                       wh_random_stream(run->seed, "ticks", 0),
                       (int)syscall(SYS_pidfd_open, pid, 0),
                       .duty = FIRST_DUTY,
                       read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC)};
    const wh_process *root = wh_family_find(&self->family, pid);
    if (!root)
        return WH_FAIL(run,
                       "there is no process %d. It may have ended, or be in another container: "
                       "`ps` lists those that are here.",
                       pid);
    if (faccessat(root->space.folder, "root/", X_OK, 0) != 0 && errno == EACCES)
        return WH_FAIL(
            run, "process %d is not yours to look into. Run whorl as its user, or as root.", pid);
    double counts[WH_COUNTS] = {0};
    /* It takes a file for each thread on each CPU. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    wh_family_survey(&self->family, counts);
    self->refusal =
        with_perf ? wh_attach(self->family.proc, pid, &self->sampler, &self->hardware) : ECANCELED;
    if (self->refusal) {
        wh_sampler_free(&self->sampler);
        wh_hardware_free(&self->hardware);
        memset(self->hardware.lacking, true, sizeof self->hardware.lacking);
    }
    wh_family_cpu(&self->family);
    self->snapshot = (wh_snapshot){now(self), .memory = counts[WH_COUNT_MEMORY], self->stacks};
    self->started = self->step.from = self->snapshot.time;
    self->first_own_cpu = self->step.own_cpu = in_seconds(read_clock(CLOCK_THREAD_CPUTIME_ID));
    return WH_OK;
}

static void take(void *user, const wh_raw_sample *sample) {
    wh_probe *self = user;
    if (self->snapshot.stack_count == WH_MOST_STACKS)
        return;
    wh_process *process = self->by_cpu ? wh_family_find_kin(&self->family, sample->process)
                                       : wh_family_find(&self->family, sample->process);
    if (!process)
        return;
    wh_stack *stack = &self->stacks[self->snapshot.stack_count++];
    stack->time = sample->nanoseconds / 1000 + self->clock_offset;
    bool metered = false;
    stack->role = (uint16_t)wh_family_sampled(&self->family, process, sample, &metered);
    self->unmetered_samples[stack->role] += !metered;
    wh_unwind(&self->unwinder, &process->space, sample->registers, &sample->stack, stack);
}

/* Hardware counters stay on the threads, so where there are any, nothing would be gained. The old
 * events go only once the new ones are open. */
static void choose_events(wh_probe *self, wh_workload_cost seen) {
    bool by_cpu =
        wh_governor_prefers_cpus(self->budget, seen, (double)sysconf(_SC_NPROCESSORS_ONLN));
    if (by_cpu == self->by_cpu || self->refusal || self->cpus_refused ||
        self->hardware.events.count)
        return;
    WH_AUTO(wh_sampler_free) wh_sampler other = {0};
    int problem = by_cpu ? wh_sampler_add(&other, WH_EVERY_THREAD)
                         : wh_attach(self->family.proc, self->family.processes.items->space.pid,
                                     &other, &self->hardware);
    self->cpus_refused = by_cpu && problem;
    if (problem)
        return;
    wh_sampler old = self->sampler;
    self->sampler = other;
    other = old;
    self->by_cpu = by_cpu;
}

static void take_reading(wh_probe *self) {
    wh_counter_reading *reading = &self->reading;
    *reading = (wh_counter_reading){self->step.from,
                                    self->snapshot.time,
                                    {[WH_COUNT_CPU] = self->step.cpu},
                                    .hang = &self->hang};
    double *values = reading->values, seconds = in_seconds(reading->to - reading->from);
    wh_family_survey(&self->family, values);
    wh_hardware_read(&self->hardware, values);
    for (wh_count kind = 0; kind < WH_COUNTS; kind++)
        if (kind != WH_COUNT_MEMORY && kind != WH_COUNT_PAGE_CACHE)
            values[kind] *= (kind < WH_HARDWARE_COUNTERS ? self->step.cpu : 1) / seconds;
    self->snapshot.memory = values[WH_COUNT_MEMORY];
    self->quiet_steps = values[WH_COUNT_CPU] < QUIET_CPU ? self->quiet_steps + 1 : 0;
    reading->stuck = wh_hang_check(&self->hang, &self->family, &self->unwinder, self->quiet_steps);
    double own_cpu = in_seconds(read_clock(CLOCK_THREAD_CPUTIME_ID));
    wh_workload_cost seen = {.cpu = values[WH_COUNT_CPU],
                             .switches = values[WH_COUNT_SWITCHES],
                             .samples = self->step.samples / seconds,
                             .own_cpu = (own_cpu - self->step.own_cpu) / seconds,
                             .waiting = values[WH_COUNT_WAIT] / 100,
                             .by_cpu = self->by_cpu};
    self->all_cpu += self->step.cpu;
    self->all_overhead +=
        self->refusal ? 0 : self->step.cpu * wh_governor_overhead(seen, self->duty);
    choose_events(self, seen);
    wh_priority_set(wh_governor_is_crowded(seen));
    seen.by_cpu = self->by_cpu;
    /* What an idle server would allow is no guide to the moment when it wakes. */
    self->duty = seen.cpu < QUIET_CPU
                     ? fmin(wh_governor_duty(self->budget, seen, FIRST_DUTY), FIRST_DUTY)
                     : wh_governor_duty(self->budget, seen, self->duty);
    self->step.from = reading->to;
    self->step.cpu = self->step.samples = 0;
    self->step.own_cpu = own_cpu;
}

/* The total is exact, and so are the meters. What is left is shared out by the samples. */
static void share_out_cpu(wh_probe *self, double cpu) {
    double *shares = self->snapshot.cpu, left = cpu - self->overmetered, samples = 0;
    for (wh_thread_role role = 0; role < WH_THREAD_ROLES; role++) {
        left -= shares[role];
        samples += self->unmetered_samples[role];
    }
    self->overmetered = fmin(fmax(-left, 0), ACCOUNTING_SECONDS);
    left = fmax(left, 0);
    for (wh_thread_role role = 0; role < WH_THREAD_ROLES; role++) {
        shares[role] +=
            left * (samples > 0 ? self->unmetered_samples[role] / samples : role == WH_SERVING);
        self->unmetered_samples[role] = 0;
    }
}

/* Sampling an idle process costs nothing, so it is sampled all the time, with ticks half as long.
 * Its waking is then seen at once, and is not confused with a background thread's. */
static void sample_until_tick(wh_probe *self) {
    /* Ticks vary in length, or they could keep time with the server's own timers. */
    wh_instant length = WH_TICK * 9 / 10 + (wh_instant)wh_random_below(&self->random, WH_TICK / 5);
    bool idle = !self->by_cpu && self->quiet_steps > 0 && self->step.cpu < WAKING_CPU &&
                self->budget.own >= ROOMY_BUDGET;
    wh_instant end = self->snapshot.time + (idle ? length / 2 : length),
               burst = (wh_instant)(self->duty * (double)length);
    if (burst < SHORTEST_BURST)
        burst =
            (wh_instant)wh_random_below(&self->random, SHORTEST_BURST) < burst ? SHORTEST_BURST : 0;
    if (!idle && burst && !self->refusal) {
        if (!self->sampler.on)
            sleep_until(self, end - burst);
        end = WH_MAX(end, now(self) + burst);
    }
    wh_sampler_switch(&self->sampler, idle || burst);
    sleep_until(self, end);
    wh_sampler_switch(&self->sampler, idle);
}

bool wh_probe_tick(wh_probe *self) {
    sample_until_tick(self);
    wh_instant time = now(self);
    double cpu = wh_family_cpu(&self->family);
    memset(self->snapshot.cpu, 0, sizeof self->snapshot.cpu);
    wh_meters_read(&self->family.meters, self->snapshot.cpu);
    self->snapshot.seconds = in_seconds(time - self->snapshot.time);
    self->snapshot.time = time;
    self->snapshot.stack_count = 0;
    wh_sampler_drain(&self->sampler, take, self);
    share_out_cpu(self, cpu);
    self->step.cpu += cpu;
    self->step.samples += (double)self->snapshot.stack_count;
    bool gone = cpu == 0 && poll(&(struct pollfd){self->handle, POLLIN}, 1, 0) > 0;
    self->has_reading = time - self->step.from >= WH_READING_STEP - WH_TICK / 2;
    if (self->has_reading || gone)
        take_reading(self);
    return !gone && !self->family.ended;
}

wh_budget wh_probe_cost(const wh_probe *self) {
    double own = in_seconds(read_clock(CLOCK_THREAD_CPUTIME_ID)) - self->first_own_cpu;
    return (wh_budget){self->all_cpu > 0 ? self->all_overhead / self->all_cpu : 0,
                       own / in_seconds(now(self) - self->started + 1)};
}

int wh_probe_exit_status(const wh_probe *self) {
    /* Linux 6.15's struct pidfd_info, which tells of a process that has been reaped already. */
    enum { TELLS_EXIT = 8 };
    struct {
        uint64_t mask, cgroup;
        uint32_t ids[11];
        int32_t exit_status;
    } info = {TELLS_EXIT};
    const wh_proc_stat *last = &self->family.processes.items->stat;
    if (last->state == 'Z')
        return last->exit_status;
    return ioctl(self->handle, _IOWR(0xFF, 11, info), &info) == 0 && info.mask & TELLS_EXIT
               ? info.exit_status
               : -1;
}

void wh_probe_close(wh_probe *self) {
    wh_priority_set(false);
    wh_sampler_free(&self->sampler);
    wh_hardware_free(&self->hardware);
    wh_hang_free(&self->hang);
    wh_family_free(&self->family);
    wh_unwinder_free(&self->unwinder);
    if (self->handle >= 0)
        close(self->handle);
}
