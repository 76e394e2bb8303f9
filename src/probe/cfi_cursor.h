/* Takes DWARF's numbers off a run of bytes. */
#pragma once

#include "base/text.h"

typedef struct {
    wh_slice rest;
    bool failed; /* It was asked for more than it had, and gave zeros. */
} wh_cfi_cursor;

static inline wh_cfi_cursor wh_cfi_take(wh_cfi_cursor *self, uint64_t size) {
    self->failed |= size > self->rest.length;
    wh_cfi_cursor part = {{self->rest.data, self->failed ? 0 : size}, self->failed};
    self->rest = wh_slice_from(self->rest, self->failed ? self->rest.length : size);
    return part;
}

/* Of up to eight bytes, the lowest first. */
static inline uint64_t wh_cfi_fixed(wh_cfi_cursor *self, size_t size) {
    uint64_t value = 0;
    wh_slice bytes = wh_cfi_take(self, size).rest;
    memcpy(&value, bytes.data, bytes.length);
    return value;
}

/* LEB128. A negative number is given in two's complement, so that sums and products may wrap. */
static inline uint64_t wh_cfi_number(wh_cfi_cursor *self, bool is_signed) {
    enum { DIGIT_BITS = 7, DIGIT = 0x7F, SIGN = 0x40, MORE = 0x80 };
    uint64_t value = 0, weight = 1, byte;
    do {
        byte = wh_cfi_fixed(self, 1);
        value += (byte & DIGIT) * weight;
        weight <<= DIGIT_BITS;
    } while (byte & MORE);
    return is_signed && byte & SIGN ? value - weight : value;
}
