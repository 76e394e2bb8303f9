/* Drops some of a store's samples, and whatever is then left without any. */
#pragma once

#include "model/selection.h"
#include "store/store.h"

typedef struct {
    size_t samples, series, entities;
    wh_span span; /* Empty without samples. */
    bool simulated;
} wh_store_contents;

wh_status wh_store_count(wh_run *run, wh_store *store, wh_store_contents *contents);
/* Drops the samples in the span, except the few that the rates after it depend on. With globs, only
 * those of the entities that they name. */
wh_status wh_store_prune(wh_run *run, wh_store *store, wh_span span, wh_strings entities);
/* Fits each series' bounds to its chunks, drops rows that lead to no samples, and frees the space.
 */
wh_status wh_store_tidy(wh_run *run, wh_store *store);
