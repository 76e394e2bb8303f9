#include "store/lookup.h"

#include "store/chunks.h"

wh_status wh_store_look_up(wh_run *run, wh_store *store, wh_series_key key, wh_span span,
                           wh_samples *out) {
    WH_LOCAL_QUERY(query);
    out->count = 0;
    WH_TRY(wh_store_query(run, store, &query,
                          "SELECT series.id FROM series JOIN entity ON entity.id = entity"
                          " JOIN metric ON metric.id = metric WHERE key = ? AND metric.name = ?"
                          " AND instance = ?",
                          "ttt", key.entity, key.metric, key.instance));
    if (!query.has_row)
        return WH_OK;
    wh_chunk_reader *reader = NULL;
    wh_status status = wh_chunks_read(run, store, &reader, wh_query_integer(&query, 0), span, out);
    wh_chunk_reader_delete(reader);
    wh_samples_clip(out, span);
    return status;
}
