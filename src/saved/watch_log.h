/* Reads what `watch` keeps in a store beside its counters. docs/reference/store.md has the format.
 */
#pragma once

#include "behaviour/phase_histories.h"
#include "store/store.h"

/* The processes that have a log, in order. */
wh_status wh_watch_log_names(wh_run *run, wh_store *store, wh_names *names);
/* Leaves `out` NULL if the store has none of that name. */
wh_status wh_watch_log_read(wh_run *run, wh_store *store, const char *name, wh_pool *pool,
                            const wh_watch_log **out);
/* Gives each process whose store has a log the phases in it, in place of those that it had. */
wh_status wh_watch_logs_apply(wh_run *run, const wh_dataset *dataset,
                              wh_phase_histories *histories);
