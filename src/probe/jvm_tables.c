#include "probe/jvm_tables.h"

#include "base/text.h"

#include <sys/uio.h>

enum { PAGE = 4096, MOST_ENTRIES = 4096, LONGEST_NAME = 48 };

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
};

typedef struct {
    wh_jvm_tables *tables;
    wh_jvm_symbol find;
    void *user;
    char field_types[WH_JVM_FIELDS][LONGEST_NAME];
} reading;

size_t wh_jvm_read(const wh_jvm_tables *tables, uint64_t address, void *bytes, size_t size) {
    /* The kernel promises a partial read only between one vector and the next. */
    size_t first = WH_MIN(size, PAGE - address % PAGE);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the addresses are another process's. */
    struct iovec from[] = {{(void *)address, first}, {(void *)(address + first), size - first}};
    ssize_t count = process_vm_readv(tables->pid, &(struct iovec){bytes, size}, 1, from, 2, 0);
    return count > 0 ? (size_t)count : 0;
}

void wh_jvm_read_text(const wh_jvm_tables *tables, uint64_t address, char *text, size_t size) {
    text[wh_jvm_read(tables, address, text, size - 1)] = '\0';
}

void wh_jvm_read_object(const wh_jvm_tables *tables, uint64_t address, wh_jvm_object *object) {
    object->size = wh_jvm_read(tables, address, object->bytes, sizeof object->bytes);
}

static uint64_t read_number(const wh_jvm_tables *tables, uint64_t address, size_t width) {
    uint64_t value = 0;
    return wh_jvm_read(tables, address, &value, width) == width ? value : 0;
}

uint64_t wh_jvm_read_word(const wh_jvm_tables *tables, uint64_t address) {
    return read_number(tables, address, sizeof(uint64_t));
}

uint64_t wh_jvm_read_field(const wh_jvm_tables *tables, uint64_t address, wh_jvm_field field) {
    return read_number(tables, address + tables->fields[field].offset, tables->fields[field].width);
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
            bool is_static = read_number(tables, entry + static_at, sizeof(int32_t));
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
        for (size_t f = 0; f < WH_JVM_FIELDS; f++)
            if (strcmp(type, state->field_types[f]) == 0)
                tables->fields[f].width = WH_MIN(size, sizeof(uint64_t));
    }
}

bool wh_jvm_tables_read(wh_jvm_tables *tables, pid_t pid, wh_jvm_symbol find, void *user) {
    reading state = {tables, find, user};
    *tables = (wh_jvm_tables){pid};
    read_fields(&state);
    read_sizes(&state);
    for (size_t f = 0; f < WH_JVM_FIELDS; f++)
        if (tables->fields[f].width == 0)
            return false;
    return tables->block_size && tables->pool_size;
}
