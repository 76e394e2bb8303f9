#include "probe/jvm_leaf.h"

#include "base/status.h"

enum { ANY = -1, LONGEST_PROLOGUE = 256 };

/* Instructions that are only ever about to run with that much of a frame. */
static const struct {
    wh_jvm_extent extent;
    size_t length;
    int16_t bytes[7];
} signs[] = {
    {WH_JVM_BARE, 1, {0xC3}},                                 /* ret */
    {WH_JVM_BARE, 3, {0x49, 0x3B, 0xA7}},                     /* cmp rsp, [r15+poll] */
    {WH_JVM_BARE, 3, {0x49, 0x3B, 0x67}},                     /* The same, nearer. */
    {WH_JVM_BARE, 7, {0x0F, 0x87, ANY, ANY, ANY, ANY, 0xC3}}, /* ja safepoint; ret */
    {WH_JVM_BARE, 7, {0x0F, 0x85, ANY, ANY, ANY, ANY, 0xC3}}, /* jne exception; ret */
    {WH_JVM_BARE, 7, {0x89, 0x84, 0x24, 0, ANY, ANY, 0xFF}},  /* mov [rsp-pages], eax */
    {WH_JVM_BARE, 4, {0x55, 0x48, ANY, 0xEC}},                /* push rbp; mov or sub */
    {WH_JVM_PUSHED, 3, {0x48, 0x8B, 0xEC}},                   /* mov rbp, rsp */
    {WH_JVM_PUSHED, 2, {0x5D, 0xC3}},                         /* pop rbp; ret */
    {WH_JVM_PUSHED, 3, {0x5D, 0x49, 0x3B}},                   /* pop rbp; cmp rsp */
};

static bool matches(const uint8_t *next, const int16_t *bytes, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (bytes[i] != ANY && bytes[i] != next[i])
            return false;
    return true;
}

/* What `sub rsp, N` takes off, or 0 for any other instruction. */
static uint64_t subtracted(const uint8_t *next) {
    uint32_t amount = 0;
    if (next[0] == 0x48 && next[2] == 0xEC && (next[1] == 0x83 || next[1] == 0x81))
        memcpy(&amount, next + 3, next[1] == 0x83 ? 1 : sizeof amount);
    return amount;
}

wh_jvm_extent wh_jvm_leaf_extent(wh_jvm_code *code, const wh_jvm_tables *tables,
                                 const wh_jvm_blob *blob, uint64_t ip, int64_t now_ms) {
    const uint8_t *next = wh_jvm_instructions(code, tables, ip, now_ms);
    for (size_t i = 0; i < WH_COUNT(signs); i++)
        if (matches(next, signs[i].bytes, signs[i].length))
            return signs[i].extent;
    if (blob->frame_size == 0)
        return WH_JVM_WHOLE;
    if (subtracted(next) && subtracted(next) + 16 == blob->frame_size)
        return WH_JVM_PUSHED;
    if (ip <= blob->entry)
        return WH_JVM_BARE;
    if (ip >= blob->frame_complete || ip - blob->entry > LONGEST_PROLOGUE)
        return WH_JVM_WHOLE;
    /* Barriers run both before and after the subtraction that makes room for the frame. */
    for (uint64_t at = blob->entry; at < ip; at++) {
        uint64_t amount = subtracted(wh_jvm_instructions(code, tables, at, now_ms));
        if (amount + 8 == blob->frame_size)
            return WH_JVM_RESERVED;
        if (amount && amount + 16 == blob->frame_size)
            return WH_JVM_WHOLE;
    }
    return WH_JVM_BARE;
}
