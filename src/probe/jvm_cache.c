#include "probe/jvm_cache.h"

enum { WAYS = 4 };

bool wh_jvm_cache_find(wh_jvm_cache *cache, uint64_t key, int64_t now_ms, int64_t lifetime_ms,
                       size_t *slot) {
    size_t first = (key * UINT64_C(0x9E3779B97F4A7C15) >> 40) % (WH_JVM_SLOTS / WAYS) * WAYS;
    *slot = first;
    for (size_t i = first; i < first + WAYS; i++) {
        if (cache->slots[i].key == key && now_ms < cache->slots[i].expires) {
            *slot = i;
            return true;
        }
        if (cache->slots[i].expires < cache->slots[*slot].expires)
            *slot = i;
    }
    cache->slots[*slot].key = key;
    cache->slots[*slot].expires = now_ms + lifetime_ms;
    return false;
}
