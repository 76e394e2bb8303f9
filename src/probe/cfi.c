#include "probe/cfi.h"

#include "probe/cfi_program.h"

#include <dwarf.h>

/* The index has its encodings, the frames' address and a count, and then a row for each function:
 * its start, and its entry. Linkers write these in one way only. */
enum { FRAMES_AT = 4, COUNT_AT = 8, ROWS_AT = 12, ROW = 8, ENTRY_AT = 4 };
static const uint8_t usual_encodings[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                          DW_EH_PE_datarel | DW_EH_PE_sdata4};
/* So that no file can hold a tick up. */
enum { LONGEST_ENTRY = 1 << 18 };

static uint64_t index_word(const wh_cfi *cfi, size_t offset) {
    int32_t word;
    memcpy(&word, cfi->index.data + offset, sizeof word);
    return (uint64_t)word;
}

uint64_t wh_cfi_frames_address(const wh_cfi *cfi) {
    return cfi->index.length >= ROWS_AT &&
                   memcmp(cfi->index.data, usual_encodings, sizeof usual_encodings) == 0
               ? cfi->index_address + FRAMES_AT + index_word(cfi, FRAMES_AT)
               : 0;
}

/* The offset in the index of the last function that starts at or before the address, or 0. */
static size_t find_row(const wh_cfi *cfi, uint64_t address) {
    size_t low = 0, high = WH_MIN(index_word(cfi, COUNT_AT), (cfi->index.length - ROWS_AT) / ROW);
    while (low < high) {
        size_t middle = (low + high) / 2;
        bool before = cfi->index_address + index_word(cfi, ROWS_AT + middle * ROW) <= address;
        *(before ? &low : &high) = middle + before;
    }
    return low ? ROWS_AT + (low - 1) * ROW : 0;
}

static wh_cfi_cursor entry_at(const wh_cfi *cfi, uint64_t offset) {
    wh_cfi_cursor frames = {cfi->frames};
    wh_cfi_take(&frames, offset);
    uint64_t length = wh_cfi_fixed(&frames, sizeof(uint32_t));
    frames.failed |= length > LONGEST_ENTRY;
    return wh_cfi_take(&frames, length);
}

/* As it is written: not added to any base, and with no sign. */
static uint64_t take_encoded(wh_cfi_cursor *entry, uint64_t encoding) {
    enum { SIZE_BITS = 7 };
    uint64_t form = encoding & SIZE_BITS;
    return form == DW_EH_PE_uleb128
               ? wh_cfi_number(entry, false)
               : wh_cfi_fixed(entry, form == DW_EH_PE_udata2   ? sizeof(uint16_t)
                                     : form == DW_EH_PE_udata4 ? sizeof(uint32_t)
                                                               : sizeof(uint64_t));
}

/* What a CIE's augmentation says of its FDEs. */
typedef struct {
    bool present, signal;
    uint64_t encoding;
} augmentation;

static bool read_common(wh_cfi_cursor entry, wh_cfi_program *program, augmentation *added) {
    enum { LONGEST_AUGMENTATION = 8 };
    uint64_t id = wh_cfi_fixed(&entry, sizeof(uint32_t));
    wh_cfi_take(&entry, 1); /* The version. */
    wh_slice letters = wh_cfi_take(&entry, strnlen(entry.rest.data, entry.rest.length) + 1).rest;
    program->code_factor = wh_cfi_number(&entry, false);
    program->data_factor = wh_cfi_number(&entry, true);
    wh_cfi_number(&entry, false); /* The return address's register. */
    if (id != 0 || entry.failed || letters.length > LONGEST_AUGMENTATION)
        return false;
    *added = (augmentation){*letters.data == 'z'};
    wh_cfi_cursor data = wh_cfi_take(&entry, added->present ? wh_cfi_number(&entry, false) : 0);
    for (const char *letter = letters.data + added->present; *letter; letter++) {
        uint64_t encoding = *letter == 'S' ? 0 : wh_cfi_fixed(&data, 1);
        added->signal |= *letter == 'S';
        added->encoding = *letter == 'R' ? encoding : added->encoding;
        if (*letter == 'P')
            take_encoded(&data, encoding);
    }
    program->common = entry;
    return !data.failed;
}

uint64_t wh_cfi_rule(const wh_cfi *cfi, uint64_t address, wh_unwind_rule *rule) {
    *rule = (wh_unwind_rule){.frame = {WH_FROM_BP, 16}, {WH_FROM_FRAME, -8}, {WH_FROM_FRAME, -16}};
    size_t row = cfi->frames.length && wh_cfi_frames_address(cfi) ? find_row(cfi, address) : 0;
    if (!row)
        return 0;
    uint64_t offset = cfi->index_address + index_word(cfi, row + ENTRY_AT) - cfi->frames_address;
    wh_cfi_program program = {.own = entry_at(cfi, offset),
                              .start = cfi->index_address + index_word(cfi, row)};
    uint64_t back = wh_cfi_fixed(&program.own, sizeof(uint32_t));
    augmentation added;
    if (!read_common(entry_at(cfi, offset + sizeof(uint32_t) - back), &program, &added))
        return 0;
    take_encoded(&program.own, added.encoding); /* The start, which the index has given. */
    uint64_t size = take_encoded(&program.own, added.encoding);
    wh_cfi_take(&program.own, added.present ? wh_cfi_number(&program.own, false) : 0);
    if (address - program.start >= size || !wh_cfi_program_run(&program, address, rule))
        return 0;
    rule->signal = added.signal;
    return program.start;
}

static uint64_t address_of(wh_place place, uint64_t frame, const wh_registers *registers) {
    return (place.base == WH_FROM_FRAME ? frame
            : place.base == WH_FROM_SP  ? registers->sp
                                        : registers->bp) +
           (uint64_t)place.offset;
}

bool wh_unwind_rule_apply(const wh_unwind_rule *rule, const wh_stack_copy *stack,
                          wh_registers *registers) {
    wh_registers caller = {0, address_of(rule->frame, 0, registers), registers->bp};
    if (!rule->frame.base || !rule->return_address.base ||
        (rule->frame_is_stored && !wh_stack_word(stack, caller.sp, &caller.sp)) ||
        !wh_stack_word(stack, address_of(rule->return_address, caller.sp, registers), &caller.ip) ||
        caller.sp <= registers->sp)
        return false;
    /* In an epilogue its slot lies below the copy, and the register has been restored already. */
    if (rule->saved_bp.base)
        wh_stack_word(stack, address_of(rule->saved_bp, caller.sp, registers), &caller.bp);
    *registers = caller;
    return true;
}
