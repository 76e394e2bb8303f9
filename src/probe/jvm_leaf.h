/* How much of its frame a stopped thread has, told from HotSpot's x86-64 prologues and epilogues.
 */
#pragma once

#include "probe/jvm_code.h"

typedef enum {
    WH_JVM_BARE,     /* Only the return address. */
    WH_JVM_PUSHED,   /* That, and the caller's BP. */
    WH_JVM_RESERVED, /* Its whole size, but the caller's BP is still in the register. */
    WH_JVM_WHOLE,
} wh_jvm_extent;

wh_jvm_extent wh_jvm_leaf_extent(wh_jvm_code *code, const wh_jvm_tables *tables,
                                 const wh_jvm_blob *blob, uint64_t ip, int64_t now_ms);
