#include "probe/sampler.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    STACK_BYTES = 32768,
    LARGEST_RING = 2 << 20,
    SMALLEST_RING = 128 << 10,
    LARGEST_RECORD = 65536
};
/* CX, DI, BP, SP and IP, by their numbers on x86-64. */
#define REGISTERS (1 << 2 | 15 << 5)

int wh_perf_open(struct perf_event_attr *attributes, pid_t thread, int cpu, bool *user_only) {
    attributes->size = sizeof *attributes;
    attributes->disabled = attributes->inherit = attributes->exclude_hv = 1;
    attributes->exclude_kernel = *user_only;
    int event =
        (int)syscall(SYS_perf_event_open, attributes, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (event >= 0 || errno != EACCES || *user_only)
        return event;
    *user_only = true;
    return wh_perf_open(attributes, thread, cpu, user_only);
}

/* A user's locked memory is limited, so it takes the largest ring that it can get. */
static int map_ring(wh_ring *ring, int event, size_t cpus) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t size = cpus > 8 ? LARGEST_RING / 4 : LARGEST_RING; size >= SMALLEST_RING;
         size /= 2) {
        void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
        if (memory != MAP_FAILED) {
            *ring = (wh_ring){event, memory, page + size};
            return 0;
        }
    }
    return errno;
}

int wh_sampler_add(wh_sampler *self, pid_t thread) {
#ifndef __x86_64__
    return ENOTSUP;
#endif
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .sample_period = (uint64_t)(WH_SAMPLE_SECONDS * 1e9),
                                         .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                                        PERF_SAMPLE_REGS_USER |
                                                        PERF_SAMPLE_STACK_USER,
                                         .exclude_idle = 1,
                                         .sample_regs_user = REGISTERS,
                                         .sample_stack_user = STACK_BYTES,
                                         .use_clockid = 1,
                                         .clockid = CLOCK_MONOTONIC};
    size_t cpus = (size_t)sysconf(_SC_NPROCESSORS_CONF);
    self->record = self->record ? self->record : malloc(LARGEST_RECORD);
    if (!self->record || WH_RESERVE(&self->rings, cpus) != WH_OK ||
        WH_RESERVE(&self->events, self->events.count + cpus) != WH_OK)
        return ENOMEM;
    while (self->rings.count < cpus)
        self->rings.items[self->rings.count++] = (wh_ring){-1};
    for (size_t cpu = 0; cpu < cpus; cpu++) {
        wh_ring *ring = &self->rings.items[cpu];
        int event = wh_perf_open(&attributes, thread, (int)cpu, &self->user_only);
        if (event < 0 && errno == ENODEV) /* That CPU is offline. */
            continue;
        if (event < 0)
            return errno;
        self->events.items[self->events.count++] = event;
        int problem = !ring->memory ? map_ring(ring, event, cpus)
                      : ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, ring->event) ? errno
                                                                             : 0;
        if (problem)
            return problem;
    }
    return 0;
}

void wh_sampler_switch(wh_sampler *self, bool on) {
    if (on != self->on && self->events.count)
        prctl(on ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
    self->on = on;
}

static bool parse(const uint8_t *record, size_t size, wh_raw_sample *out) {
    struct {
        struct perf_event_header header;
        uint32_t process, thread;
        uint64_t time, abi, cx, di, bp, sp, ip, room;
    } head;
    uint64_t filled = 0;
    if (size < sizeof head + sizeof filled)
        return false;
    memcpy(&head, record, sizeof head);
    if (head.header.type != PERF_RECORD_SAMPLE || head.abi != PERF_SAMPLE_REGS_ABI_64 ||
        head.room > size - sizeof head - sizeof filled)
        return false;
    memcpy(&filled, record + sizeof head + head.room, sizeof filled);
    *out = (wh_raw_sample){(pid_t)head.process,
                           (pid_t)head.thread,
                           (int64_t)head.time,
                           {head.ip, head.sp, head.bp},
                           {head.sp, record + sizeof head, WH_MIN(filled, head.room)},
                           /* The instruction that makes a system call leaves IP in CX. */
                           head.cx == head.ip ? head.di : 0};
    return true;
}

void wh_sampler_drain(wh_sampler *self, void (*take)(void *user, const wh_raw_sample *sample),
                      void *user) {
    for (size_t cpu = 0; cpu < self->rings.count; cpu++) {
        struct perf_event_mmap_page *page = self->rings.items[cpu].memory;
        if (!page)
            continue;
        const uint8_t *data = (const uint8_t *)page + page->data_offset;
        uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
        for (uint64_t tail = page->data_tail; tail < head;) {
            size_t at = tail % page->data_size, before_end = page->data_size - at;
            size_t size = ((const struct perf_event_header *)(data + at))->size;
            wh_raw_sample sample;
            if (size > before_end) {
                memcpy(self->record, data + at, before_end);
                memcpy(self->record + before_end, data, size - before_end);
            }
            if (parse(size > before_end ? self->record : data + at, size, &sample))
                take(user, &sample);
            tail = size ? tail + size : head;
        }
        __atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
    }
}

void wh_sampler_free(wh_sampler *self) {
    for (size_t i = 0; i < self->rings.count; i++)
        if (self->rings.items[i].memory)
            munmap(self->rings.items[i].memory, self->rings.items[i].size);
    for (size_t i = 0; i < self->events.count; i++)
        close(self->events.items[i]);
    wh_list_free(&self->rings);
    wh_list_free(&self->events);
    free(self->record);
    *self = (wh_sampler){0};
}
