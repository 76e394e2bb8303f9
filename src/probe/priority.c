#include "probe/priority.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LONGEST_RUN_MICROSECONDS = 2000 };

static volatile sig_atomic_t raised;

/* Threads that it starts are to be ordinary ones. */
static void set_policy(int policy) {
    sched_setscheduler(getpid(), policy | SCHED_RESET_ON_FORK,
                       &(struct sched_param){policy == SCHED_FIFO});
}

static void lower(int signal) {
    (void)signal;
    if (raised)
        set_policy(SCHED_OTHER);
    raised = false;
}

void wh_priority_set(bool real_time) {
    struct rlimit run;
    if (!real_time)
        lower(0);
    if (!real_time || (sched_getscheduler(getpid()) & ~SCHED_RESET_ON_FORK) != SCHED_OTHER ||
        getpriority(PRIO_PROCESS, (id_t)getpid()) > 0 || getrlimit(RLIMIT_RTTIME, &run) != 0)
        return;
    /* Linux adds a second to the limit each time that it signals, so it is set anew. */
    run.rlim_cur = LONGEST_RUN_MICROSECONDS;
    sigaction(SIGXCPU, &(struct sigaction){.sa_handler = lower, .sa_flags = SA_RESTART}, NULL);
    raised = setrlimit(RLIMIT_RTTIME, &run) == 0;
    if (raised)
        set_policy(SCHED_FIFO);
}
