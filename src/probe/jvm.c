#include "probe/jvm.h"

#include "probe/jvm_leaf.h"
#include "probe/jvm_names.h"
#include "probe/jvm_threads.h"

#include <stdlib.h>
#include <time.h>

/* Bytes below BP in an interpreter frame. The tables do not give the Method's place. */
enum { CALLER_SP_BELOW = 8, LAST_SP_BELOW = 16, METHOD_BELOW = 24 };
enum { WORD = 8, LINK = 2 * WORD, MOST_PUSHED = 4 * WORD, MOST_SEARCHED = 256 * WORD };

struct wh_jvm {
    wh_jvm_tables tables;
    wh_jvm_code code;
    wh_jvm_names names;
    wh_jvm_threads threads;
};

typedef struct {
    wh_jvm *jvm;
    const wh_stack_copy *stack;
    bool leaf;
    int64_t now_ms;
    wh_jvm_blob blob;
    wh_registers own, caller;
    const char *name;
} stepping;

wh_jvm *wh_jvm_open(pid_t pid, wh_jvm_symbol find, void *user, wh_blind_spot *spot) {
    wh_jvm_tables tables;
    *spot = wh_jvm_tables_read(&tables, pid, find, user);
    /* By the time the call stub has been generated, the whole code cache is in place. */
    uint64_t call_stub = *spot ? 0 : wh_jvm_read_field(&tables, 0, WH_JVM_CALL_STUB_RETURN);
    wh_jvm *jvm = call_stub ? calloc(1, sizeof *jvm) : NULL;
    if (!jvm)
        return NULL;
    if (wh_jvm_code_open(&jvm->code, &tables) && wh_jvm_owns(jvm, call_stub)) {
        jvm->tables = tables;
        jvm->threads.tables = &jvm->tables;
        return jvm;
    }
    *spot = WH_JVM_UNKNOWN;
    free(jvm);
    return NULL;
}

void wh_jvm_close(wh_jvm *jvm) {
    free(jvm);
}

wh_jvm_threads *wh_jvm_threads_of(wh_jvm *jvm) {
    return &jvm->threads;
}

bool wh_jvm_owns(const wh_jvm *jvm, uint64_t address) {
    return wh_jvm_heap_of(&jvm->code, address) != NULL;
}

/* The vDSO answers for the coarse clock whatever the clock source, with no system call. */
static int64_t now_ms(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* 0 outside the copy. */
static uint64_t word_at(const stepping *state, uint64_t address) {
    uint64_t word = 0;
    return wh_stack_word(state->stack, address, &word) ? word : 0;
}

/* Leaves a frame whose last word, below `end`, is the return address. */
static bool leave(stepping *state, uint64_t end, bool bp_saved) {
    state->caller = (wh_registers){word_at(state, end - WORD), end, state->own.bp};
    return state->caller.ip != 0 &&
           (!bp_saved || wh_stack_word(state->stack, end - LINK, &state->caller.bp));
}

static bool leave_to_java(stepping *state, uint64_t end, bool bp_saved) {
    return leave(state, end, bp_saved) && wh_jvm_owns(state->jvm, state->caller.ip);
}

static bool leave_by_bp(stepping *state) {
    return state->own.bp >= state->own.sp && leave(state, state->own.bp + LINK, true);
}

static bool step_fixed_frame(stepping *state) {
    uint64_t end = state->own.sp + state->blob.frame_size;
    if (leave_to_java(state, end, true))
        return true;
    if (!state->leaf)
        return false;
    /* It may be in an epilogue that the signs miss, or have pushed a few registers for a while. */
    bool found = leave_to_java(state, state->own.sp + WORD, false);
    for (uint64_t pushed = WORD; !found && pushed <= MOST_PUSHED; pushed += WORD)
        found = leave_to_java(state, end + pushed, true);
    return found;
}

/* The call stub is one of those that keep a frame pointer, and leads back to native code. */
static bool step_unsized_frame(stepping *state) {
    if (state->leaf && leave_to_java(state, state->own.sp + WORD, false))
        return true;
    return state->blob.kind == WH_JVM_STUB && leave_by_bp(state);
}

static bool step_generated(stepping *state) {
    wh_jvm *jvm = state->jvm;
    uint64_t sp = state->own.sp;
    state->name = wh_jvm_method_name(&jvm->names, &jvm->tables, state->blob.method, state->now_ms);
    switch (state->leaf ? wh_jvm_leaf_extent(&jvm->code, &jvm->tables, &state->blob, state->own.ip,
                                             state->now_ms)
                        : WH_JVM_WHOLE) {
    case WH_JVM_BARE:
        return leave(state, sp + WORD, false);
    case WH_JVM_PUSHED:
        return leave(state, sp + LINK, true);
    case WH_JVM_RESERVED:
        return leave_to_java(state, sp + state->blob.frame_size, false);
    default:
        return state->blob.frame_size ? step_fixed_frame(state) : step_unsized_frame(state);
    }
}

/* While the interpreter enters or leaves a method, BP is an older frame's: one that has made a
 * call, and noted its SP. Compiled frames below that would be skipped unnoticed. */
static bool bp_skips_compiled_frames(const stepping *state) {
    uint64_t sp = state->own.sp, bp = state->own.bp;
    if (word_at(state, bp - LAST_SP_BELOW) == 0)
        return false;
    for (uint64_t offset = 0; offset < MOST_SEARCHED && sp + offset < bp; offset += WORD)
        if (wh_jvm_blob_at(&state->jvm->code, &state->jvm->tables, word_at(state, sp + offset),
                           state->now_ms)
                .kind == WH_JVM_COMPILED)
            return true;
    return false;
}

static bool step_interpreted(stepping *state) {
    wh_jvm *jvm = state->jvm;
    uint64_t sp = state->own.sp, bp = state->own.bp;
    if (bp < sp || (state->leaf && bp_skips_compiled_frames(state)))
        return false;
    /* A frame that is being built does not hold its Method yet. */
    if (!state->leaf || bp - sp >= METHOD_BELOW) {
        state->name = wh_jvm_method_name(&jvm->names, &jvm->tables,
                                         word_at(state, bp - METHOD_BELOW), state->now_ms);
        if (!state->name)
            return false;
    }
    if (!leave_by_bp(state))
        return false;
    /* Arguments and locals lie between this frame and a compiled caller's own SP. */
    if (bp - sp >= CALLER_SP_BELOW && wh_jvm_owns(jvm, state->caller.ip))
        state->caller.sp = word_at(state, bp - CALLER_SP_BELOW);
    return true;
}

bool wh_jvm_step(wh_jvm *jvm, const wh_stack_copy *stack, bool leaf, wh_registers *registers,
                 const char **name) {
    stepping state = {jvm, stack, leaf, now_ms(), .own = *registers};
    state.blob = wh_jvm_blob_at(&jvm->code, &jvm->tables, registers->ip, state.now_ms);
    bool found = state.blob.kind == WH_JVM_INTERPRETER
                     ? step_interpreted(&state)
                     : state.blob.kind != WH_JVM_NO_BLOB && step_generated(&state);
    *name = state.name;
    /* Each step climbs, so that no stack can loop. */
    if (!found || state.caller.sp <= registers->sp)
        return false;
    *registers = state.caller;
    return true;
}
