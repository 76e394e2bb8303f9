/* From a Method's address to its name. */
#pragma once

#include "probe/jvm_cache.h"
#include "probe/jvm_tables.h"

enum { WH_JVM_NAME_SIZE = 256 };
/* Longer than code's: a name takes seven reads, and classes are seldom unloaded. */
enum { WH_JVM_NAME_LIFE_MS = 8000 };

/* Zeroed, it is empty. */
typedef struct {
    wh_jvm_cache cache;
    char texts[WH_JVM_SLOTS][WH_JVM_NAME_SIZE];
} wh_jvm_names;

bool wh_jvm_symbol_is(const wh_jvm_tables *tables, uint64_t symbol, const char *name);
/* Printable UTF-8 that lasts until the next call, or NULL if no Method is there. */
const char *wh_jvm_method_name(wh_jvm_names *names, const wh_jvm_tables *tables, uint64_t method,
                               int64_t now_ms);
