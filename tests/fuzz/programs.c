/* What the probe reads of a running program: its files, and its memory. */
#include "probe/cfi.h"
#include "probe/hang_thread.h"
#include "probe/jvm_threads.h"
#include "target.h"

#include <fcntl.h>
#include <jansson.h>

/* programs.py puts its code and its JVM's memory at these addresses. */
enum { CODE = 0x1000, CODE_SIZE = 64, MEMORY = 0x10000 };
enum { STACK = 0x7000, MOST_THREADS = 8 };

/* Whether it leads to a caller. BP leads nowhere, so the fallback on the frame pointer fails. */
static bool unwinds(const wh_unwind_rule *rule) {
    uint64_t words[16];
    wh_registers registers = {CODE, STACK};
    for (size_t i = 0; i < WH_COUNT(words); i++)
        words[i] = STACK + sizeof words;
    bool found = wh_unwind_rule_apply(
        rule, &(wh_stack_copy){STACK, (const uint8_t *)words, sizeof words}, &registers);
    EXPECT(found ? registers.sp > STACK : registers.sp == STACK);
    return found;
}

static wh_status elf(wh_run *run, const target *self, wh_slice input) {
    WH_AUTO(wh_functions_free) wh_functions functions = {0};
    (void)self;
    write_file("input", input);
    wh_binary *binary = wh_binary_open(open("input", O_RDONLY), "input");
    WH_TRY(VERDICT(run, binary));
    uint64_t entry = wh_binary_symbol(binary, "entry"), start = 0;
    bool mapped = wh_binary_address_of(binary, 0, &start), unwound = false;
    for (size_t offset = 0; offset < CODE_SIZE; offset++) {
        WH_LOCAL_BUFFER(name);
        wh_unwind_rule rule = wh_binary_rule(binary, entry + offset, &functions);
        EXPECT(rule.named);
        wh_function_put_name(&name, &functions, rule.function);
        json_auto_t *valid = json_string(wh_buffer_text(&name));
        EXPECT(valid);
        unwound |= unwinds(&rule) && strcmp(wh_buffer_text(&name), "shop::total") == 0;
    }
    wh_binary_close(binary);
    return VERDICT(run, mapped && unwound);
}

/* The input is both sections at once. Nothing follows it, so that ASan sees a read beyond. */
static wh_status call_frames(wh_run *run, const target *self, wh_slice input) {
    wh_slice both = {wh_pool_copy(&run->pool, input.data, input.length, 1), input.length};
    wh_cfi cfi = {both, both};
    size_t unwound = 0;
    (void)self;
    for (uint64_t address = CODE; address < CODE + CODE_SIZE; address++) {
        wh_unwind_rule rule;
        uint64_t start = wh_cfi_rule(&cfi, address, &rule);
        EXPECT(start <= address);
        unwound += unwinds(&rule) && start == address;
    }
    return VERDICT(run, unwound == 3);
}

static wh_slice memory;

/* The linker puts this in place of wh_proc_memory, so that the input is the process. */
__typeof__(wh_proc_memory) __wrap_wh_proc_memory;
size_t __wrap_wh_proc_memory(pid_t pid, uint64_t address, void *bytes, size_t size) {
    (void)pid;
    if (address - MEMORY >= memory.length)
        return 0;
    size = WH_MIN(size, memory.length - (address - MEMORY));
    memcpy(bytes, memory.data + (address - MEMORY), size);
    return size;
}

/* The memory starts with the values of libjvm's exports. */
static uint64_t find_export(void *user, const char *name) {
    int index = wh_slice_choice(
        wh_slice_of(name + strlen("gHotSpotVM")),
        "Structs|StructEntryArrayStride|StructEntryTypeNameOffset|StructEntryFieldNameOffset|"
        "StructEntryTypeStringOffset|StructEntryIsStaticOffset|StructEntryOffsetOffset|"
        "StructEntryAddressOffset|Types|TypeEntryArrayStride|TypeEntryTypeNameOffset|"
        "TypeEntrySizeOffset");
    (void)user;
    EXPECT(index >= 0);
    return MEMORY + index * sizeof(uint64_t);
}

/* It is accepted if its threads are deadlocked, and the names of all can be read. */
static wh_status read_threads(wh_run *run, wh_address_space *space) {
    WH_AUTO(wh_functions_free) wh_functions functions = {0};
    WH_AUTO(wh_unwinder_free) wh_unwinder unwinder = {&functions};
    WH_AUTO(wh_stuck_threads_free) wh_stuck_threads stuck = {0};
    WH_AUTO(wh_list_free) wh_lock_waits waits = {0};
    WH_AUTO(wh_list_free) wh_lock_cycles cycles = {0};
    wh_jvm_threads *threads = wh_jvm_threads_of(space->jvm);
    bool named = wh_jvm_threads_known(threads);
    for (size_t i = 0; i < MOST_THREADS; i++) {
        wh_lock_wait wait;
        if (!wh_jvm_thread_wait(threads, wh_jvm_thread_at(threads, i), &wait))
            continue;
        WH_TRY(WH_PUSH(&waits, wait));
        WH_TRY(wh_stuck_threads_add_waiter(&stuck, &unwinder, space, wait.inner_id, &wait));
        const wh_stuck_thread *thread = &stuck.items[stuck.count - 1];
        json_auto_t *valid =
            json_pack("[sss]", thread->name, thread->waits_in, wh_buffer_text(&thread->stack));
        EXPECT(valid && !strchr(thread->name, '\x1b'));
        named &= *thread->name && strstr(wh_buffer_text(&thread->stack), "Shop.main");
    }
    WH_TRY(wh_lock_cycles_find(&waits, &cycles));
    return VERDICT(run, named && cycles.count);
}

static wh_status jvm(wh_run *run, const target *self, wh_slice input) {
    WH_AUTO(wh_address_space_clear) wh_address_space space = {-1};
    wh_blind_spot spot;
    (void)self;
    memory = input;
    space.jvm = wh_jvm_open(0, find_export, NULL, &spot);
    WH_TRY(VERDICT(run, space.jvm));
    return read_threads(run, &space);
}

const target program_targets[] = {
    {"elf", elf},
    {"call-frames", call_frames},
    {"jvm", jvm},
    {0},
};
