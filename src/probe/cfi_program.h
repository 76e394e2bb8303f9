/* Runs call frame instructions, as in section 6.4.2 of DWARF 5, for the frame, the return address
 * and BP alone. libdw keeps every register that a file names, and so lets a few bytes take
 * gigabytes. */
#pragma once

#include "probe/binary.h"
#include "probe/cfi_cursor.h"

typedef struct {
    uint64_t code_factor, data_factor;
    wh_cfi_cursor common, own; /* The instructions of the CIE, and those of the FDE. */
    uint64_t start;            /* The function's. */
} wh_cfi_program;

/* Sets the rule for an address in the function. False if the instructions are unsound. */
bool wh_cfi_program_run(const wh_cfi_program *program, uint64_t address, wh_unwind_rule *rule);
