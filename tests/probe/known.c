/* A program whose stacks are known: known MODE [SECONDS]. It prints "ready", and then works. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) static

static volatile double sink;
static time_t deadline;

/* The work after each call keeps it from becoming a jump. */
FRAME void inner(void) {
    struct timespec now = {0};
    while (clock_gettime(CLOCK_REALTIME, &now) == 0 && now.tv_sec < deadline)
        for (int i = 0; i < 20; i++)
            sink += i;
}

/* As C++ would call it: shop::Cart::total(int). */
FRAME void middle(void) __asm__("_ZN4shop4Cart5totalEi");
FRAME void middle(void) {
    inner();
    sink++;
}

FRAME void *outer(void *unused) {
    middle();
    sink++;
    return unused;
}

FRAME void handler(int number) {
    (void)number;
    outer(NULL);
    sink++;
}

static void *flusher(void *unused) {
    prctl(PR_SET_NAME, "flush) 1\n(");
    return outer(unused);
}

int main(int count, char **words) {
    const char *mode = count > 1 ? words[1] : "";
    pthread_t thread;
    deadline = time(NULL) + (count > 2 ? strtol(words[2], NULL, 10) : 120);
    puts("ready");
    fflush(stdout);
    if (strstr(mode, "late"))
        getchar();
    if (strstr(mode, "exec"))
        execlp("sleep", "sleep", "120", NULL);
    if (strstr(mode, "child") && fork() > 0)
        return getchar() == EOF;
    if (strstr(mode, "thread") || strstr(mode, "flusher"))
        return pthread_create(&thread, NULL, strstr(mode, "thread") ? outer : flusher, NULL) ||
               pthread_join(thread, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (strstr(mode, "signal") && signal(SIGUSR1, handler) != SIG_ERR)
        raise(SIGUSR1);
    outer(NULL);
    return sink < 0;
}
