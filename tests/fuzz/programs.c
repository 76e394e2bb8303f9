/* What the probe reads of a running program: its files, and its memory. */
#include "probe/hang_thread.h"
#include "probe/jvm_threads.h"
#include "target.h"

#include <elf.h>
#include <fcntl.h>
#include <jansson.h>

/* programs.py puts its code and its JVM's memory at these addresses. */
enum { CODE = 0x1000, CODE_SIZE = 64, MEMORY = 0x10000 };
enum { STACK = 0x7000, MOST_THREADS = 8 };

/* Returns whether the rule at any address of the code leads to a caller. */
static bool unwinds(wh_binary *binary, uint64_t code, wh_functions *functions) {
    uint64_t words[16];
    wh_stack_copy stack = {STACK, (const uint8_t *)words, sizeof words};
    bool any = false;
    for (size_t i = 0; i < WH_COUNT(words); i++)
        words[i] = STACK + sizeof words;
    for (size_t offset = 0; offset < CODE_SIZE; offset++) {
        wh_unwind_rule rule = wh_binary_rule(binary, code + offset, functions);
        /* BP leads nowhere, so that the fallback on the frame pointer fails. */
        wh_registers registers = {code + offset, STACK};
        bool found = wh_unwind_rule_apply(&rule, &stack, &registers);
        EXPECT(rule.named && (found ? registers.sp > STACK : registers.sp == STACK));
        any |= found;
    }
    for (size_t i = 0; i < wh_functions_count(functions); i++) {
        WH_LOCAL_BUFFER(name);
        wh_function_put_name(&name, functions, i);
        json_auto_t *valid = json_string(wh_buffer_text(&name));
        EXPECT(valid);
    }
    return any;
}

static wh_binary *open_binary(wh_slice content) {
    write_file("input", content);
    return wh_binary_open(open("input", O_RDONLY), "input");
}

static wh_status elf(wh_run *run, const target *self, wh_slice input) {
    WH_AUTO(wh_functions_free) wh_functions functions = {0};
    wh_binary *binary = open_binary(input);
    uint64_t start = 0;
    (void)self;
    WH_TRY(VERDICT(run, binary));
    bool mapped = wh_binary_address_of(binary, 0, &start),
         unwound = unwinds(binary, wh_binary_symbol(binary, "entry"), &functions);
    wh_binary_close(binary);
    return VERDICT(run, mapped && unwound);
}

/* The input is the section .eh_frame of a file that is otherwise sound. */
static wh_status call_frames(wh_run *run, const target *self, wh_slice input) {
    struct head {
        Elf64_Ehdr file;
        Elf64_Shdr sections[3];
        char names[16];
    } head = {{ELFMAG "\2\1\1", ET_DYN, EM_X86_64, EV_CURRENT, .e_shoff = sizeof head.file,
               .e_ehsize = sizeof head.file, .e_shentsize = sizeof *head.sections, .e_shnum = 3,
               .e_shstrndx = 1},
              {[1] = {0, SHT_STRTAB, .sh_offset = offsetof(struct head, names), sizeof head.names},
               [2] = {1, SHT_PROGBITS, .sh_offset = sizeof head, input.length}},
              "\0.eh_frame"};
    WH_AUTO(wh_functions_free) wh_functions functions = {0};
    WH_LOCAL_BUFFER(content);
    (void)self;
    wh_buffer_add(&content, (const char *)&head, sizeof head);
    wh_buffer_add(&content, input.data, input.length);
    wh_binary *binary = open_binary((wh_slice){content.data, content.length});
    EXPECT(binary);
    bool unwound = unwinds(binary, CODE, &functions);
    wh_binary_close(binary);
    return VERDICT(run, unwound);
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
