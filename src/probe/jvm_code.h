/* The code cache: from an address to the blob that holds it, and to the instructions there. */
#pragma once

#include "probe/jvm_cache.h"
#include "probe/jvm_tables.h"

enum { WH_JVM_MOST_HEAPS = 8, WH_JVM_LINE = 128, WH_JVM_LOOKAHEAD = 8 };
enum { WH_JVM_CODE_LIFE_MS = 2000 };

typedef enum {
    WH_JVM_NO_BLOB,
    WH_JVM_COMPILED, /* A method, or the wrapper of a native one. */
    WH_JVM_INTERPRETER,
    WH_JVM_TRAMPOLINE, /* Passes a call on, and builds no frame. */
    WH_JVM_STUB,
} wh_jvm_blob_kind;

typedef struct {
    wh_jvm_blob_kind kind;
    uint64_t end, method;
    uint64_t entry, frame_complete; /* The prologue lies between these addresses. */
    uint64_t frame_size;            /* In bytes, with the return address. 0 if it is not fixed. */
} wh_jvm_blob;

typedef struct {
    uint64_t low, high, map, shift;
} wh_jvm_heap;

typedef struct {
    wh_jvm_heap heaps[WH_JVM_MOST_HEAPS];
    size_t heap_count;
    wh_jvm_cache segment_cache, blob_cache, line_cache;
    uint64_t blocks[WH_JVM_SLOTS]; /* Where each segment's block starts. */
    wh_jvm_blob blobs[WH_JVM_SLOTS];
    uint8_t lines[WH_JVM_SLOTS][WH_JVM_LINE + WH_JVM_LOOKAHEAD];
} wh_jvm_code;

/* `code` starts zeroed. False if what the tables lead to is no code cache. */
bool wh_jvm_code_open(wh_jvm_code *code, const wh_jvm_tables *tables);
/* NULL outside the code cache. */
const wh_jvm_heap *wh_jvm_heap_of(const wh_jvm_code *code, uint64_t address);
wh_jvm_blob wh_jvm_blob_at(wh_jvm_code *code, const wh_jvm_tables *tables, uint64_t address,
                           int64_t now_ms);
/* WH_JVM_LOOKAHEAD bytes, zero where they cannot be read. They last until the next call. */
const uint8_t *wh_jvm_instructions(wh_jvm_code *code, const wh_jvm_tables *tables, uint64_t address,
                                   int64_t now_ms);
