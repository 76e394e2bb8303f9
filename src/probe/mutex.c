#include "probe/mutex.h"

#include "probe/proc.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>

/* The words of /proc/PID/task/TID/syscall, for a call of futex. */
enum { NUMBER, ADDRESS, OPERATION, EXPECTED, TIMEOUT, SP = 7, IP, WORDS };
enum { FUTEX_CALL = 202, CONTENDED = 2, KIND_BITS = 0x3FF };

/* The start of a pthread_mutex_t. Its layout is part of glibc's ABI. */
typedef struct {
    uint32_t lock, count, owner, users, kind;
} mutex;

/* Other things wait on futexes too. A robust mutex has its owner in the futex itself. */
static bool is_held_mutex(const mutex *found, uint32_t expected) {
    return found->lock == expected && found->owner && found->users && found->kind <= KIND_BITS &&
           (expected == CONTENDED || expected == (found->owner | FUTEX_WAITERS));
}

bool wh_mutex_wait(int folder, pid_t thread, wh_lock_wait *wait, bool *refused) {
    char path[48], text[256], *at = text;
    uint64_t call[WORDS];
    mutex found;
    snprintf(path, sizeof path, "task/%d/syscall", thread);
    errno = 0;
    wh_proc_read(folder, path, text, sizeof text);
    for (size_t i = 0; i < WORDS; i++)
        call[i] = strtoull(at, &at, 0);
    bool readable = call[NUMBER] == FUTEX_CALL && call[TIMEOUT] == 0 &&
                    ((uint32_t)call[OPERATION] & ~FUTEX_PRIVATE_FLAG) == FUTEX_WAIT &&
                    wh_proc_memory(thread, call[ADDRESS], &found, sizeof found) == sizeof found;
    /* EACCES says less: the files of a thread that is ending pass to root. */
    *refused |= errno == EPERM || errno == ENOSYS;
    if (!readable || !is_held_mutex(&found, (uint32_t)call[EXPECTED]))
        return false;
    *wait = (wh_lock_wait){(uint64_t)thread, wh_proc_inner_id(folder, thread), WH_MUTEX,
                           found.owner, .registers = {call[IP], call[SP]}};
    wh_lock_wait_mark(wait, (uint64_t)wait->inner_id, 1);
    return true;
}
