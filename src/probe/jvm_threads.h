/* A JVM's platform threads, and the locks that they wait for. A thread is known by the address of
 * its JavaThread. */
#pragma once

#include "probe/jvm_heap.h"
#include "probe/lock_graph.h"

typedef struct wh_jvm_threads {
    const wh_jvm_tables *tables;
    wh_java_heap heap;
} wh_jvm_threads;

/* Whether the tables say enough for the rest. */
bool wh_jvm_threads_known(const wh_jvm_threads *self);
/* 0 after the last. Threads come and go, so a pass over them may miss one or meet it twice. */
uint64_t wh_jvm_thread_at(const wh_jvm_threads *self, size_t index);
/* False unless it waits, with no time limit, for a monitor or for a lock of java.util.concurrent
 * that has one owner. Its registers are those of its last Java frame. */
bool wh_jvm_thread_wait(wh_jvm_threads *self, uint64_t thread, wh_lock_wait *wait);
/* Appends nothing if the name cannot be read. */
void wh_jvm_thread_put_name(wh_buffer *out, wh_jvm_threads *self, uint64_t thread);
