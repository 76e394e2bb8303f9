/* What a live process was doing in one tick, of about 10 ms. */
#pragma once

#include "base/names.h"

/* Microseconds since 1970. */
typedef int64_t wh_instant;
#define WH_TICK INT64_C(10000)
#define WH_INSTANTS_A_SECOND INT64_C(1000000)

typedef enum {
    WH_SERVING,
    WH_COMPILING,
    WH_COLLECTING,
    WH_FLUSHING,
    WH_OTHER_BACKGROUND,
    WH_THREAD_ROLES
} wh_thread_role;
#define WH_THREAD_ROLE_KEYS "serving|jit|gc|flushing|other"

enum { WH_MOST_FRAMES = 120, WH_MOST_STACKS = 256, WH_MOST_FUNCTIONS = 16384 };

typedef struct {
    wh_instant time;
    uint16_t role, depth, frame_count;
    /* Both have the leaf first. The `depth` functions are the frames without their repeats. */
    uint16_t functions[WH_MOST_FRAMES], frames[WH_MOST_FRAMES];
} wh_stack;

/* Adds the next caller. There must be room. */
static inline void wh_stack_push(wh_stack *stack, uint16_t function) {
    stack->frames[stack->frame_count++] = function;
    for (size_t i = 0; i < stack->depth; i++)
        if (stack->functions[i] == function)
            return;
    stack->functions[stack->depth++] = function;
}

typedef struct {
    wh_instant time;                      /* Of its end. */
    double seconds, cpu[WH_THREAD_ROLES]; /* Elapsed, and used. */
    double memory;                        /* Resident bytes, as last read. */
    const wh_stack *stacks;
    size_t stack_count;
} wh_snapshot;

/* The functions met so far. A key is the same in every run of the same binary. A zeroed table is
 * empty. */
typedef struct {
    wh_names keys;
    WH_LIST(const char *) names; /* As in the binary, and so perhaps mangled. */
} wh_functions;

/* False if the table is full, or memory is. */
bool wh_functions_add(wh_functions *functions, const char *key, const char *name, uint16_t *number);
/* Appends the name as people read it: C++ is demangled, without its arguments. */
void wh_function_put_name(wh_buffer *out, const wh_functions *functions, size_t number);
void wh_functions_free(wh_functions *functions);

static inline size_t wh_functions_count(const wh_functions *functions) {
    return functions->names.count;
}

/* One in a stripped binary is called "binary+0x1234". */
static inline bool wh_function_has_name(const wh_functions *functions, size_t number) {
    return !strstr(functions->names.items[number], "+0x");
}
