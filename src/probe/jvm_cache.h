/* The keys of a fixed table, whose owner keeps the values in an array beside it. Entries expire,
 * because a JVM unloads code and classes, and reuses their addresses, without telling anyone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WH_JVM_SLOTS = 8192 };

/* A zeroed cache is empty. */
typedef struct {
    struct {
        uint64_t key;
        int64_t expires;
    } slots[WH_JVM_SLOTS];
} wh_jvm_cache;

/* Sets `slot` to the key's. If it returns false, the caller must fill that slot's value. */
bool wh_jvm_cache_find(wh_jvm_cache *cache, uint64_t key, int64_t now_ms, int64_t lifetime_ms,
                       size_t *slot);
