// Preloaded into a server, this delays each fdatasync while the file $SLOW_DISK_FLAG exists.
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const struct timespec delay = {.tv_nsec = 5000000};

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's is reserved.
int fdatasync(int descriptor) {
    const char *flag = getenv("SLOW_DISK_FLAG");
    if (flag && access(flag, F_OK) == 0)
        nanosleep(&delay, NULL);
    return (int)syscall(SYS_fdatasync, descriptor);
}
