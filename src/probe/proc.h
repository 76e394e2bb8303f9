/* Small files of /proc, read relative to a process's folder. That folder is the process itself:
 * once it is gone, nothing in it opens, even if its number is used again. */
#pragma once

#include "base/buffer.h"
#include "base/list.h"

#include <stdint.h>
#include <sys/types.h>

/* Up to `size` - 1 bytes, and a NUL. False if there are none. */
bool wh_proc_read(int folder, const char *name, char *text, size_t size);
bool wh_proc_read_all(int folder, const char *name, wh_buffer *text);

typedef struct {
    char name[32], state;
    double minor_faults, major_faults, resident_bytes;
    int exit_status; /* As wait gives it, once the state is Z. */
    pid_t parent;
} wh_proc_stat;

/* A name may hold spaces, brackets and line ends. */
bool wh_proc_stat_parse(const char *text, wh_proc_stat *out);
bool wh_proc_stat_read(int folder, wh_proc_stat *out);
/* The number after "key:" at the start of a line, or NaN. */
double wh_proc_field(const char *text, const char *key);

typedef WH_LIST(pid_t) wh_pids;
/* Appends the numbered entries of a folder, such as "task". One that is gone has none. */
wh_status wh_proc_list(int folder, const char *name, wh_pids *out);
/* The bytes or connections that wait, unread, on one of the TCP ports that the process serves. */
double wh_proc_unread(int folder);
/* A thread's id in its own PID namespace, or 0 if it is gone. */
pid_t wh_proc_inner_id(int folder, pid_t thread);

/* Returns how many bytes of a process's memory could be read: fewer at the end of a mapping. */
size_t wh_proc_memory(pid_t pid, uint64_t address, void *bytes, size_t size);
/* Microseconds on a clock that is never set. */
int64_t wh_uptime(void);
