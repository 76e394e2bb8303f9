/* Tells the threads that serve requests from those that work in the background: by their names
 * where those are known, and otherwise by what they do.
 *
 * A thread that uses a socket is serving. One that runs and then sleeps on something else, and has
 * never used a socket, is an aide. Aides may be a pool that requests are handed to. If so, they
 * wake about as often as the serving threads do, or do most of the work. If not, they are
 * background threads. */
#pragma once

#include "probe/snapshot.h"

#include <sys/types.h>

typedef enum { WH_UNKNOWN_HABIT, WH_USES_SOCKETS, WH_AIDE, WH_HABITS } wh_thread_habit;

/* What the threads of each habit have lately done. A zeroed one is ready. */
typedef struct {
    double cpu[WH_HABITS], switches[WH_HABITS];
    bool aides_in_background;
} wh_labour;

/* By a thread's name or, for a server that renames its processes, by its title. */
wh_thread_role wh_thread_role_of(const char *name);
/* `folder` is the process's in /proc. */
wh_thread_role wh_thread_named_role(int folder, pid_t process, pid_t thread);

/* Whether this first argument of a system call is a socket of the process, or an epoll set. */
bool wh_is_socket(int folder, uint64_t argument);
/* By what the thread is blocked in. It is unknown if the thread is running. */
wh_thread_habit wh_thread_blocked_habit(int folder, pid_t thread);

/* Takes in `latest`, which is half a second's labour. */
void wh_labour_add(wh_labour *self, const wh_labour *latest);
