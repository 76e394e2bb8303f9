/* A thread that is stuck: its name, and where it waits. */
#pragma once

#include "probe/family.h"
#include "probe/lock_graph.h"

typedef struct {
    pid_t pid, id;
    char name[256];     /* Printable, as all the text here is. */
    char waits_in[256]; /* Empty if it is not known. */
    wh_lock_kind lock;
    wh_buffer stack; /* Its functions, the leaf first, each followed by a line end. */
} wh_stuck_thread;

typedef WH_LIST(wh_stuck_thread) wh_stuck_threads;

/* `id` is the thread's, as whorl sees it. It waits in the first function that is not a lock's own.
 */
wh_status wh_stuck_threads_add_waiter(wh_stuck_threads *threads, wh_unwinder *unwinder,
                                      wh_address_space *space, pid_t id, const wh_lock_wait *wait);
/* The main thread, and the kernel's function that it waits in. */
wh_status wh_stuck_threads_add_main(wh_stuck_threads *threads, const wh_address_space *space);
void wh_stuck_threads_free(wh_stuck_threads *threads);
