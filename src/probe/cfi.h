/* Call frame information on x86-64, boiled down to a rule that is quick to apply. */
#pragma once

#include "base/text.h"
#include "probe/binary.h"

/* Two sections of a binary, and their addresses in it. A zeroed one knows no function. */
typedef struct {
    wh_slice index, frames; /* .eh_frame_hdr and .eh_frame. Other bytes may follow either. */
    uint64_t index_address, frames_address;
} wh_cfi;

/* Where the index says that the frames are. 0 if it is no index. */
uint64_t wh_cfi_frames_address(const wh_cfi *cfi);
/* Returns the start of the address's function. 0 if there is none, and then the rule follows the
 * frame pointer. */
uint64_t wh_cfi_rule(const wh_cfi *cfi, uint64_t address, wh_unwind_rule *rule);
