/* What unwinders work on: a thread's registers, and a copy of the top of its stack. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint64_t ip, sp, bp;
} wh_registers;

typedef struct {
    uint64_t address; /* Of its first byte, in the process. */
    const uint8_t *bytes;
    size_t size;
} wh_stack_copy;

/* False if the word lies outside the copy. */
static inline bool wh_stack_word(const wh_stack_copy *stack, uint64_t address, uint64_t *word) {
    uint64_t offset = address - stack->address;
    if (stack->size < sizeof *word || offset > stack->size - sizeof *word)
        return false;
    memcpy(word, stack->bytes + offset, sizeof *word);
    return true;
}
