#include "probe/unwinder.h"

#include "probe/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CACHED_RULES = 1 << 15, MOST_BINARIES = 2000, MOST_STEPS = 200 };
/* An address that is in no known code may be new. Garbage must not have the maps read all the time.
 */
#define FRESH_MAPS (WH_INSTANTS_A_SECOND / 4)
/* A process may be starting when it is met, so the maps' lifetime doubles from that to this. */
#define STALE_MAPS (30 * WH_INSTANTS_A_SECOND)
/* libjvm's tables are filled in while it is being loaded, which is nearly always over by then. */
#define JVM_LOADING (5 * WH_INSTANTS_A_SECOND)

typedef struct wh_cached_rule {
    uint64_t key;
    wh_unwind_rule rule;
} cached_rule;

void wh_address_space_clear(wh_address_space *space) {
    wh_buffer_free(&space->text);
    wh_list_free(&space->mappings);
    wh_jvm_close(space->jvm);
    *space = (wh_address_space){space->folder, space->pid};
}

/* The process's own root is asked, so that one in a container has its own files. Without privilege,
 * the only deleted file that can be opened is the program itself. */
static int open_mapped(const wh_address_space *space, const wh_mapping *mapping) {
    char paths[3][4200] = {[2] = "exe"};
    snprintf(paths[0], sizeof *paths, "map_files/%llx-%llx", (unsigned long long)mapping->start,
             (unsigned long long)mapping->end);
    snprintf(paths[1], sizeof *paths, "root%s", mapping->path);
    for (size_t i = 0; i < WH_COUNT(paths); i++) {
        struct stat about;
        int file = fstatat(space->folder, paths[i], &about, 0) == 0 && S_ISREG(about.st_mode) &&
                           (i < 2 || about.st_ino == mapping->inode)
                       ? openat(space->folder, paths[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                       : -1;
        if (file >= 0)
            return file;
    }
    return -1;
}

/* Code that is made at run time may lie in shared memory, which has a path too. */
static bool is_in_a_file(const wh_mapping *mapping) {
    static const char starts[] = "/memfd:|/dev/zero|/SYSV|/anon_hugepage";
    for (wh_slice rest = wh_slice_of(starts), start; wh_slice_split(&rest, '|', &start);)
        if (strncmp(mapping->path, start.data, start.length) == 0)
            return false;
    return mapping->inode && *mapping->path == '/';
}

/* A failure to open it is not kept: this process may just have ended, and others share the file. */
static void add_binary(wh_unwinder *self, const wh_address_space *space,
                       const wh_mapping *mapping) {
    if (self->binaries.count == MOST_BINARIES ||
        WH_RESERVE(&self->binaries, self->binaries.count + 1) != WH_OK)
        return;
    int file = mapping->inode ? open_mapped(space, mapping) : -1;
    if (file >= 0 || !mapping->inode)
        self->binaries.items[self->binaries.count++] =
            (wh_known_binary){mapping->device, mapping->inode,
                              file >= 0 ? wh_binary_open(file, strrchr(mapping->path, '/') + 1)
                                        : wh_binary_open_vdso()};
    else if (faccessat(space->folder, "root/", F_OK, 0) == 0)
        wh_unwinder_tell(self, WH_BINARY_HIDDEN, mapping->path);
}

/* NULL for code that was made at run time, or whose file cannot be read. */
static wh_binary *binary_of(wh_unwinder *self, const wh_address_space *space, wh_mapping *mapping) {
    if (!mapping->tried &&
        (mapping->inode ? is_in_a_file(mapping) : strcmp(mapping->path, "[vdso]") == 0)) {
        size_t i = 0;
        uint64_t address = 0;
        while (i < self->binaries.count && (self->binaries.items[i].device != mapping->device ||
                                            self->binaries.items[i].inode != mapping->inode))
            i++;
        if (i == self->binaries.count)
            add_binary(self, space, mapping);
        if (i < self->binaries.count && self->binaries.items[i].binary &&
            wh_binary_address_of(self->binaries.items[i].binary, mapping->offset, &address)) {
            mapping->binary = i;
            mapping->bias = mapping->start - address;
        }
    }
    mapping->tried = true;
    return mapping->binary == SIZE_MAX ? NULL : self->binaries.items[mapping->binary].binary;
}

typedef struct {
    const wh_binary *binary;
    uint64_t bias;
} loaded;

static uint64_t find_symbol(void *user, const char *name) {
    const loaded *library = user;
    uint64_t address = wh_binary_symbol(library->binary, name);
    return address ? address + library->bias : 0;
}

static void find_jvm(wh_unwinder *self, wh_address_space *space) {
    wh_mapping *mapping = NULL;
    for (size_t i = 0; i < space->mappings.count && !mapping; i++)
        if (strstr(space->mappings.items[i].path, "/libjvm.so"))
            mapping = &space->mappings.items[i];
    /* If it has moved or gone, the process has executed a program, which may be the same one. */
    if ((mapping ? mapping->start : 0) != space->libjvm.start) {
        wh_jvm_close(space->jvm);
        space->jvm = NULL;
        space->libjvm.start = mapping ? mapping->start : 0;
        space->libjvm.met_at = space->read_at;
    }
    if (!mapping || space->jvm)
        return;
    bool loading = space->read_at - space->libjvm.met_at < JVM_LOADING;
    loaded library = {binary_of(self, space, mapping)};
    library.bias = mapping->bias;
    wh_blind_spot spot = WH_NOTHING_HIDDEN;
    if (library.binary)
        space->jvm = wh_jvm_open(space->pid, find_symbol, &library, &spot);
    if (loading && !space->jvm)
        space->lifetime = FRESH_MAPS;
    if (!loading || spot != WH_JVM_UNKNOWN)
        wh_unwinder_tell(self, spot, mapping->path);
}

static void read_maps(wh_unwinder *self, wh_address_space *space) {
    space->read_at = wh_uptime();
    space->mappings.count = 0;
    wh_proc_read_all(space->folder, "maps", &space->text);
    for (char *rest = space->text.length ? space->text.data : NULL, *line;
         (line = strsep(&rest, "\n"));) {
        unsigned long start = 0, end = 0, offset = 0, major = 0, minor = 0, inode = 0;
        char rights[5];
        int path = 0;
        if (sscanf(line, "%lx-%lx %4s %lx %lx:%lx %lu %n", &start, &end, rights, &offset, &major,
                   &minor, &inode, &path) == 7 &&
            strchr(rights, 'x') &&
            WH_PUSH(&space->mappings, (wh_mapping){start, end, offset, major << 32 | minor, inode,
                                                   line + path, .binary = SIZE_MAX}) != WH_OK)
            break;
    }
    find_jvm(self, space);
}

void wh_address_space_refresh(wh_unwinder *self, wh_address_space *space) {
    if (wh_uptime() - space->read_at <= space->lifetime)
        return;
    space->lifetime = WH_MIN(WH_MAX(2 * space->lifetime, FRESH_MAPS), STALE_MAPS);
    read_maps(self, space);
}

static wh_mapping *mapping_at(const wh_address_space *space, uint64_t address) {
    size_t low = 0, high = space->mappings.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        bool before = space->mappings.items[middle].end <= address;
        *(before ? &low : &high) = middle + before;
    }
    return low < space->mappings.count && space->mappings.items[low].start <= address
               ? &space->mappings.items[low]
               : NULL;
}

static const wh_unwind_rule *rule_at(wh_unwinder *self, wh_address_space *space, uint64_t address) {
    static const wh_unwind_rule by_frame_pointer = {
        .frame = {WH_FROM_BP, 16}, {WH_FROM_FRAME, -8}, {WH_FROM_FRAME, -16}};
    wh_mapping *mapping = mapping_at(space, address);
    if (!mapping && wh_uptime() - space->read_at > FRESH_MAPS) {
        read_maps(self, space);
        mapping = mapping_at(space, address);
    }
    wh_binary *binary = mapping ? binary_of(self, space, mapping) : NULL;
    if (!binary)
        return mapping ? &by_frame_pointer : NULL;
    uint64_t key = (uint64_t)(mapping->binary + 1) << 48 ^ (address - mapping->bias);
    cached_rule *cached = &self->rules[(key * UINT64_C(0x9E3779B97F4A7C15) >> 40) % CACHED_RULES];
    if (cached->key != key)
        *cached =
            (cached_rule){key, wh_binary_rule(binary, address - mapping->bias, self->functions)};
    return &cached->rule;
}

void wh_unwind(wh_unwinder *self, wh_address_space *space, wh_registers registers,
               const wh_stack_copy *copy, wh_stack *stack) {
    self->rules = self->rules ? self->rules : calloc(CACHED_RULES, sizeof *self->rules);
    stack->depth = stack->frame_count = 0;
    wh_address_space_refresh(self, space);
    bool more = self->rules, stopped_here = true;
    for (size_t step = 0; more && step < MOST_STEPS && stack->frame_count < WH_MOST_FRAMES;
         step++) {
        if (space->jvm && wh_jvm_owns(space->jvm, registers.ip)) {
            const char *name = NULL;
            uint16_t function = 0;
            more = wh_jvm_step(space->jvm, copy, stopped_here, &registers, &name);
            stopped_here = false;
            if (name && wh_functions_add(self->functions, name, name, &function))
                wh_stack_push(stack, function);
            continue;
        }
        /* A return address may be the first byte after its function. */
        const wh_unwind_rule *rule = rule_at(self, space, registers.ip - !stopped_here);
        if (rule && rule->named)
            wh_stack_push(stack, rule->function);
        more = rule && wh_unwind_rule_apply(rule, copy, &registers);
        stopped_here = rule && rule->signal;
    }
    if (wh_functions_count(self->functions) == WH_MOST_FUNCTIONS)
        wh_unwinder_tell(self, WH_FUNCTIONS_FULL, "");
}

void wh_unwinder_free(wh_unwinder *self) {
    for (size_t i = 0; i < self->binaries.count; i++)
        wh_binary_close(self->binaries.items[i].binary);
    wh_list_free(&self->binaries);
    free(self->rules);
}
