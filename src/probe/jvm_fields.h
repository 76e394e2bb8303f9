/* Where a Java class keeps its fields. */
#pragma once

#include "probe/jvm_tables.h"

/* In an object, of a field that the class itself declares. 0 if there is none of that name. */
uint64_t wh_jvm_field_offset(const wh_jvm_tables *tables, uint64_t class, const char *name);
