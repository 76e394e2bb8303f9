/* From a thread's registers and stack to the functions on it, in native and Java code. */
#pragma once

#include "probe/binary.h"
#include "probe/jvm.h"

typedef struct {
    uint64_t start, end, offset, device, inode;
    const char *path;
    bool tried;
    size_t binary; /* Among the unwinder's, or SIZE_MAX. */
    uint64_t bias; /* An address in the process, less that in the binary. */
} wh_mapping;

/* One process's code. With its `folder` in /proc and its `pid` set, a zeroed one is ready. */
typedef struct {
    int folder;
    pid_t pid;
    wh_buffer text;
    WH_LIST(wh_mapping) mappings;
    int64_t read_at, lifetime; /* Of the mappings, by wh_uptime. */
    struct {
        uint64_t start; /* 0 if it is not loaded. */
        int64_t met_at;
    } libjvm;
    wh_jvm *jvm;
} wh_address_space;

/* After an exec, or at the end. */
void wh_address_space_clear(wh_address_space *space);

typedef struct {
    uint64_t device, inode;
    wh_binary *binary;
} wh_known_binary;

/* What all processes share. With its `functions` set, a zeroed one is ready. */
typedef struct {
    wh_functions *functions;
    WH_LIST(wh_known_binary) binaries;
    struct wh_cached_rule *rules;
    char notice[512]; /* Why names are missing. Whoever tells the user empties it. */
    unsigned told;    /* A bit for each wh_blind_spot. */
} wh_unwinder;

/* Sets the notice, once for each spot. While another notice waits, it does nothing. */
void wh_unwinder_tell(wh_unwinder *self, wh_blind_spot spot, const char *subject);
/* Reads the mappings again if they are old, and so finds any JVM. */
void wh_address_space_refresh(wh_unwinder *self, wh_address_space *space);
/* Fills in the stack's functions, as far as they can be found. */
void wh_unwind(wh_unwinder *self, wh_address_space *space, wh_registers registers,
               const wh_stack_copy *copy, wh_stack *stack);
void wh_unwinder_free(wh_unwinder *self);
