/* Call frame information on x86-64, boiled down to a rule that is quick to apply. */
#pragma once

#include "probe/binary.h"

#include <elfutils/libdw.h>

/* False if there is none for the address, and then the rule follows the frame pointer. */
bool wh_cfi_rule(Dwarf_CFI *cfi, uint64_t address, wh_unwind_rule *rule);
