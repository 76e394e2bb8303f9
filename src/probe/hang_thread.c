#include "probe/hang_thread.h"

#include "probe/jvm_threads.h"

#include <stdio.h>

enum { STACK_BYTES = 32768, WORD = 8, MOST_SEARCHED = 512 * WORD };

static void copy_text(char *to, size_t size, wh_slice text) {
    snprintf(to, size, "%.*s", (int)text.length, text.data);
    wh_text_make_printable(to);
}

static wh_stuck_thread named_thread(const wh_address_space *space, pid_t id) {
    wh_stuck_thread thread = {space->pid, id};
    char path[48], text[64];
    snprintf(path, sizeof path, "task/%d/comm", id);
    if (wh_proc_read(space->folder, path, text, sizeof text))
        copy_text(thread.name, sizeof thread.name, wh_slice_trim(wh_slice_of(text)));
    return thread;
}

/* /proc does not give BP, and a function that keeps a frame pointer cannot be left without it. So
 * the first place that looks like a frame, and leads further, is taken for it. */
static void unwind_without_bp(wh_unwinder *unwinder, wh_address_space *space,
                              wh_registers registers, const wh_stack_copy *copy, wh_stack *stack) {
    wh_stack further = {0};
    uint64_t saved = 0;
    wh_unwind(unwinder, space, registers, copy, stack);
    for (registers.bp = registers.sp;
         registers.bp - registers.sp < MOST_SEARCHED && wh_stack_word(copy, registers.bp, &saved);
         registers.bp += WORD) {
        if (saved <= registers.bp || saved - registers.bp > STACK_BYTES)
            continue;
        wh_unwind(unwinder, space, registers, copy, &further);
        if (further.frame_count > stack->frame_count) {
            *stack = further;
            return;
        }
    }
}

static bool is_part_of_a_lock(const char *function) {
    static const char starts[] = "libc.so|libc-|libpthread|__|pthread_|futex_|lll_|mtx_|std::|"
                                 "jdk.internal.misc.|java.util.concurrent.locks.";
    /* A template's name starts with its result. */
    function += strncmp(function, "void ", 5) == 0 ? 5 : 0;
    for (wh_slice rest = wh_slice_of(starts), start; wh_slice_split(&rest, '|', &start);)
        if (strncmp(function, start.data, start.length) == 0)
            return true;
    return false;
}

static void name_frames(wh_stuck_thread *thread, const wh_functions *functions,
                        const wh_stack *stack) {
    for (size_t i = 0; i < stack->frame_count; i++) {
        WH_LOCAL_BUFFER(name);
        char text[sizeof thread->waits_in];
        wh_function_put_name(&name, functions, stack->frames[i]);
        copy_text(text, sizeof text, wh_slice_of(wh_buffer_text(&name)));
        wh_buffer_format(&thread->stack, "%s\n", text);
        if (!*thread->waits_in && !is_part_of_a_lock(text))
            memcpy(thread->waits_in, text, sizeof text);
    }
}

wh_status wh_stuck_threads_add_waiter(wh_stuck_threads *threads, wh_unwinder *unwinder,
                                      wh_address_space *space, pid_t id, const wh_lock_wait *wait) {
    WH_LOCAL_BUFFER(name);
    uint8_t bytes[STACK_BYTES];
    wh_stack stack = {0};
    wh_stack_copy copy = {wait->registers.sp, bytes,
                          wh_proc_memory(id, wait->registers.sp, bytes, sizeof bytes)};
    WH_TRY(WH_PUSH(threads, named_thread(space, id)));
    wh_stuck_thread *thread = &threads->items[threads->count - 1];
    thread->lock = wait->lock;
    /* Linux keeps only 15 bytes of a name, which seldom tell a pool's threads apart. */
    if (wait->lock != WH_MUTEX && space->jvm)
        wh_jvm_thread_put_name(&name, wh_jvm_threads_of(space->jvm), wait->thread);
    if (name.length)
        copy_text(thread->name, sizeof thread->name, (wh_slice){name.data, name.length});
    (wait->lock == WH_MUTEX ? unwind_without_bp : wh_unwind)(unwinder, space, wait->registers,
                                                             &copy, &stack);
    name_frames(thread, unwinder->functions, &stack);
    return WH_OK;
}

wh_status wh_stuck_threads_add_main(wh_stuck_threads *threads, const wh_address_space *space) {
    wh_stuck_thread thread = named_thread(space, space->pid);
    char text[sizeof thread.waits_in];
    if (wh_proc_read(space->folder, "wchan", text, sizeof text) && !wh_is_digit(*text))
        copy_text(thread.waits_in, sizeof thread.waits_in, wh_slice_of(text));
    return WH_PUSH(threads, thread);
}

void wh_stuck_threads_free(wh_stuck_threads *threads) {
    for (size_t i = 0; i < threads->count; i++)
        wh_buffer_free(&threads->items[i].stack);
    wh_list_free(threads);
    *threads = (wh_stuck_threads){0};
}
