/* Threads that wait for ever, but not for each other. After a line of input, three more deadlock:
 * each prints its name and id, and holds the mutex that the one before it wants. */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) static

enum { RING = 3 };

static pthread_mutex_t ring[RING], timed[2], held = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t ring_held, timed_held;
static const size_t numbers[] = {0, 1, 2};
static volatile int sink;

static void *queue_up(void *unused) {
    pthread_mutex_lock(&held);
    return unused;
}

static void *await_work(void *unused) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t work = PTHREAD_COND_INITIALIZER;
    for (pthread_mutex_lock(&mutex); pthread_cond_wait(&work, &mutex) == 0;)
        continue;
    return unused;
}

static void *await_own_mutex(void *unused) {
    pthread_mutex_t semaphore = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&semaphore);
    pthread_mutex_lock(&semaphore);
    return unused;
}

/* These two make a cycle, but one of them will give up. */
static void *wait_a_while(void *number) {
    size_t own = *(const size_t *)number;
    pthread_mutex_lock(&timed[own]);
    pthread_barrier_wait(&timed_held);
    sink = own ? pthread_mutex_lock(&timed[0])
               : pthread_mutex_timedlock(&timed[1], &(struct timespec){time(NULL) + 3600});
    return NULL;
}

FRAME void take_next(size_t own) {
    sink = pthread_mutex_lock(&ring[(own + 1) % RING]);
}

FRAME void *transfer(void *number) {
    size_t own = *(const size_t *)number;
    char name[16];
    snprintf(name, sizeof name, "teller-%zu", own);
    prctl(PR_SET_NAME, name);
    pthread_mutex_lock(&ring[own]);
    dprintf(STDOUT_FILENO, "%s %d\n", name, gettid());
    pthread_barrier_wait(&ring_held);
    take_next(own);
    return NULL;
}

static void start(void *(*work)(void *), size_t count) {
    pthread_t thread;
    for (size_t i = 0; i < count; i++)
        pthread_create(&thread, NULL, work, (void *)&numbers[i]);
}

int main(void) {
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&ring[1], &kind);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&ring[2], &kind);
    pthread_barrier_init(&ring_held, NULL, RING);
    pthread_barrier_init(&timed_held, NULL, 2);
    /* So that whorl may look where Yama would allow only an ancestor to. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pthread_mutex_lock(&held);
    start(queue_up, 2);
    start(await_work, 2);
    start(await_own_mutex, 1);
    start(wait_a_while, 2);
    getchar();
    start(transfer, RING);
    return getchar() == EOF;
}
