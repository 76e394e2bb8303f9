/* What whorl cannot see in a process, and what the user can do about it. */
#pragma once

typedef enum {
    WH_NOTHING_HIDDEN,
    WH_MEMORY_HIDDEN,
    WH_LOCKS_HIDDEN,
    WH_BINARY_HIDDEN,
    WH_JVM_NOT_HOTSPOT,
    WH_JVM_UNKNOWN,
    WH_JVM_LOCKS_UNKNOWN,
    WH_JVM_HEAP_HIDDEN,
    WH_FUNCTIONS_FULL,
} wh_blind_spot;
