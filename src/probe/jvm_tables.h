/* HotSpot's description of its own structures, and reads of the process that follow it. */
#pragma once

#include "probe/jvm.h"

typedef enum {
    WH_JVM_HEAPS,
    WH_JVM_CALL_STUB_RETURN,
    WH_JVM_ARRAY_LENGTH,
    WH_JVM_ARRAY_ITEMS,
    WH_JVM_HEAP_MEMORY,
    WH_JVM_HEAP_MAP,
    WH_JVM_HEAP_SHIFT,
    WH_JVM_SPACE_LOW,
    WH_JVM_SPACE_HIGH,
    WH_JVM_BLOCK_USED,
    WH_JVM_BLOB_NAME,
    WH_JVM_BLOB_SIZE,
    WH_JVM_BLOB_FRAME_WORDS,
    WH_JVM_BLOB_FRAME_COMPLETE,
    WH_JVM_BLOB_CODE,
    WH_JVM_BLOB_METHOD,
    WH_JVM_BLOB_ENTRY,
    WH_JVM_METHOD_CONST,
    WH_JVM_CONST_POOL,
    WH_JVM_CONST_NAME_INDEX,
    WH_JVM_POOL_CLASS,
    WH_JVM_POOL_LENGTH,
    WH_JVM_CLASS_NAME,
    WH_JVM_SYMBOL_LENGTH,
    WH_JVM_SYMBOL_BODY,

    WH_JVM_FOR_LOCKS, /* Stacks can be read without the rest. */
    WH_JVM_THREADS = WH_JVM_FOR_LOCKS,
    WH_JVM_THREADS_LENGTH,
    WH_JVM_THREADS_ITEMS,
    WH_JVM_THREAD_OBJECT,
    WH_JVM_THREAD_ANCHOR,
    WH_JVM_THREAD_MONITOR,
    WH_JVM_THREAD_NATIVE,
    WH_JVM_THREAD_STACK_END,
    WH_JVM_THREAD_STACK_SIZE,
    WH_JVM_NATIVE_ID,
    WH_JVM_ANCHOR_IP,
    WH_JVM_ANCHOR_SP,
    WH_JVM_ANCHOR_BP,
    WH_JVM_MONITOR_OWNER,
    WH_JVM_MONITOR_OBJECT,
    WH_JVM_FLAGS,
    WH_JVM_FLAG_COUNT,
    WH_JVM_FLAG_NAME,
    WH_JVM_FLAG_VALUE,
    WH_JVM_OOP_BASE,
    WH_JVM_OOP_SHIFT,
    WH_JVM_CLASS_BASE,
    WH_JVM_CLASS_SHIFT,
    WH_JVM_CLASS_SUPER,
    WH_JVM_CLASS_LAYOUT,
    WH_JVM_CLASS_POOL,

    WH_JVM_OF_SOME_RELEASES,
    WH_JVM_CLASS_FIELDS = WH_JVM_OF_SOME_RELEASES,
    WH_JVM_CLASS_FIELD_COUNT,
    WH_JVM_CLASS_FIELD_STREAM,
    WH_JVM_THREAD_OWNER_ID,
    WH_JVM_THREAD_LOCK_STACK,
    WH_JVM_LOCK_STACK_TOP,
    WH_JVM_LOCK_STACK_BASE,
    WH_JVM_MONITOR_STACK_LOCKER,
    WH_JVM_FIELDS,
} wh_jvm_field;

typedef struct {
    pid_t pid;
    struct {
        uint64_t offset; /* For a static field, its address. */
        size_t width;
    } fields[WH_JVM_FIELDS];
    uint64_t block_size, pool_size; /* A blob follows its block's header, and constants a pool's. */
    uint64_t flag_size;
} wh_jvm_tables;

/* Bytes copied from the start of a structure. */
typedef struct {
    uint8_t bytes[512];
    size_t size;
} wh_jvm_object;

/* Returns what keeps stacks from being read, if anything does. */
wh_blind_spot wh_jvm_tables_read(wh_jvm_tables *tables, pid_t pid, wh_jvm_symbol find, void *user);

static inline bool wh_jvm_has(const wh_jvm_tables *tables, wh_jvm_field field) {
    return tables->fields[field].width > 0;
}

/* Returns how many bytes could be read, which is fewer at the end of a mapping. */
size_t wh_jvm_read(const wh_jvm_tables *tables, uint64_t address, void *bytes, size_t size);
/* Cut to fit, and empty if it cannot be read. */
void wh_jvm_read_text(const wh_jvm_tables *tables, uint64_t address, char *text, size_t size);
void wh_jvm_read_object(const wh_jvm_tables *tables, uint64_t address, wh_jvm_object *object);

/* These give 0 for what cannot be read, and never extend a sign. */
uint64_t wh_jvm_read_number(const wh_jvm_tables *tables, uint64_t address, size_t width);
uint64_t wh_jvm_read_word(const wh_jvm_tables *tables, uint64_t address);
/* `address` is the structure's, or 0 for a static field. */
uint64_t wh_jvm_read_field(const wh_jvm_tables *tables, uint64_t address, wh_jvm_field field);
/* Of the structure that starts `start` bytes into the copy. */
uint64_t wh_jvm_object_field(const wh_jvm_tables *tables, const wh_jvm_object *object,
                             uint64_t start, wh_jvm_field field);
