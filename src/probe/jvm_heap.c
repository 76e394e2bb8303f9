#include "probe/jvm_heap.h"

#include "base/text.h"
#include "probe/jvm_fields.h"
#include "probe/jvm_names.h"

enum { MOST_FLAGS = 4096, MOST_SUPERCLASSES = 32, LONGEST_STRING = 128 };
enum { REFERENCE = 0, MARK_SIZE = 8, COMPACT_CLASS_SHIFT = 42, SHIFT_BITS = 63 };

static const struct {
    const char *holder, *name;
    size_t width;
} wanted[WH_JAVA_FIELDS] = {
    [WH_JAVA_THREAD_NAME] = {"java/lang/Thread", "name", REFERENCE},
    [WH_JAVA_THREAD_ADDRESS] = {"java/lang/Thread", "eetop", 8},
    [WH_JAVA_THREAD_BLOCKER] = {"java/lang/Thread", "parkBlocker", REFERENCE},
    [WH_JAVA_THREAD_STATUS] = {"java/lang/Thread", "threadStatus", 4},
    [WH_JAVA_THREAD_HOLDER] = {"java/lang/Thread", "holder", REFERENCE},
    [WH_JAVA_HOLDER_STATUS] = {"java/lang/Thread$FieldHolder", "threadStatus", 4},
    [WH_JAVA_LOCK_OWNER] = {"java/util/concurrent/locks/AbstractOwnableSynchronizer",
                            "exclusiveOwnerThread", REFERENCE},
    [WH_JAVA_STRING_BYTES] = {"java/lang/String", "value", REFERENCE},
    [WH_JAVA_STRING_CODER] = {"java/lang/String", "coder", 1},
};

static void read_flags(wh_java_heap *heap) {
    const wh_jvm_tables *tables = heap->tables;
    uint64_t flag = wh_jvm_read_field(tables, 0, WH_JVM_FLAGS),
             count = wh_jvm_read_field(tables, 0, WH_JVM_FLAG_COUNT);
    for (size_t i = 0; i < WH_MIN(count, MOST_FLAGS); i++, flag += tables->flag_size) {
        char name[32];
        wh_jvm_read_text(tables, wh_jvm_read_field(tables, flag, WH_JVM_FLAG_NAME), name,
                         sizeof name);
        int choice = wh_slice_choice(
            wh_slice_of(name),
            "UseZGC|UseCompressedOops|UseCompressedClassPointers|UseCompactObjectHeaders");
        bool *const settings[] = {&heap->colored, &heap->narrow_oops, &heap->narrow_classes,
                                  &heap->compact_headers};
        if (choice >= 0)
            *settings[choice] =
                wh_jvm_read_number(tables, wh_jvm_read_field(tables, flag, WH_JVM_FLAG_VALUE), 1);
    }
}

void wh_java_heap_open(wh_java_heap *heap, const wh_jvm_tables *tables) {
    *heap = (wh_java_heap){tables, .oop_base = wh_jvm_read_field(tables, 0, WH_JVM_OOP_BASE),
                           .oop_shift = wh_jvm_read_field(tables, 0, WH_JVM_OOP_SHIFT) & SHIFT_BITS,
                           .class_base = wh_jvm_read_field(tables, 0, WH_JVM_CLASS_BASE),
                           .class_shift =
                               wh_jvm_read_field(tables, 0, WH_JVM_CLASS_SHIFT) & SHIFT_BITS};
    read_flags(heap);
}

static uint64_t class_of(const wh_java_heap *heap, uint64_t object) {
    if (!heap->narrow_classes)
        return wh_jvm_read_word(heap->tables, object + MARK_SIZE);
    uint64_t narrow = heap->compact_headers
                          ? wh_jvm_read_word(heap->tables, object) >> COMPACT_CLASS_SHIFT
                          : wh_jvm_read_number(heap->tables, object + MARK_SIZE, sizeof(uint32_t));
    return heap->class_base + (narrow << heap->class_shift);
}

/* 0 unless the object is of the field's class, or of a subclass. */
static uint64_t offset_in(wh_java_heap *heap, uint64_t object, wh_java_field field) {
    const wh_jvm_tables *tables = heap->tables;
    uint64_t class = class_of(heap, object), *holder = &heap->fields[field].holder;
    for (size_t i = 0; class && i < MOST_SUPERCLASSES; i++) {
        if (!*holder &&
            wh_jvm_symbol_is(tables, wh_jvm_read_field(tables, class, WH_JVM_CLASS_NAME),
                             wanted[field].holder)) {
            *holder = class;
            heap->fields[field].offset = wh_jvm_field_offset(tables, class, wanted[field].name);
        }
        if (class == *holder)
            return heap->fields[field].offset;
        class = wh_jvm_read_field(tables, class, WH_JVM_CLASS_SUPER);
    }
    return 0;
}

uint64_t wh_java_read(wh_java_heap *heap, uint64_t object, wh_java_field field) {
    uint64_t offset = object && !heap->colored ? offset_in(heap, object, field) : 0;
    size_t width = wanted[field].width;
    if (!offset)
        return 0;
    if (width != REFERENCE || !heap->narrow_oops)
        return wh_jvm_read_number(heap->tables, object + offset, width ? width : sizeof object);
    uint64_t narrow = wh_jvm_read_number(heap->tables, object + offset, sizeof(uint32_t));
    return narrow ? heap->oop_base + (narrow << heap->oop_shift) : 0;
}

static void put_character(wh_buffer *out, uint32_t code) {
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    size_t more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    wh_buffer_repeat(out, (char)(leads[more] | code >> 6 * more), 1);
    while (more-- > 0)
        wh_buffer_repeat(out, (char)(0x80 | (code >> 6 * more & 0x3F)), 1);
}

void wh_java_put_string(wh_buffer *out, wh_java_heap *heap, uint64_t string) {
    const wh_jvm_tables *tables = heap->tables;
    uint64_t array = wh_java_read(heap, string, WH_JAVA_STRING_BYTES);
    if (!array)
        return;
    /* The length follows the class. The third byte of an array's layout is its header's size. */
    uint64_t class_size = heap->compact_headers  ? 0
                          : heap->narrow_classes ? 4
                                                 : 8,
             length = wh_jvm_read_number(tables, array + MARK_SIZE + class_size, sizeof(uint32_t)),
             layout = wh_jvm_read_field(tables, class_of(heap, array), WH_JVM_CLASS_LAYOUT);
    size_t width = wh_java_read(heap, string, WH_JAVA_STRING_CODER) ? 2 : 1;
    uint16_t units[LONGEST_STRING + 1] = {0};
    size_t count = wh_jvm_read(tables, array + (layout >> 16 & 0xFF), units,
                               WH_MIN(length, LONGEST_STRING * width)) /
                   width;
    for (size_t i = 0; i < count; i++) {
        uint32_t code = width == 2 ? units[i] : ((const uint8_t *)units)[i];
        if (code >> 10 == 0xD800 >> 10 && units[i + 1] >> 10 == 0xDC00 >> 10)
            code = 0x10000 + ((code & 0x3FF) << 10 | (units[++i] & 0x3FF));
        put_character(out, code);
    }
}
