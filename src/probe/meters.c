#include "probe/meters.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A meter is given up once its thread has all but slept for so many ticks. */
enum { MOST_QUIET_TICKS = 300 };
#define QUIET_SECONDS 3e-4

static void drop(wh_meters *self, size_t index) {
    close(self->items[index].file);
    self->items[index] = self->items[--self->count];
}

/* Negative once the thread has ended. */
static double cpu_so_far(int file) {
    char text[80] = "";
    return pread(file, text, sizeof text - 1, 0) > 0 ? (double)strtoull(text, NULL, 10) / 1e9 : -1;
}

bool wh_meters_follow(wh_meters *self, int folder, pid_t thread, wh_thread_role role, bool busy) {
    for (size_t i = 0; i < self->count; i++)
        if (self->items[i].thread == thread) {
            bool read = self->items[i].read;
            self->items[i].role = role;
            if (role == WH_SERVING)
                drop(self, i);
            return read;
        }
    if (role == WH_SERVING || !busy || self->count == WH_MOST_METERS)
        return false;
    char path[48];
    snprintf(path, sizeof path, "task/%d/schedstat", thread);
    int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (file >= 0)
        self->items[self->count++] = (wh_meter){thread, role, file, cpu_so_far(file)};
    return false;
}

void wh_meters_read(wh_meters *self, double cpu[WH_THREAD_ROLES]) {
    for (size_t i = self->count; i-- > 0;) {
        wh_meter *meter = &self->items[i];
        double now = cpu_so_far(meter->file), used = now < 0 ? 0 : now - meter->cpu;
        cpu[meter->role] += used;
        meter->cpu = now;
        meter->read = true;
        meter->quiet_ticks = used < QUIET_SECONDS ? meter->quiet_ticks + 1 : 0;
        if (now < 0 || meter->quiet_ticks > MOST_QUIET_TICKS)
            drop(self, i);
    }
}

void wh_meters_free(wh_meters *self) {
    while (self->count)
        drop(self, 0);
}
