/* A store's tables, and the checksums that hold them together. docs/reference/store.md describes
 * both. */
#pragma once

#include "store/store.h"

/* What a chunk's checksum adds to that of its bytes, so that it covers the whole row. */
#define WH_CHUNK_ROW_SUM "row_sum(series, first, last, count, chunk.codec, clock.checksum)"
#define WH_LABEL_SUM                                                                               \
    "(SELECT ifnull(sum(row_sum(label.key, since, value)), 0) FROM label WHERE entity = "          \
    "entity.id)"
#define WH_CHUNK_SUM                                                                               \
    "(SELECT ifnull(sum(row_sum(chunk.first, chunk.last)), 0) FROM chunk WHERE series = "          \
    "series.id)"

/* Gives the connection row_sum(), which is 0 in format 1: that has no such sums. */
wh_status wh_schema_attach(wh_store *store);
/* Makes the tables of a blank store, or brings those of format 1 up to date. */
wh_status wh_schema_update(wh_run *run, wh_store *store, bool blank);
/* The views checked_entity, checked_metric and checked_series add a column `sound` to their tables.
 * The first also has `labels_sum`, which is what the entity's labels should come to. */
wh_status wh_schema_add_checked_views(wh_run *run, wh_store *store);

/* Fails if a row of the part has changed or gone. It must come before the part is read or written.
 */
wh_status wh_schema_check(wh_run *run, wh_store *store, wh_store_part part);
/* Before a commit: renews the sums of the parts that were checked. */
wh_status wh_schema_renew_sums(wh_run *run, wh_store *store);
