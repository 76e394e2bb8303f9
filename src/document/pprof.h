/* pprof's format: a gzipped Profile message of proto/profile.proto in github.com/google/pprof. */
#pragma once

#include "stacks/stacks.h"

/* Each stack has its samples and its CPU time. A comparison is what `pprof -diff_base -normalize`
 * makes: the subject is scaled to the base's total, and the base is negative and labelled. */
wh_status wh_pprof_write(wh_buffer *out, const wh_stacks *stacks);
