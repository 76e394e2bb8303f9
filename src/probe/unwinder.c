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
#define STALE_MAPS (30 * WH_INSTANTS_A_SECOND)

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

/* The process's own root is asked, so that one in a container has its own files. */
static wh_binary *open_binary(const wh_address_space *space, const wh_mapping *mapping) {
    char paths[2][4200];
    if (mapping->inode == 0)
        return wh_binary_open_vdso();
    snprintf(paths[0], sizeof *paths, "map_files/%llx-%llx", (unsigned long long)mapping->start,
             (unsigned long long)mapping->end);
    snprintf(paths[1], sizeof *paths, "root%s", mapping->path);
    for (size_t i = 0; i < 2; i++) {
        struct stat about;
        int file = fstatat(space->folder, paths[i], &about, 0) == 0 && S_ISREG(about.st_mode)
                       ? openat(space->folder, paths[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                       : -1;
        if (file >= 0)
            return wh_binary_open(file, strrchr(mapping->path, '/') + 1);
    }
    return NULL;
}

/* NULL for code that was made at run time, or whose file cannot be read. */
static wh_binary *binary_of(wh_unwinder *self, const wh_address_space *space, wh_mapping *mapping) {
    if (!mapping->tried &&
        (mapping->inode ? *mapping->path == '/' : strcmp(mapping->path, "[vdso]") == 0)) {
        size_t i = 0;
        uint64_t address = 0;
        while (i < self->binaries.count && (self->binaries.items[i].device != mapping->device ||
                                            self->binaries.items[i].inode != mapping->inode))
            i++;
        if (i == self->binaries.count && i < MOST_BINARIES &&
            WH_RESERVE(&self->binaries, i + 1) == WH_OK)
            self->binaries.items[self->binaries.count++] =
                (wh_known_binary){mapping->device, mapping->inode, open_binary(space, mapping)};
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

static void read_maps(wh_unwinder *self, wh_address_space *space, wh_instant now) {
    space->read_at = now;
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
    for (size_t i = 0; i < space->mappings.count && !space->jvm; i++) {
        wh_mapping *mapping = &space->mappings.items[i];
        loaded library = {strstr(mapping->path, "/libjvm.so") ? binary_of(self, space, mapping)
                                                              : NULL};
        library.bias = mapping->bias;
        space->jvm = library.binary ? wh_jvm_open(space->pid, find_symbol, &library) : NULL;
        space->read_at = library.binary && !space->jvm ? now - STALE_MAPS + FRESH_MAPS : now;
        if (library.binary)
            break;
    }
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

static const wh_unwind_rule *rule_at(wh_unwinder *self, wh_address_space *space, uint64_t address,
                                     wh_instant now) {
    static const wh_unwind_rule by_frame_pointer = {
        .frame = {WH_FROM_BP, 16}, {WH_FROM_FRAME, -8}, {WH_FROM_FRAME, -16}};
    wh_mapping *mapping = mapping_at(space, address);
    if (!mapping && now - space->read_at > FRESH_MAPS) {
        read_maps(self, space, now);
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
    if (stack->time - space->read_at > STALE_MAPS)
        read_maps(self, space, stack->time);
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
        const wh_unwind_rule *rule =
            rule_at(self, space, registers.ip - !stopped_here, stack->time);
        if (rule && rule->named)
            wh_stack_push(stack, rule->function);
        more = rule && wh_unwind_rule_apply(rule, copy, &registers);
        stopped_here = rule && rule->signal;
    }
}

void wh_unwinder_free(wh_unwinder *self) {
    for (size_t i = 0; i < self->binaries.count; i++)
        wh_binary_close(self->binaries.items[i].binary);
    wh_list_free(&self->binaries);
    free(self->rules);
}
