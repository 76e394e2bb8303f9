#include "probe/jvm_tables.h"

#include "base/text.h"
#include "probe/proc.h"

#include <errno.h>

enum { MOST_ENTRIES = 4096, LONGEST_NAME = 48 };

/* A field that has moved between releases has a row for each place. */
static const struct {
    wh_jvm_field field;
    const char *type, *name;
} wanted[] = {
    {WH_JVM_HEAPS, "CodeCache", "_heaps"},
    {WH_JVM_CALL_STUB_RETURN, "StubRoutines", "_call_stub_return_address"},
    {WH_JVM_ARRAY_LENGTH, "GrowableArrayBase", "_len"},
    {WH_JVM_ARRAY_ITEMS, "GrowableArray<int>", "_data"},
    {WH_JVM_HEAP_MEMORY, "CodeHeap", "_memory"},
    {WH_JVM_HEAP_MAP, "CodeHeap", "_segmap"},
    {WH_JVM_HEAP_SHIFT, "CodeHeap", "_log2_segment_size"},
    {WH_JVM_SPACE_LOW, "VirtualSpace", "_low_boundary"},
    {WH_JVM_SPACE_HIGH, "VirtualSpace", "_high_boundary"},
    {WH_JVM_BLOCK_USED, "HeapBlock::Header", "_used"},
    {WH_JVM_BLOB_NAME, "CodeBlob", "_name"},
    {WH_JVM_BLOB_SIZE, "CodeBlob", "_size"},
    {WH_JVM_BLOB_FRAME_WORDS, "CodeBlob", "_frame_size"},
    {WH_JVM_BLOB_FRAME_COMPLETE, "CodeBlob", "_frame_complete_offset"},
    {WH_JVM_BLOB_CODE, "CodeBlob", "_code_begin"},
    {WH_JVM_BLOB_CODE, "CodeBlob", "_code_offset"},
    {WH_JVM_BLOB_METHOD, "CompiledMethod", "_method"},
    {WH_JVM_BLOB_METHOD, "nmethod", "_method"},
    {WH_JVM_BLOB_ENTRY, "nmethod", "_verified_entry_point"},
    {WH_JVM_BLOB_ENTRY, "nmethod", "_verified_entry_offset"},
    {WH_JVM_METHOD_CONST, "Method", "_constMethod"},
    {WH_JVM_CONST_POOL, "ConstMethod", "_constants"},
    {WH_JVM_CONST_NAME_INDEX, "ConstMethod", "_name_index"},
    {WH_JVM_POOL_CLASS, "ConstantPool", "_pool_holder"},
    {WH_JVM_POOL_LENGTH, "ConstantPool", "_length"},
    {WH_JVM_CLASS_NAME, "Klass", "_name"},
    {WH_JVM_SYMBOL_LENGTH, "Symbol", "_length"},
    {WH_JVM_SYMBOL_BODY, "Symbol", "_body[0]"},
    {WH_JVM_THREADS, "ThreadsSMRSupport", "_java_thread_list"},
    {WH_JVM_THREADS_LENGTH, "ThreadsList", "_length"},
    {WH_JVM_THREADS_ITEMS, "ThreadsList", "_threads"},
    {WH_JVM_THREAD_OBJECT, "JavaThread", "_threadObj"},
    {WH_JVM_THREAD_ANCHOR, "JavaThread", "_anchor"},
    {WH_JVM_THREAD_MONITOR, "JavaThread", "_current_pending_monitor"},
    {WH_JVM_THREAD_NATIVE, "JavaThread", "_osthread"},
    {WH_JVM_THREAD_NATIVE, "Thread", "_osthread"},
    {WH_JVM_THREAD_STACK_END, "JavaThread", "_stack_base"},
    {WH_JVM_THREAD_STACK_SIZE, "JavaThread", "_stack_size"},
    {WH_JVM_NATIVE_ID, "OSThread", "_thread_id"},
    {WH_JVM_ANCHOR_IP, "JavaFrameAnchor", "_last_Java_pc"},
    {WH_JVM_ANCHOR_SP, "JavaFrameAnchor", "_last_Java_sp"},
    {WH_JVM_ANCHOR_BP, "JavaFrameAnchor", "_last_Java_fp"},
    {WH_JVM_MONITOR_OWNER, "ObjectMonitor", "_owner"},
    {WH_JVM_MONITOR_OBJECT, "ObjectMonitor", "_object"},
    {WH_JVM_FLAGS, "JVMFlag", "flags"},
    {WH_JVM_FLAG_COUNT, "JVMFlag", "numFlags"},
    {WH_JVM_FLAG_NAME, "JVMFlag", "_name"},
    {WH_JVM_FLAG_VALUE, "JVMFlag", "_addr"},
    {WH_JVM_OOP_BASE, "CompressedOops", "_narrow_oop._base"},
    {WH_JVM_OOP_BASE, "CompressedOops", "_base"},
    {WH_JVM_OOP_SHIFT, "CompressedOops", "_narrow_oop._shift"},
    {WH_JVM_OOP_SHIFT, "CompressedOops", "_shift"},
    {WH_JVM_CLASS_BASE, "CompressedKlassPointers", "_narrow_klass._base"},
    {WH_JVM_CLASS_BASE, "CompressedKlassPointers", "_base"},
    {WH_JVM_CLASS_SHIFT, "CompressedKlassPointers", "_narrow_klass._shift"},
    {WH_JVM_CLASS_SHIFT, "CompressedKlassPointers", "_shift"},
    {WH_JVM_CLASS_SUPER, "Klass", "_super"},
    {WH_JVM_CLASS_LAYOUT, "Klass", "_layout_helper"},
    {WH_JVM_CLASS_POOL, "InstanceKlass", "_constants"},
    {WH_JVM_CLASS_FIELDS, "InstanceKlass", "_fields"},
    {WH_JVM_CLASS_FIELD_COUNT, "InstanceKlass", "_java_fields_count"},
    {WH_JVM_CLASS_FIELD_STREAM, "InstanceKlass", "_fieldinfo_stream"},
    {WH_JVM_THREAD_OWNER_ID, "JavaThread", "_monitor_owner_id"},
    {WH_JVM_THREAD_LOCK_STACK, "JavaThread", "_lock_stack"},
    {WH_JVM_LOCK_STACK_TOP, "LockStack", "_top"},
    {WH_JVM_LOCK_STACK_BASE, "LockStack", "_base[0]"},
    {WH_JVM_MONITOR_STACK_LOCKER, "ObjectMonitor", "_stack_locker"},
};

typedef struct {
    wh_jvm_tables *tables;
    wh_jvm_symbol find;
    void *user;
    char field_types[WH_JVM_FIELDS][LONGEST_NAME];
} reading;

size_t wh_jvm_read(const wh_jvm_tables *tables, uint64_t address, void *bytes, size_t size) {
    return wh_proc_memory(tables->pid, address, bytes, size);
}

void wh_jvm_read_text(const wh_jvm_tables *tables, uint64_t address, char *text, size_t size) {
    text[wh_jvm_read(tables, address, text, size - 1)] = '\0';
}

void wh_jvm_read_object(const wh_jvm_tables *tables, uint64_t address, wh_jvm_object *object) {
    object->size = wh_jvm_read(tables, address, object->bytes, sizeof object->bytes);
}

uint64_t wh_jvm_read_number(const wh_jvm_tables *tables, uint64_t address, size_t width) {
    uint64_t value = 0;
    return wh_jvm_read(tables, address, &value, width) == width ? value : 0;
}

uint64_t wh_jvm_read_word(const wh_jvm_tables *tables, uint64_t address) {
    return wh_jvm_read_number(tables, address, sizeof(uint64_t));
}

uint64_t wh_jvm_read_field(const wh_jvm_tables *tables, uint64_t address, wh_jvm_field field) {
    return wh_jvm_read_number(tables, address + tables->fields[field].offset,
                              tables->fields[field].width);
}

uint64_t wh_jvm_object_field(const wh_jvm_tables *tables, const wh_jvm_object *object,
                             uint64_t start, wh_jvm_field field) {
    uint64_t value = 0, at = start + tables->fields[field].offset;
    if (at < object->size && tables->fields[field].width <= object->size - at)
        memcpy(&value, object->bytes + at, tables->fields[field].width);
    return value;
}

static uint64_t exported(const reading *state, const char *name) {
    return wh_jvm_read_word(state->tables, state->find(state->user, name));
}

/* False at the null that ends a table. */
static bool read_name(const reading *state, uint64_t pointer, char name[LONGEST_NAME]) {
    wh_jvm_read_text(state->tables, wh_jvm_read_word(state->tables, pointer), name, LONGEST_NAME);
    return name[0] != '\0';
}

static void read_fields(reading *state) {
    wh_jvm_tables *tables = state->tables;
    uint64_t entry = exported(state, "gHotSpotVMStructs"),
             stride = exported(state, "gHotSpotVMStructEntryArrayStride"),
             type_at = exported(state, "gHotSpotVMStructEntryTypeNameOffset"),
             name_at = exported(state, "gHotSpotVMStructEntryFieldNameOffset"),
             field_type_at = exported(state, "gHotSpotVMStructEntryTypeStringOffset"),
             static_at = exported(state, "gHotSpotVMStructEntryIsStaticOffset"),
             offset_at = exported(state, "gHotSpotVMStructEntryOffsetOffset"),
             address_at = exported(state, "gHotSpotVMStructEntryAddressOffset");
    char type[LONGEST_NAME], name[LONGEST_NAME];
    for (size_t i = 0; i < MOST_ENTRIES && read_name(state, entry + type_at, type);
         i++, entry += stride) {
        read_name(state, entry + name_at, name);
        for (size_t w = 0; w < WH_COUNT(wanted); w++) {
            if (strcmp(type, wanted[w].type) != 0 || strcmp(name, wanted[w].name) != 0)
                continue;
            bool is_static = wh_jvm_read_number(tables, entry + static_at, sizeof(int32_t));
            tables->fields[wanted[w].field].offset =
                wh_jvm_read_word(tables, entry + (is_static ? address_at : offset_at));
            /* Most pointer types have no entry among the types. */
            tables->fields[wanted[w].field].width = sizeof(uint64_t);
            read_name(state, entry + field_type_at, state->field_types[wanted[w].field]);
        }
    }
}

static void read_sizes(reading *state) {
    wh_jvm_tables *tables = state->tables;
    uint64_t entry = exported(state, "gHotSpotVMTypes"),
             stride = exported(state, "gHotSpotVMTypeEntryArrayStride"),
             type_at = exported(state, "gHotSpotVMTypeEntryTypeNameOffset"),
             size_at = exported(state, "gHotSpotVMTypeEntrySizeOffset");
    char type[LONGEST_NAME];
    for (size_t i = 0; i < MOST_ENTRIES && read_name(state, entry + type_at, type);
         i++, entry += stride) {
        uint64_t size = wh_jvm_read_word(tables, entry + size_at);
        if (strcmp(type, "HeapBlock") == 0)
            tables->block_size = size;
        if (strcmp(type, "ConstantPool") == 0)
            tables->pool_size = size;
        if (strcmp(type, "JVMFlag") == 0)
            tables->flag_size = size;
        for (size_t f = 0; f < WH_JVM_FIELDS; f++)
            if (strcmp(type, state->field_types[f]) == 0)
                tables->fields[f].width = WH_MIN(size, sizeof(uint64_t));
    }
}

wh_blind_spot wh_jvm_tables_read(wh_jvm_tables *tables, pid_t pid, wh_jvm_symbol find, void *user) {
    reading state = {tables, find, user};
    *tables = (wh_jvm_tables){pid};
    uint64_t structs = find(user, "gHotSpotVMStructs");
    if (!structs)
        return WH_JVM_NOT_HOTSPOT;
    errno = 0;
    if (!wh_jvm_read_word(tables, structs) && (errno == EPERM || errno == ENOSYS))
        return WH_MEMORY_HIDDEN;
    read_fields(&state);
    read_sizes(&state);
    for (wh_jvm_field field = 0; field < WH_JVM_FOR_LOCKS; field++)
        if (!wh_jvm_has(tables, field))
            return WH_JVM_UNKNOWN;
    return tables->block_size && tables->pool_size ? WH_NOTHING_HIDDEN : WH_JVM_UNKNOWN;
}
