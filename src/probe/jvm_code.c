#include "probe/jvm_code.h"

#include "base/text.h"

enum { FREE_SEGMENT = 0xFF, MOST_MAP_READS = 64, MOST_SHIFT = 16, MOST_FRAME_WORDS = 1 << 16 };

static wh_jvm_heap read_heap(const wh_jvm_tables *tables, uint64_t address) {
    uint64_t memory = address + tables->fields[WH_JVM_HEAP_MEMORY].offset,
             map = address + tables->fields[WH_JVM_HEAP_MAP].offset;
    return (wh_jvm_heap){wh_jvm_read_field(tables, memory, WH_JVM_SPACE_LOW),
                         wh_jvm_read_field(tables, memory, WH_JVM_SPACE_HIGH),
                         wh_jvm_read_field(tables, map, WH_JVM_SPACE_LOW),
                         wh_jvm_read_field(tables, address, WH_JVM_HEAP_SHIFT)};
}

bool wh_jvm_code_open(wh_jvm_code *code, const wh_jvm_tables *tables) {
    uint64_t array = wh_jvm_read_field(tables, 0, WH_JVM_HEAPS),
             count = wh_jvm_read_field(tables, array, WH_JVM_ARRAY_LENGTH),
             items = wh_jvm_read_field(tables, array, WH_JVM_ARRAY_ITEMS);
    if (count > WH_JVM_MOST_HEAPS)
        return false;
    for (size_t i = 0; i < count; i++) {
        wh_jvm_heap heap = read_heap(tables, wh_jvm_read_word(tables, items + i * sizeof items));
        if (heap.low == 0 || heap.high <= heap.low || heap.shift > MOST_SHIFT)
            return false;
        code->heaps[code->heap_count++] = heap;
    }
    return true;
}

const wh_jvm_heap *wh_jvm_heap_of(const wh_jvm_code *code, uint64_t address) {
    for (size_t i = 0; i < code->heap_count; i++)
        if (address >= code->heaps[i].low && address < code->heaps[i].high)
            return &code->heaps[i];
    return NULL;
}

/* A segment's byte in the map says how far to hop back, and is 0 where a block starts. */
static uint64_t find_block(const wh_jvm_tables *tables, const wh_jvm_heap *heap, uint64_t segment) {
    uint8_t hops[1024];
    for (size_t reads = 0; reads < MOST_MAP_READS; reads++) {
        size_t count = WH_MIN(segment, sizeof hops - 1) + 1;
        uint64_t first = segment + 1 - count;
        if (wh_jvm_read(tables, heap->map + first, hops, count) != count)
            return 0;
        while (segment >= first) {
            uint8_t hop = hops[segment - first];
            if (hop == 0)
                return heap->low + (segment << heap->shift);
            if (hop == FREE_SEGMENT || hop > segment)
                return 0;
            segment -= hop;
        }
    }
    return 0;
}

/* Before JDK 23, only a blob's name tells what it is. */
static wh_jvm_blob_kind read_kind(const wh_jvm_tables *tables, uint64_t name_address) {
    char text[32];
    wh_jvm_read_text(tables, name_address, text, sizeof text);
    wh_slice name = wh_slice_of(text);
    if (wh_slice_is(name, "nmethod|native nmethod"))
        return WH_JVM_COMPILED;
    if (wh_slice_is(name, "Interpreter"))
        return WH_JVM_INTERPRETER;
    if (wh_slice_is(name,
                    "vtable chunks|I2C/C2I adapters|MethodHandles adapters|InlineCacheBuffer"))
        return WH_JVM_TRAMPOLINE;
    return name.length ? WH_JVM_STUB : WH_JVM_NO_BLOB;
}

/* Newer releases keep an offset from `base` where older ones kept a pointer. */
static uint64_t place(const wh_jvm_tables *tables, const wh_jvm_object *block, wh_jvm_field field,
                      uint64_t base) {
    uint64_t value = wh_jvm_object_field(tables, block, tables->block_size, field);
    return tables->fields[field].width < sizeof value ? base + value : value;
}

static wh_jvm_blob read_blob(const wh_jvm_tables *tables, uint64_t block_address) {
    wh_jvm_object block;
    wh_jvm_read_object(tables, block_address, &block);
    if (!wh_jvm_object_field(tables, &block, 0, WH_JVM_BLOCK_USED))
        return (wh_jvm_blob){WH_JVM_NO_BLOB};
    uint64_t at = tables->block_size, start = block_address + at,
             code = place(tables, &block, WH_JVM_BLOB_CODE, start),
             words = wh_jvm_object_field(tables, &block, at, WH_JVM_BLOB_FRAME_WORDS);
    /* It is -1 in a blob that does not say. */
    int16_t complete = (int16_t)wh_jvm_object_field(tables, &block, at, WH_JVM_BLOB_FRAME_COMPLETE);
    wh_jvm_blob blob = {
        .kind = read_kind(tables, wh_jvm_object_field(tables, &block, at, WH_JVM_BLOB_NAME)),
        .end = start + wh_jvm_object_field(tables, &block, at, WH_JVM_BLOB_SIZE),
        .entry = code,
        .frame_complete = code + WH_MAX(complete, 0),
        .frame_size = words >= 2 && words <= MOST_FRAME_WORDS ? words * sizeof words : 0,
    };
    if (blob.kind == WH_JVM_COMPILED) {
        blob.method = wh_jvm_object_field(tables, &block, at, WH_JVM_BLOB_METHOD);
        blob.entry = place(tables, &block, WH_JVM_BLOB_ENTRY, code);
    }
    return blob;
}

wh_jvm_blob wh_jvm_blob_at(wh_jvm_code *code, const wh_jvm_tables *tables, uint64_t address,
                           int64_t now_ms) {
    const wh_jvm_blob none = {WH_JVM_NO_BLOB};
    const wh_jvm_heap *heap = wh_jvm_heap_of(code, address);
    if (!heap)
        return none;
    size_t slot;
    uint64_t segment = (address - heap->low) >> heap->shift;
    if (!wh_jvm_cache_find(&code->segment_cache, heap->low + segment, now_ms, WH_JVM_CODE_LIFE_MS,
                           &slot))
        code->blocks[slot] = find_block(tables, heap, segment);
    uint64_t block = code->blocks[slot];
    if (block == 0)
        return none;
    if (!wh_jvm_cache_find(&code->blob_cache, block, now_ms, WH_JVM_CODE_LIFE_MS, &slot))
        code->blobs[slot] = read_blob(tables, block);
    return address < code->blobs[slot].end ? code->blobs[slot] : none;
}

const uint8_t *wh_jvm_instructions(wh_jvm_code *code, const wh_jvm_tables *tables, uint64_t address,
                                   int64_t now_ms) {
    size_t slot, offset = address % WH_JVM_LINE;
    if (!wh_jvm_cache_find(&code->line_cache, address / WH_JVM_LINE, now_ms, WH_JVM_CODE_LIFE_MS,
                           &slot)) {
        memset(code->lines[slot], 0, sizeof code->lines[slot]);
        wh_jvm_read(tables, address - offset, code->lines[slot], sizeof code->lines[slot]);
    }
    return code->lines[slot] + offset;
}
