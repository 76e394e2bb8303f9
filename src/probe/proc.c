#include "probe/proc.h"

#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { PIECE = 65536, LARGEST_FILE = 64 << 20, MOST_SOCKETS_ASKED = 4096, PORTS = 65536 };

bool wh_proc_read(int folder, const char *name, char *text, size_t size) {
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0)
        close(file);
    text[WH_MAX(length, 0)] = '\0';
    return length > 0;
}

/* A read of fewer than `shortest` bytes is the last. */
static bool read_pieces(int folder, const char *name, ssize_t shortest, wh_buffer *text) {
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    text->length = 0;
    for (ssize_t length = shortest;
         file >= 0 && length >= shortest && text->length < LARGEST_FILE;) {
        char *room = wh_buffer_room(text, PIECE);
        length = room ? read(file, room, PIECE) : 0;
        if (room)
            wh_buffer_set_length(text, text->length + (size_t)WH_MAX(length, 0));
    }
    if (file >= 0)
        close(file);
    return text->length > 0;
}

bool wh_proc_read_all(int folder, const char *name, wh_buffer *text) {
    return read_pieces(folder, name, 1, text);
}

bool wh_proc_stat_parse(const char *text, wh_proc_stat *out) {
    enum { PARENT = 4, MINOR_FAULTS = 10, MAJOR_FAULTS = 12, RESIDENT = 24, EXIT_CODE = 52 };
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    double fields[EXIT_CODE + 1] = {0};
    if (!open || !close || close < open || strlen(close) < 4)
        return false;
    char *at = (char *)close + 3;
    for (size_t field = 4; field <= EXIT_CODE; field++)
        fields[field] = strtod(at, &at);
    *out = (wh_proc_stat){"",
                          close[2],
                          fields[MINOR_FAULTS],
                          fields[MAJOR_FAULTS],
                          fields[RESIDENT] * (double)sysconf(_SC_PAGESIZE),
                          (int)fmin(fmax(fields[EXIT_CODE], 0), 0xFFFF),
                          (pid_t)fmin(fmax(fields[PARENT], 0), INT32_MAX)};
    memcpy(out->name, open + 1, WH_MIN((size_t)(close - open) - 1, sizeof out->name - 1));
    return true;
}

bool wh_proc_stat_read(int folder, wh_proc_stat *out) {
    char text[2048];
    return wh_proc_read(folder, "stat", text, sizeof text) && wh_proc_stat_parse(text, out);
}

double wh_proc_field(const char *text, const char *key) {
    size_t length = strlen(key);
    for (const char *at = text; (at = strstr(at, key)); at++)
        if ((at == text || at[-1] == '\n') && at[length] == ':')
            return strtod(at + length + 1, NULL);
    return NAN;
}

wh_status wh_proc_list(int folder, const char *name, wh_pids *out) {
    int opened = openat(folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[8192];
    wh_status status = WH_OK;
    for (ssize_t length; opened >= 0 && (length = getdents64(opened, entries, sizeof entries)) > 0;)
        for (const char *at = entries; at < entries + length;
             at += ((const struct dirent64 *)at)->d_reclen) {
            const char *number = ((const struct dirent64 *)at)->d_name;
            if (status == WH_OK && wh_is_digit(*number))
                status = WH_PUSH(out, (pid_t)strtol(number, NULL, 10));
        }
    if (opened >= 0)
        close(opened);
    return status;
}

static bool owns_socket(int folder, const wh_pids *files, unsigned long inode) {
    for (size_t i = 0; i < WH_MIN(files->count, MOST_SOCKETS_ASKED); i++) {
        char name[32], target[64] = "";
        snprintf(name, sizeof name, "fd/%d", files->items[i]);
        if (readlinkat(folder, name, target, sizeof target - 1) > 8 &&
            strncmp(target, "socket:[", 8) == 0 && strtoul(target + 8, NULL, 10) == inode)
            return true;
    }
    return false;
}

/* A connection that the process made itself holds no requests, and may lie in a pool unread. */
static unsigned long unread_in(const char *line, bool served[PORTS], unsigned long *inode) {
    enum { CLOSE_WAIT = 8, LISTEN = 10 };
    unsigned long unread = 0, state = 0, port = 0;
    if (sscanf(line, "%*s %*[^:]:%lx %*s %lx %*x:%lx %*s %*s %*s %*s %lu", &port, &state, &unread,
               inode) != 4 ||
        port >= PORTS)
        return 0;
    /* Listeners come first in the table. The peer's goodbye counts as a byte. */
    served[port] |= state == LISTEN;
    return served[port] && unread > (state == CLOSE_WAIT) ? unread : 0;
}

/* Linux takes milliseconds to list even an empty table, and as long again to say that it has ended.
 * Until then, each read gives a page less at most one line. */
static bool read_sockets(int folder, bool version_6, wh_buffer *table) {
    enum { FULL_READ = 4096 - 256 };
    char counts[512];
    wh_proc_read(folder, version_6 ? "net/sockstat6" : "net/sockstat", counts, sizeof counts);
    return !strstr(counts, version_6 ? "TCP6: inuse 0" : "TCP: inuse 0") &&
           read_pieces(folder, version_6 ? "net/tcp6" : "net/tcp", FULL_READ, table);
}

double wh_proc_unread(int folder) {
    enum { MOST_LOOKED_UP = 16 };
    WH_LOCAL_BUFFER(table);
    WH_AUTO(wh_list_free) wh_pids files = {0};
    bool served[PORTS] = {0};
    size_t looked_up = 0;
    for (int version = 0; version < 2; version++) {
        if (!read_sockets(folder, version, &table))
            continue;
        for (wh_slice rest = {table.data, table.length}, line;
             wh_slice_split(&rest, '\n', &line) && looked_up < MOST_LOOKED_UP;) {
            char text[256];
            snprintf(text, sizeof text, "%.*s", (int)line.length, line.data);
            unsigned long inode = 0, unread = unread_in(text, served, &inode);
            if (!unread || !inode)
                continue;
            if (looked_up++ == 0 && wh_proc_list(folder, "fd", &files) != WH_OK)
                return 0;
            if (owns_socket(folder, &files, inode))
                return (double)unread;
        }
    }
    return 0;
}

pid_t wh_proc_inner_id(int folder, pid_t thread) {
    WH_LOCAL_BUFFER(text);
    char path[48];
    snprintf(path, sizeof path, "task/%d/status", thread);
    if (!wh_proc_read_all(folder, path, &text))
        return 0;
    /* It has an id in each namespace, and the innermost comes last. */
    for (char *at = strstr(text.data, "\nNSpid:");
         at && (at = strpbrk(at + 1, "\t\n")) && *at == '\t';)
        thread = (pid_t)strtol(at, NULL, 10);
    return thread;
}

size_t wh_proc_memory(pid_t pid, uint64_t address, void *bytes, size_t size) {
    enum { PAGE = 4096, MOST_PAGES = 16 };
    /* The kernel promises a partial read only between one vector and the next. */
    struct iovec pages[MOST_PAGES];
    size_t count = 0;
    for (size_t left = size, piece; left > 0 && count < MOST_PAGES;
         left -= piece, address += piece) {
        piece = WH_MIN(left, PAGE - address % PAGE);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's. */
        pages[count++] = (struct iovec){(void *)address, piece};
    }
    ssize_t length = process_vm_readv(pid, &(struct iovec){bytes, size}, 1, pages, count, 0);
    return length > 0 ? (size_t)length : 0;
}

int64_t wh_uptime(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}
