/* Sizes that have no time of their own. They hold for as long as the usage data beside them. */
#pragma once

#include "model/builder.h"

typedef enum { WH_SIZE_IN_CORES, WH_SIZE_IN_MHZ, WH_SIZE_IN_MIB } wh_inventory_size;

/* The time to give labels that have none. */
#define WH_UNDATED WH_TIME_MIN

/* The name is copied; `kind` and `path` must last as long as the builder. */
wh_status wh_inventory_add(wh_builder *builder, const char *path, const char *name,
                           const char *kind, wh_inventory_size size, double amount);
/* Once all is read. With no usage data, the sizes are of the instant `start`, which may be NULL. */
wh_status wh_inventory_date(wh_run *run, const wh_time *start, wh_builder *builder);
