#include "probe/cfi_program.h"

#include <dwarf.h>

enum { DWARF_BP = 6, DWARF_SP = 7, DWARF_IP = 16, MOST_REMEMBERED = 16 };
/* Three instructions have their operand in the low bits of their code. */
enum { OPERAND_BITS = 0x3F };

typedef struct {
    const wh_cfi_program *program;
    uint64_t location, address;
    wh_cfi_cursor code;
    wh_unwind_rule rule, initial, remembered[MOST_REMEMBERED];
    size_t depth;
} machine;

static const wh_place unknown = {WH_UNKNOWN_PLACE};

static wh_place_base base_of(uint64_t number) {
    return number == DWARF_SP ? WH_FROM_SP : number == DWARF_BP ? WH_FROM_BP : WH_UNKNOWN_PLACE;
}

static uint64_t take_unsigned(machine *self) {
    return wh_cfi_number(&self->code, false);
}

static int32_t take_factored(machine *self, bool is_signed) {
    return (int32_t)(uint32_t)(wh_cfi_number(&self->code, is_signed) * self->program->data_factor);
}

/* Of an expression, only a register and an offset at its start are understood. */
static wh_place take_expression(machine *self, wh_slice *rest) {
    wh_cfi_cursor expression = wh_cfi_take(&self->code, take_unsigned(self));
    wh_place_base base = base_of(wh_cfi_fixed(&expression, 1) - DW_OP_breg0);
    int32_t offset = (int32_t)wh_cfi_number(&expression, true);
    *rest = expression.rest;
    return expression.failed ? unknown : (wh_place){base, offset};
}

static void take_frame_expression(machine *self) {
    /* A PLT stub has pushed one more word from a certain byte of its sixteen on. */
    static const uint8_t stub[] = {DW_OP_breg0 + DWARF_IP, 0, DW_OP_lit15, DW_OP_and};
    enum { STUB_LENGTH = 9 };
    wh_slice rest;
    wh_place frame = take_expression(self, &rest);
    self->rule.frame_is_stored = rest.length == 1 && *rest.data == DW_OP_deref;
    if (rest.length == STUB_LENGTH && memcmp(rest.data, stub, sizeof stub) == 0) {
        bool pushed = (int)(self->address & 15) >= rest.data[sizeof stub] - DW_OP_lit0;
        frame.offset = (int32_t)((uint32_t)frame.offset + (pushed ? 8 : 0));
    } else if (rest.length && !self->rule.frame_is_stored) {
        frame = unknown;
    }
    self->rule.frame = frame;
}

static void save(machine *self, uint64_t number, wh_place place) {
    if (number == DWARF_IP)
        self->rule.return_address = place;
    if (number == DWARF_BP)
        self->rule.saved_bp = place;
}

static void restore(machine *self, uint64_t number) {
    save(self, number, number == DWARF_IP ? self->initial.return_address : self->initial.saved_bp);
}

/* The instructions whose first operand is a register. False for any other. */
static bool run_on_register(machine *self, uint64_t instruction, uint64_t number) {
    wh_slice rest = {0};
    wh_place place = unknown;
    switch (instruction) {
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
        self->rule.frame.offset = instruction == DW_CFA_def_cfa ? (int32_t)take_unsigned(self)
                                                                : take_factored(self, true);
        __attribute__((fallthrough));
    case DW_CFA_def_cfa_register:
        self->rule.frame.base = base_of(number);
        self->rule.frame_is_stored = false;
        return true;
    case DW_CFA_restore_extended:
        restore(self, number);
        return true;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        place =
            (wh_place){WH_FROM_FRAME, take_factored(self, instruction != DW_CFA_offset_extended)};
        break;
    case DW_CFA_expression:
        place = take_expression(self, &rest);
        break;
    case DW_CFA_val_expression:
        take_expression(self, &rest);
        break;
    case DW_CFA_register:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        take_unsigned(self);
        break;
    case DW_CFA_undefined:
    case DW_CFA_same_value:
        break;
    default:
        return false;
    }
    save(self, number, rest.length ? unknown : place);
    return true;
}

static bool run_whole_byte(machine *self, uint64_t instruction) {
    switch (instruction) {
    case DW_CFA_nop:
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        self->location += wh_cfi_fixed(&self->code, 1U << (instruction - DW_CFA_advance_loc1)) *
                          self->program->code_factor;
        return true;
    case DW_CFA_def_cfa_offset:
        self->rule.frame.offset = (int32_t)take_unsigned(self);
        return true;
    case DW_CFA_def_cfa_offset_sf:
        self->rule.frame.offset = take_factored(self, true);
        return true;
    case DW_CFA_def_cfa_expression:
        take_frame_expression(self);
        return true;
    case DW_CFA_GNU_args_size:
        take_unsigned(self);
        return true;
    case DW_CFA_remember_state:
        if (self->depth == MOST_REMEMBERED)
            return false;
        self->remembered[self->depth++] = self->rule;
        return true;
    case DW_CFA_restore_state:
        if (self->depth == 0)
            return false;
        self->rule = self->remembered[--self->depth];
        return true;
    default:
        return run_on_register(self, instruction, take_unsigned(self));
    }
}

static bool run(machine *self, wh_cfi_cursor code) {
    for (self->code = code; self->code.rest.length && self->location <= self->address;) {
        uint64_t byte = wh_cfi_fixed(&self->code, 1), operand = byte & OPERAND_BITS;
        if (byte - operand == DW_CFA_advance_loc)
            self->location += operand * self->program->code_factor;
        else if (byte - operand == DW_CFA_offset)
            run_on_register(self, DW_CFA_offset_extended, operand);
        else if (byte - operand == DW_CFA_restore)
            restore(self, operand);
        else if (!run_whole_byte(self, byte))
            return false;
    }
    return !self->code.failed;
}

bool wh_cfi_program_run(const wh_cfi_program *program, uint64_t address, wh_unwind_rule *rule) {
    machine self = {program, program->start, address};
    if (!run(&self, program->common))
        return false;
    self.initial = self.rule;
    if (!run(&self, program->own))
        return false;
    *rule = self.rule;
    return true;
}
