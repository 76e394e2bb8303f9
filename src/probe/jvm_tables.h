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
    WH_JVM_FIELDS,
} wh_jvm_field;

typedef struct {
    pid_t pid;
    struct {
        uint64_t offset; /* For a static field, its address. */
        size_t width;
    } fields[WH_JVM_FIELDS];
    uint64_t block_size, pool_size; /* A blob follows its block's header, and constants a pool's. */
} wh_jvm_tables;

/* Bytes copied from the start of a structure. */
typedef struct {
    uint8_t bytes[512];
    size_t size;
} wh_jvm_object;

bool wh_jvm_tables_read(wh_jvm_tables *tables, pid_t pid, wh_jvm_symbol find, void *user);

/* Returns how many bytes could be read, which is fewer at the end of a mapping. */
size_t wh_jvm_read(const wh_jvm_tables *tables, uint64_t address, void *bytes, size_t size);
/* Cut to fit, and empty if it cannot be read. */
void wh_jvm_read_text(const wh_jvm_tables *tables, uint64_t address, char *text, size_t size);
void wh_jvm_read_object(const wh_jvm_tables *tables, uint64_t address, wh_jvm_object *object);

/* These give 0 for what cannot be read, and never extend a sign. */
uint64_t wh_jvm_read_word(const wh_jvm_tables *tables, uint64_t address);
/* `address` is the structure's, or 0 for a static field. */
uint64_t wh_jvm_read_field(const wh_jvm_tables *tables, uint64_t address, wh_jvm_field field);
/* Of the structure that starts `start` bytes into the copy. */
uint64_t wh_jvm_object_field(const wh_jvm_tables *tables, const wh_jvm_object *object,
                             uint64_t start, wh_jvm_field field);
