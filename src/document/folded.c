#include "document/folded.h"

#include <inttypes.h>

/* The format has no escapes. A semicolon would end the frame, and a last word that is a number
 * would pass for a count. */
static void put_frame(wh_buffer *out, const char *name) {
    size_t start = out->length;
    wh_buffer_put(out, *name ? name : "?");
    if (out->failed)
        return;
    char *text = out->data + start;
    wh_text_make_printable(text);
    wh_buffer_set_length(out, start + strlen(text));
    for (char *at = text; (at = strchr(at, ';'));)
        *at = ':';
    char *space = strrchr(text, ' ');
    if (space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
}

static void put_stack(wh_buffer *out, const wh_stacks *stacks, size_t end) {
    const wh_stack_node *node = &stacks->nodes.items[end];
    if (node->parent) {
        put_stack(out, stacks, node->parent);
        wh_buffer_put(out, ";");
    }
    put_frame(out, wh_stacks_function(stacks, node->function));
}

wh_status wh_folded_write(wh_buffer *out, const wh_stacks *stacks) {
    WH_SCRATCH(scratch);
    double total = fmax(stacks->totals[WH_SUBJECT].samples, stacks->totals[WH_BASE].samples);
    const int64_t *subject = wh_stacks_counts(stacks, WH_SUBJECT, total, &scratch),
                  *base = wh_stacks_counts(stacks, WH_BASE, total, &scratch);
    WH_TRY(wh_pool_status(&scratch));
    for (size_t i = 1; i < stacks->nodes.count; i++) {
        if (!subject[i] && !base[i])
            continue;
        put_stack(out, stacks, i);
        if (wh_stacks_are_compared(stacks))
            wh_buffer_format(out, " %" PRId64, base[i]);
        wh_buffer_format(out, " %" PRId64 "\n", subject[i]);
    }
    return wh_buffer_status(out);
}
