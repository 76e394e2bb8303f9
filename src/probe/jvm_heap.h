/* A few fields of objects in the Java heap. An object may move at any time, so what is read of one
 * is only a hint until it has been read again. */
#pragma once

#include "base/buffer.h"
#include "probe/jvm_tables.h"

typedef enum {
    WH_JAVA_THREAD_NAME,
    WH_JAVA_THREAD_ADDRESS,
    WH_JAVA_THREAD_BLOCKER,
    WH_JAVA_THREAD_STATUS,
    WH_JAVA_THREAD_HOLDER, /* It has the status, since Java 19. */
    WH_JAVA_HOLDER_STATUS,
    WH_JAVA_LOCK_OWNER,
    WH_JAVA_STRING_BYTES,
    WH_JAVA_STRING_CODER,
    WH_JAVA_FIELDS,
} wh_java_field;

typedef struct {
    const wh_jvm_tables *tables;
    bool colored; /* ZGC's references cannot be followed from outside, so no field is read. */
    bool narrow_oops, narrow_classes, compact_headers;
    uint64_t oop_base, oop_shift, class_base, class_shift;
    struct {
        uint64_t holder, offset; /* The offset is 0 if its class has no such field. */
    } fields[WH_JAVA_FIELDS];
} wh_java_heap;

/* The JVM must have started a thread, and so have laid its heap out. */
void wh_java_heap_open(wh_java_heap *heap, const wh_jvm_tables *tables);
/* A number, or the address of an object. 0 if the object is null, or has no such field. */
uint64_t wh_java_read(wh_java_heap *heap, uint64_t object, wh_java_field field);
/* Appends the start of a String, as UTF-8 that may hold anything. */
void wh_java_put_string(wh_buffer *out, wh_java_heap *heap, uint64_t string);
