/* Which names mean the same function in two builds of a program. */
#pragma once

#include "base/text.h"

/* An address in a binary, or a stand-in such as "[rare]". */
bool wh_function_is_anonymous(const char *name);
/* "redis-server+0x1a2b", or "[redis-server]" as wh_function_put_stable_name writes that. */
bool wh_function_lacks_symbol(const char *name);
/* Appends the name without what a rebuild may change: a compiler's suffixes, the numbers of the
 * JVM's generated code, and addresses. */
void wh_function_put_stable_name(wh_buffer *out, const char *name);
