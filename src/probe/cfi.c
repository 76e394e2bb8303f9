#include "probe/cfi.h"

#include <dwarf.h>
#include <stdlib.h>

enum { DWARF_BP = 6, DWARF_SP = 7, DWARF_IP = 16 };

static wh_place place_of(const Dwarf_Op *op) {
    bool wide = op->atom == DW_OP_bregx;
    Dwarf_Word number = wide ? op->number : (Dwarf_Word)op->atom - DW_OP_breg0;
    return (wh_place){number == DWARF_SP   ? WH_FROM_SP
                      : number == DWARF_BP ? WH_FROM_BP
                                           : WH_UNKNOWN_PLACE,
                      (int32_t)(wide ? op->number2 : op->number)};
}

static wh_place saved_place(Dwarf_Frame *frame, int number) {
    Dwarf_Op room[3], *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0 || count == 0 || count > 2 ||
        ops->atom != DW_OP_call_frame_cfa)
        return (wh_place){WH_UNKNOWN_PLACE};
    if (count == 1 || ops[1].atom == DW_OP_plus_uconst)
        return (wh_place){WH_FROM_FRAME, count == 1 ? 0 : (int32_t)ops[1].number};
    return place_of(&ops[1]);
}

bool wh_cfi_rule(Dwarf_CFI *cfi, uint64_t address, wh_unwind_rule *rule) {
    Dwarf_Frame *frame = NULL;
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    *rule = (wh_unwind_rule){.frame = {WH_FROM_BP, 16}, {WH_FROM_FRAME, -8}, {WH_FROM_FRAME, -16}};
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return false;
    dwarf_frame_info(frame, NULL, NULL, &rule->signal);
    rule->frame = dwarf_frame_cfa(frame, &ops, &count) == 0 && count ? place_of(ops)
                                                                     : (wh_place){WH_UNKNOWN_PLACE};
    rule->frame_is_stored = count == 2 && ops[1].atom == DW_OP_deref;
    /* A PLT stub has pushed one more word from a certain byte of its sixteen on. */
    if (count == 9 && ops[1].atom == DW_OP_breg0 + DWARF_IP)
        rule->frame.offset += (int)(address & 15) >= ops[4].atom - DW_OP_lit0 ? 8 : 0;
    else if (count > 1 && !rule->frame_is_stored)
        rule->frame.base = WH_UNKNOWN_PLACE;
    rule->return_address = saved_place(frame, DWARF_IP);
    rule->saved_bp = saved_place(frame, DWARF_BP);
    free(frame);
    return true;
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
