#include "probe/deadlock.h"

#include "probe/jvm_threads.h"
#include "probe/mutex.h"

#include <stdio.h>
#include <stdlib.h>

/* Microseconds of sweeping at each check, which is enough for about a hundred threads. */
enum { SLICE = 1000 };
/* A suspect is proved by this many checks. One that is known is forgotten when this many rounds in
 * a row have missed it, since a collector can hide it from a few. */
enum { PROVING_CHECKS = 4, FORGETTING_ROUNDS = 10 };
/* CPU seconds of a sleeping thread between two checks. A monitor's waiter wakes now and then. */
#define ASLEEP 0.002

typedef struct {
    wh_unwinder *unwinder;
    wh_process *process;
    wh_jvm_threads *java; /* NULL for mutexes. */
} reader;

static bool same_realm(wh_lock_realm a, wh_lock_realm b) {
    return a.pid == b.pid && a.java == b.java;
}

static void tell(const reader *from, wh_blind_spot spot) {
    char subject[32];
    snprintf(subject, sizeof subject, "process %d", from->process->space.pid);
    wh_unwinder_tell(from->unwinder, spot, subject);
}

/* False if the process has no such locks that can be read. */
static bool open_reader(reader *from, wh_unwinder *unwinder, wh_process *process, bool java) {
    *from = (reader){unwinder, process};
    if (process->threads.count < 2)
        return false;
    wh_address_space_refresh(unwinder, &process->space);
    if (!java || !process->space.jvm)
        return !java;
    from->java = wh_jvm_threads_of(process->space.jvm);
    if (wh_jvm_threads_known(from->java))
        return true;
    tell(from, WH_JVM_LOCKS_UNKNOWN);
    return false;
}

/* 0 after the last. */
static uint64_t thread_at(const reader *from, size_t index) {
    if (from->java)
        return wh_jvm_thread_at(from->java, index);
    return index < from->process->threads.count ? (uint64_t)from->process->threads.items[index].id
                                                : 0;
}

static bool read_wait(const reader *from, uint64_t thread, wh_lock_wait *wait) {
    const wh_address_space *space = &from->process->space;
    bool refused = false, waits = from->java
                                      ? wh_jvm_thread_wait(from->java, thread, wait)
                                      : wh_mutex_wait(space->folder, (pid_t)thread, wait, &refused);
    /* A JVM's notice says this too. */
    if (refused && !space->libjvm.start)
        tell(from, WH_LOCKS_HIDDEN);
    if (from->java && from->java->heap.colored)
        tell(from, WH_JVM_HEAP_HIDDEN);
    return waits;
}

static bool is_known(wh_deadlocks *self, wh_lock_realm realm, const wh_lock_cycle *cycle) {
    for (size_t i = 0; i < self->known.count; i++) {
        wh_known_deadlock *known = &self->known.items[i];
        if (same_realm(known->realm, realm) && known->thread == *cycle->threads) {
            known->round = self->sweep.round;
            return true;
        }
    }
    return false;
}

static wh_status pick_suspect(wh_deadlocks *self, wh_lock_realm realm) {
    WH_AUTO(wh_list_free) wh_lock_cycles cycles = {0};
    WH_TRY(wh_lock_cycles_find(&self->sweep.waits, &cycles));
    for (size_t i = 0; i < cycles.count; i++)
        if (!is_known(self, realm, &cycles.items[i]) && !self->suspect.cycle.count) {
            self->suspect.realm = realm;
            self->suspect.cycle = cycles.items[i];
            self->suspect.checks = 0;
        }
    return WH_OK;
}

static void end_round(wh_deadlocks *self) {
    for (size_t i = self->known.count; i-- > 0;)
        if (self->sweep.round - self->known.items[i].round >= FORGETTING_ROUNDS)
            self->known.items[i] = self->known.items[--self->known.count];
    self->sweep.round++;
    self->sweep.turn = 0;
}

/* It goes on from where the last check stopped, to the end of the round at most. */
static wh_status sweep(wh_deadlocks *self, wh_family *family, wh_unwinder *unwinder) {
    int64_t deadline = wh_uptime() + SLICE;
    for (; self->sweep.turn < 2 * family->processes.count; self->sweep.turn++) {
        wh_process *process = &family->processes.items[self->sweep.turn / 2];
        wh_lock_realm realm = {process->space.pid, self->sweep.turn % 2};
        reader from;
        if (!open_reader(&from, unwinder, process, realm.java))
            continue;
        if (!same_realm(realm, self->sweep.realm))
            self->sweep.thread = self->sweep.waits.count = 0;
        self->sweep.realm = realm;
        for (uint64_t thread; (thread = thread_at(&from, self->sweep.thread));) {
            wh_lock_wait wait;
            self->sweep.thread++;
            if (read_wait(&from, thread, &wait))
                WH_TRY(WH_PUSH(&self->sweep.waits, wait));
            if (wh_uptime() > deadline)
                return WH_OK;
        }
        self->sweep.realm = (wh_lock_realm){0};
        WH_TRY(pick_suspect(self, realm));
    }
    end_round(self);
    return WH_OK;
}

/* A JVM in a container knows its threads by other ids than whorl does. 0 if it is gone. */
static pid_t outer_id(const reader *from, const wh_lock_wait *wait) {
    const wh_process *process = from->process;
    pid_t guess = from->java ? wait->inner_id : (pid_t)wait->thread;
    if (wh_proc_inner_id(process->space.folder, guess) == wait->inner_id)
        return guess;
    for (size_t i = 0; i < process->threads.count; i++)
        if (wh_proc_inner_id(process->space.folder, process->threads.items[i].id) == wait->inner_id)
            return process->threads.items[i].id;
    return 0;
}

static bool still_holds(wh_deadlocks *self, const reader *from, wh_lock_wait *waits) {
    size_t count = self->suspect.cycle.count;
    double cpu = 0, before = self->suspect.cpu;
    for (size_t i = 0; i < count; i++)
        if (!read_wait(from, self->suspect.cycle.threads[i], &waits[i]))
            return false;
    for (size_t i = 0; i < count; i++)
        if (!wh_lock_is_held_by(&waits[i], &waits[(i + 1) % count]))
            return false;
    for (size_t i = 0; i < count; i++) {
        char path[48], text[96];
        pid_t *id = &self->suspect.ids[i];
        if (self->suspect.checks == 0 && !(*id = outer_id(from, &waits[i])))
            return false;
        snprintf(path, sizeof path, "task/%d/schedstat", *id);
        wh_proc_read(from->process->space.folder, path, text, sizeof text);
        cpu += strtod(text, NULL) / 1e9;
    }
    self->suspect.cpu = cpu;
    return self->suspect.checks == 0 || cpu - before < ASLEEP * (double)count;
}

static wh_status try_suspect(wh_deadlocks *self, wh_family *family, wh_unwinder *unwinder,
                             wh_stuck_threads *threads) {
    wh_lock_wait waits[WH_LONGEST_CYCLE];
    wh_lock_cycle *cycle = &self->suspect.cycle;
    wh_process *process = wh_family_find(family, self->suspect.realm.pid);
    reader from;
    bool holds = process && open_reader(&from, unwinder, process, self->suspect.realm.java) &&
                 still_holds(self, &from, waits);
    if (holds && self->suspect.checks++ < PROVING_CHECKS)
        return WH_OK;
    size_t count = holds ? cycle->count : 0;
    cycle->count = 0;
    for (size_t i = 0; i < count; i++)
        WH_TRY(wh_stuck_threads_add_waiter(threads, unwinder, &process->space, self->suspect.ids[i],
                                           &waits[i]));
    wh_known_deadlock proved = {self->suspect.realm, *cycle->threads, self->sweep.round};
    return holds ? WH_PUSH(&self->known, proved) : WH_OK;
}

wh_status wh_deadlocks_check(wh_deadlocks *self, wh_family *family, wh_unwinder *unwinder,
                             wh_stuck_threads *threads) {
    WH_TRY(sweep(self, family, unwinder));
    return self->suspect.cycle.count ? try_suspect(self, family, unwinder, threads) : WH_OK;
}

bool wh_deadlocks_any(const wh_deadlocks *self) {
    return self->suspect.cycle.count || self->known.count;
}

void wh_deadlocks_free(wh_deadlocks *self) {
    wh_list_free(&self->sweep.waits);
    wh_list_free(&self->known);
}
