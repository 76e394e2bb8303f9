/* Folded stacks, as Brendan Gregg's flamegraph.pl reads them: "main;serve;write 12". */
#pragma once

#include "stacks/stacks.h"

/* A comparison has two counts, the base's first, as `difffolded.pl -n` writes. The side with fewer
 * samples is scaled up to the other. */
wh_status wh_folded_write(wh_buffer *out, const wh_stacks *stacks);
