/* glibc's mutexes on x86-64: which one a thread waits for, and who owns that. */
#pragma once

#include "probe/lock_graph.h"

/* False unless the thread is asleep on a mutex with no time limit. Sets `refused` if whorl may not
 * look. `folder` is the process's in /proc. */
bool wh_mutex_wait(int folder, pid_t thread, wh_lock_wait *wait, bool *refused);
