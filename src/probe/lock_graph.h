/* Threads that wait for locks with no time limit, and the cycles that they make. */
#pragma once

#include "base/list.h"
#include "probe/frame.h"

#include <sys/types.h>

typedef enum { WH_MUTEX, WH_MONITOR, WH_CONCURRENT_LOCK } wh_lock_kind;
#define WH_LOCK_KEYS "mutex|monitor|java.util.concurrent"

enum { WH_MOST_MARKS = 12, WH_LONGEST_CYCLE = 64 };

/* A lock knows its owner by a number: an id, or an address that is the thread's own. A mark is a
 * range of the numbers that stand for one thread. */
typedef struct {
    uint64_t low, size;
} wh_owner_mark;

typedef struct {
    uint64_t thread; /* What its reader knows it by. */
    pid_t inner_id;  /* In the process's own PID namespace. */
    wh_lock_kind lock;
    uint64_t owner;
    wh_owner_mark marks[WH_MOST_MARKS];
    size_t mark_count;
    wh_registers registers; /* BP is 0 if it is not known. */
} wh_lock_wait;

typedef WH_LIST(wh_lock_wait) wh_lock_waits;

static inline void wh_lock_wait_mark(wh_lock_wait *wait, uint64_t low, uint64_t size) {
    if (low && wait->mark_count < WH_MOST_MARKS)
        wait->marks[wait->mark_count++] = (wh_owner_mark){low, size};
}

/* Whether `holder` owns the lock that `waiter` wants. */
bool wh_lock_is_held_by(const wh_lock_wait *waiter, const wh_lock_wait *holder);

/* Each thread waits for the next, and the last for the first. */
typedef struct {
    uint64_t threads[WH_LONGEST_CYCLE];
    size_t count;
} wh_lock_cycle;

typedef WH_LIST(wh_lock_cycle) wh_lock_cycles;

/* Appends each cycle, starting from its lowest thread. A thread that waits for a lock of its own
 * makes none: some programs use a mutex as a semaphore, and idle in that way. */
wh_status wh_lock_cycles_find(const wh_lock_waits *waits, wh_lock_cycles *cycles);
