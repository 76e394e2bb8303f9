/* A small JVM is laid out in this process's memory, with offsets that no real one has. */
#include "base/random.h"
#include "base/text.h"
#include "probe/jvm_code.h"
#include "probe/jvm_names.h"
#include "unit.h"

#include <unistd.h>

#define AT(object) ((uint64_t)(uintptr_t)(object))

enum { SEGMENT = 128, SEGMENTS = 1500, FRAME_WORDS = 4, STACK = 0x7000, NATIVE = 0x1234 };
/* The segment at which each blob starts. */
enum { HOT = 0, WARM = 2, CALL_STUB = 4, VTABLE = 6, FREED = 8, INTERPRETER = 10 };

typedef struct {
    uint16_t length;
    char body[400];
} symbol;

/* Method, ConstMethod, ConstantPool and Klass in one. */
typedef struct {
    uint64_t constant, pool, holder, class_name;
    int32_t length;
    uint16_t name_index;
    uint64_t constants[2];
    symbol symbols[2];
} method;

typedef struct {
    uint64_t name, method;
    int32_t size, frame_words, code_offset;
    int16_t frame_complete;
    uint16_t entry_offset;
    uint8_t code[200];
} blob;

typedef struct {
    uint64_t used;
    blob blob;
} block;

typedef struct {
    uint64_t array, call_stub_return, items, item, memory[2], map[2];
    int32_t count, shift;
} globals;

typedef struct {
    const char *type, *name, *field_type;
    uint64_t offset;
    int32_t is_static;
} field_entry;

typedef struct {
    const char *type;
    uint64_t size;
} type_entry;

static const field_entry fields[] = {
    {"CodeCache", "_heaps", "void*", offsetof(globals, array), true},
    {"StubRoutines", "_call_stub_return_address", "void*", offsetof(globals, call_stub_return),
     true},
    {"GrowableArrayBase", "_len", "int", offsetof(globals, count)},
    {"GrowableArray<int>", "_data", "void*", offsetof(globals, items)},
    {"CodeHeap", "_memory", "VirtualSpace", offsetof(globals, memory)},
    {"CodeHeap", "_segmap", "VirtualSpace", offsetof(globals, map)},
    {"CodeHeap", "_log2_segment_size", "int", offsetof(globals, shift)},
    {"VirtualSpace", "_low_boundary", "void*", 0},
    {"VirtualSpace", "_high_boundary", "void*", 8},
    {"HeapBlock::Header", "_used", "bool", offsetof(block, used)},
    {"CodeBlob", "_name", "void*", offsetof(blob, name)},
    {"CodeBlob", "_size", "int", offsetof(blob, size)},
    {"CodeBlob", "_frame_size", "int", offsetof(blob, frame_words)},
    {"CodeBlob", "_frame_complete_offset", "u2", offsetof(blob, frame_complete)},
    {"CodeBlob", "_code_offset", "int", offsetof(blob, code_offset)},
    {"nmethod", "_method", "void*", offsetof(blob, method)},
    {"nmethod", "_verified_entry_offset", "u2", offsetof(blob, entry_offset)},
    {"Method", "_constMethod", "void*", offsetof(method, constant)},
    {"ConstMethod", "_constants", "void*", offsetof(method, pool)},
    {"ConstMethod", "_name_index", "u2", offsetof(method, name_index)},
    {"ConstantPool", "_pool_holder", "void*", offsetof(method, holder)},
    {"ConstantPool", "_length", "int", offsetof(method, length)},
    {"Klass", "_name", "void*", offsetof(method, class_name)},
    {"Symbol", "_length", "u2", offsetof(symbol, length)},
    {"Symbol", "_body[0]", "u1", offsetof(symbol, body)},
    {NULL},
};

static const type_entry types[] = {{"int", 4},
                                   {"u2", 2},
                                   {"bool", 1},
                                   {"HeapBlock", offsetof(block, blob)},
                                   {"ConstantPool", offsetof(method, constants)},
                                   {NULL}};

static struct {
    globals globals;
    field_entry fields[WH_COUNT(fields)];
    type_entry types[WH_COUNT(types)];
    method hot, warm, main;
    uint64_t stack[24];
    uint8_t map[SEGMENTS];
    uint64_t heap[SEGMENTS][SEGMENT / 8];
} vm;

static const struct {
    const char *name;
    const void *value;
    uint64_t number;
} exports[] = {
    {"gHotSpotVMStructs", vm.fields},
    {"gHotSpotVMTypes", vm.types},
    {"gHotSpotVMStructEntryArrayStride", NULL, sizeof(field_entry)},
    {"gHotSpotVMStructEntryTypeNameOffset", NULL, offsetof(field_entry, type)},
    {"gHotSpotVMStructEntryFieldNameOffset", NULL, offsetof(field_entry, name)},
    {"gHotSpotVMStructEntryTypeStringOffset", NULL, offsetof(field_entry, field_type)},
    {"gHotSpotVMStructEntryIsStaticOffset", NULL, offsetof(field_entry, is_static)},
    {"gHotSpotVMStructEntryOffsetOffset", NULL, offsetof(field_entry, offset)},
    {"gHotSpotVMStructEntryAddressOffset", NULL, offsetof(field_entry, offset)},
    {"gHotSpotVMTypeEntryArrayStride", NULL, sizeof(type_entry)},
    {"gHotSpotVMTypeEntryTypeNameOffset", NULL, offsetof(type_entry, type)},
    {"gHotSpotVMTypeEntrySizeOffset", NULL, offsetof(type_entry, size)},
};

static wh_blind_spot spot;

static uint64_t find(__attribute__((unused)) void *user, const char *name) {
    for (size_t i = 0; i < WH_COUNT(exports); i++)
        if (strcmp(name, exports[i].name) == 0)
            return exports[i].value ? AT(&exports[i].value) : AT(&exports[i].number);
    return 0;
}

static void put_method(method *own, const char *class_name, const char *name) {
    *own =
        (method){AT(own), AT(own), AT(own), AT(&own->symbols[0]), 2, 1, {0, AT(&own->symbols[1])}};
    for (size_t i = 0; i < 2; i++) {
        own->symbols[i].length = (uint16_t)strlen(i ? name : class_name);
        memcpy(own->symbols[i].body, i ? name : class_name, own->symbols[i].length);
    }
}

static void put_blob(size_t first, size_t count, const char *name, const method *own, wh_slice code,
                     int16_t frame_complete) {
    block made = {true,
                  {AT(name), AT(own), (int32_t)(count * SEGMENT - offsetof(block, blob)),
                   own ? FRAME_WORDS : 0, offsetof(blob, code), frame_complete}};
    memcpy(made.blob.code, code.data, code.length);
    memcpy((char *)vm.heap + first * SEGMENT, &made, sizeof made);
    for (size_t i = 0; i < count; i++)
        vm.map[first + i] = (uint8_t)(i ? (i - 1) % 254 + 1 : 0);
}

static uint64_t code_at(size_t segment, size_t offset) {
    return AT(vm.heap[segment]) + offsetof(block, blob.code) + offset;
}

static uint64_t stack_at(size_t word) {
    return STACK + 8 * word;
}

/* Native code calls the interpreted main, which calls warm, which calls hot. */
static void put_stack(void) {
    const uint64_t words[WH_COUNT(vm.stack)] = {[2] = 77,
                                                [3] = code_at(WARM, 14),
                                                [6] = stack_at(12),
                                                [7] = code_at(INTERPRETER, 170000),
                                                [9] = AT(&vm.main),
                                                [10] = stack_at(8),
                                                [11] = stack_at(16),
                                                [12] = stack_at(20),
                                                [13] = code_at(CALL_STUB, 9),
                                                [20] = 99,
                                                [21] = NATIVE};
    memcpy(vm.stack, words, sizeof words);
}

static void lay_out(void) {
    /* bang; push rbp; sub rsp; barrier; body; add rsp; pop rbp; poll; ja; ret */
    static const char pushing[] =
        "\x89\x84\x24\0\xC0\xFE\xFF\x55\x48\x83\xEC\x10\x90\x90\x90\x48\x83\xC4\x10\x5D"
        "\x49\x3B\x67\x28\x0F\x87\1\0\0\0\xC3";
    /* barrier; sub rsp; mov [rsp+16], rbp; body */
    static const char storing[] = "\x90\x90\x48\x81\xEC\x18\0\0\0\x48\x89\x6C\x24\x10\x90";
    memset(&vm, 0, sizeof vm);
    memset(vm.map, 0xFF, sizeof vm.map);
    memcpy(vm.fields, fields, sizeof fields);
    memcpy(vm.types, types, sizeof types);
    for (size_t i = 0; i < WH_COUNT(fields); i++)
        vm.fields[i].offset += fields[i].is_static ? AT(&vm.globals) : 0;
    vm.globals = (globals){AT(&vm.globals),
                           code_at(CALL_STUB, 9),
                           AT(&vm.globals.item),
                           AT(&vm.globals),
                           {AT(vm.heap), AT(vm.heap) + sizeof vm.heap},
                           {AT(vm.map)},
                           1,
                           7};
    put_method(&vm.hot, "java/util/HashMap", "get");
    put_method(&vm.warm, "a/Shop$$Lambda+0x00007f00", "run");
    put_method(&vm.main, "a/Shop", "main");
    put_blob(HOT, 2, "nmethod", &vm.hot, (wh_slice){pushing, sizeof pushing}, 14);
    put_blob(WARM, 2, "nmethod", &vm.warm, (wh_slice){storing, sizeof storing}, 14);
    put_blob(CALL_STUB, 2, "StubRoutines", NULL, wh_slice_of(""), -1);
    put_blob(VTABLE, 2, "vtable chunks", NULL, wh_slice_of(""), -1);
    put_blob(INTERPRETER, SEGMENTS - INTERPRETER, "Interpreter", NULL, wh_slice_of(""), -1);
    put_stack();
}

static wh_jvm *start(void) {
    lay_out();
    wh_jvm *jvm = wh_jvm_open(getpid(), find, NULL, &spot);
    assert_non_null(jvm);
    return jvm;
}

static bool is_printable(const char *name) {
    wh_slice rest = wh_slice_of(name);
    for (size_t length; (length = wh_utf8_length(rest)) > 0 && (uint8_t)rest.data[0] >= ' ';)
        rest = wh_slice_from(rest, length);
    return rest.length == 0 && strlen(name) < WH_JVM_NAME_SIZE;
}

/* As "name name - !": a dash for a stub, and a mark where a step failed. The copy is on the heap,
 * and of exactly `size` bytes, so that ASan sees any read past it. */
static const char *walk(wh_jvm *jvm, wh_registers *registers, size_t size) {
    static char text[4096];
    WH_SCRATCH(pool);
    WH_LOCAL_BUFFER(names);
    wh_stack_copy stack = {STACK, wh_pool_copy(&pool, vm.stack, size, 1), size};
    for (bool leaf = true, found = true; found && wh_jvm_owns(jvm, registers->ip); leaf = false) {
        const char *name;
        uint64_t sp = registers->sp;
        found = wh_jvm_step(jvm, &stack, leaf, registers, &name);
        assert_true(found ? registers->sp > sp : registers->sp == sp);
        assert_true(!name || is_printable(name));
        wh_buffer_format(&names, "%s%s%s", leaf ? "" : " ", name ? name : "-", found ? "" : " !");
    }
    return strncpy(text, wh_buffer_text(&names), sizeof text - 1);
}

static void assert_walk(wh_jvm *jvm, wh_registers registers, const char *expected) {
    assert_string_equal(walk(jvm, &registers, sizeof vm.stack), expected);
    if (!strchr(expected, '!'))
        assert_memory_equal(&registers, (&(wh_registers){NATIVE, stack_at(22), 99}),
                            sizeof registers);
}

#define FROM_WARM "a.Shop$$Lambda.run a.Shop.main -"
#define FROM_HOT "java.util.HashMap.get " FROM_WARM

TEST(java_stacks_are_whole_at_every_instruction_of_a_leaf) {
    static const size_t hot[][2] = {{0, 3},  {7, 3},  {8, 2},  {12, 0}, {13, 0}, {14, 0},
                                    {15, 0}, {19, 2}, {20, 3}, {24, 3}, {30, 3}};
    wh_jvm *jvm = start();
    for (size_t i = 0; i < WH_COUNT(hot); i++)
        assert_walk(jvm, (wh_registers){code_at(HOT, hot[i][0]), stack_at(hot[i][1]), 77},
                    FROM_HOT);
    assert_walk(jvm, (wh_registers){code_at(WARM, 14), stack_at(4), 77}, FROM_WARM);
    vm.stack[6] = 0; /* The caller's BP is not saved yet. */
    for (size_t at = 0; at <= 2; at++)
        assert_walk(jvm, (wh_registers){code_at(WARM, at), stack_at(7), stack_at(12)}, FROM_WARM);
    assert_walk(jvm, (wh_registers){code_at(WARM, 9), stack_at(4), stack_at(12)}, FROM_WARM);
    wh_jvm_close(jvm);
}

TEST(java_stubs_are_stepped_over_without_a_name) {
    wh_jvm *jvm = start();
    assert_walk(jvm, (wh_registers){code_at(VTABLE, 5), stack_at(3), stack_at(12)}, "- " FROM_WARM);
    assert_walk(jvm, (wh_registers){code_at(CALL_STUB, 5), stack_at(0), stack_at(2)},
                "- " FROM_WARM);
    assert_walk(jvm, (wh_registers){code_at(VTABLE, 5), stack_at(0), stack_at(12)}, "- !");
    assert_walk(jvm, (wh_registers){code_at(FREED, 5), stack_at(3), stack_at(12)}, "- !");
    assert_false(wh_jvm_owns(jvm, AT(vm.heap) - 1) ||
                 wh_jvm_owns(jvm, AT(vm.heap) + sizeof vm.heap));
    wh_jvm_close(jvm);
}

TEST(an_interpreted_frame_gives_its_compiled_caller_back_its_sp) {
    wh_jvm *jvm = start();
    /* Two words of locals lie between the return address and warm's frame. */
    const uint64_t words[] = {AT(&vm.hot), 0, stack_at(7), 77,           code_at(WARM, 14),    5,
                              5,           0, 0,           stack_at(20), code_at(CALL_STUB, 9)};
    memcpy(vm.stack, words, sizeof words);
    assert_walk(jvm, (wh_registers){code_at(INTERPRETER, 9), stack_at(0), stack_at(3)},
                "java.util.HashMap.get a.Shop$$Lambda.run -");
    /* Entered from warm, with BP still main's: better no stack than one that lacks warm. */
    put_stack();
    assert_walk(jvm, (wh_registers){code_at(INTERPRETER, 9), stack_at(3), stack_at(12)}, "- !");
    wh_jvm_close(jvm);
}

TEST(a_java_stack_that_is_cut_short_is_never_called_whole) {
    wh_jvm *jvm = start();
    for (size_t size = 0; size < 22 * sizeof(uint64_t); size++)
        assert_true(
            wh_text_ends_with(walk(jvm, &(wh_registers){code_at(HOT, 14), STACK}, size), "!"));
    wh_jvm_close(jvm);
}

TEST(a_warm_java_step_reads_nothing_from_the_process) {
    wh_jvm *jvm = start();
    assert_walk(jvm, (wh_registers){code_at(HOT, 19), stack_at(2)}, FROM_HOT);
    memset(vm.heap, 0, sizeof vm.heap);
    memset(vm.map, 0xFF, sizeof vm.map);
    vm.hot = vm.warm = vm.main = (method){0};
    assert_walk(jvm, (wh_registers){code_at(HOT, 19), stack_at(2)}, FROM_HOT);
    wh_jvm_close(jvm);
}

TEST(unloaded_java_code_loses_its_name) {
    WH_SCRATCH(pool);
    wh_jvm_tables tables;
    wh_jvm_code *code = WH_NEW(&pool, wh_jvm_code, 1);
    wh_jvm_names *names = WH_NEW(&pool, wh_jvm_names, 1);
    lay_out();
    assert_true(!wh_jvm_tables_read(&tables, getpid(), find, NULL) &&
                wh_jvm_code_open(code, &tables));
    assert_int_equal(wh_jvm_blob_at(code, &tables, code_at(WARM, 14), 0).method, AT(&vm.warm));
    assert_string_equal(wh_jvm_method_name(names, &tables, AT(&vm.hot), 0),
                        "java.util.HashMap.get");
    put_blob(HOT, 4, "nmethod", &vm.hot, wh_slice_of(""), 0);
    put_method(&vm.hot, "New", "caf\xC3\xA9\n\xED\xA0\x80");
    assert_int_equal(wh_jvm_blob_at(code, &tables, code_at(WARM, 14), WH_JVM_CODE_LIFE_MS).method,
                     AT(&vm.hot));
    assert_string_equal(wh_jvm_method_name(names, &tables, AT(&vm.hot), WH_JVM_NAME_LIFE_MS),
                        "New.caf\xC3\xA9 ???");
}

TEST(long_java_names_are_cut_to_valid_text) {
    char text[400] = "";
    for (size_t i = 0; i + 3 < sizeof text; i++)
        text[i] = "\xE2\x82\xAC"[i % 3];
    wh_jvm *jvm = start();
    put_method(&vm.hot, text, text);
    const char *names = walk(jvm, &(wh_registers){code_at(HOT, 14), STACK}, sizeof vm.stack);
    assert_int_equal(strcspn(names, " "), WH_JVM_NAME_SIZE - 1);
    assert_non_null(strstr(names, "?.\xE2\x82\xAC"));
    wh_jvm_close(jvm);
}

TEST(a_jvm_that_is_starting_or_lacks_a_field_is_not_opened) {
    lay_out();
    vm.globals.call_stub_return = 0;
    assert_null(wh_jvm_open(getpid(), find, NULL, &spot));
    assert_int_equal(spot, WH_NOTHING_HIDDEN);
    for (size_t i = 0; fields[i].type; i++) {
        lay_out();
        vm.fields[i].name = "_renamed";
        assert_null(wh_jvm_open(getpid(), find, NULL, &spot));
        assert_int_equal(spot, WH_JVM_UNKNOWN);
    }
}

TEST(garbage_in_a_jvm_costs_only_stacks) {
    const struct {
        void *bytes;
        size_t size;
    } parts[] = {{&vm.globals, sizeof vm.globals},
                 {vm.fields, sizeof vm.fields},
                 {vm.types, sizeof vm.types},
                 {&vm.hot, 80},
                 {vm.stack, sizeof vm.stack},
                 {vm.map, sizeof vm.map},
                 {vm.heap[HOT], 80},
                 {vm.heap[WARM], 80},
                 {vm.heap[INTERPRETER], 40}};
    wh_random random = wh_random_stream(8, "test", 0);
    size_t whole = 0, broken = 0;
    for (size_t round = 0; round < 450; round++) {
        size_t part = round % WH_COUNT(parts);
        lay_out();
        for (size_t flips = 1 + wh_random_below(&random, 8); flips > 0; flips--)
            ((uint8_t *)parts[part].bytes)[wh_random_below(&random, parts[part].size)] ^=
                (uint8_t)wh_random_bits(&random);
        wh_jvm *jvm = wh_jvm_open(getpid(), find, NULL, &spot);
        for (size_t i = 0; jvm && i < 20; i++) {
            wh_registers registers = {
                code_at(wh_random_below(&random, 6) * 2, wh_random_below(&random, 32)),
                stack_at(wh_random_below(&random, 26) - 1),
                stack_at(wh_random_below(&random, 26) - 1)};
            broken += strchr(walk(jvm, &registers, sizeof vm.stack), '!') != NULL;
            whole += registers.ip == NATIVE;
        }
        wh_jvm_close(jvm);
    }
    assert_true(whole > 100 && broken > 100);
}
