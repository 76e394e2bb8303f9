#include "store/load.h"

#include "store/chunks.h"

typedef struct {
    wh_source source;
    wh_store *store;
} store_source;

static wh_status read_series(const wh_source *self, wh_run *run, void **cache, wh_reference series,
                             wh_span span, wh_samples *out) {
    wh_chunk_reader *reader = *cache;
    wh_status status =
        wh_chunks_read(run, ((const store_source *)self)->store, &reader, series.number, span, out);
    *cache = reader;
    return status;
}

static void close_source(wh_source *self) {
    wh_store_close(&((store_source *)self)->store);
}

static const char *keep(wh_names *texts, const wh_query *query, int column) {
    return wh_names_keep(texts, wh_query_text(query, column));
}

static wh_status load_series(wh_run *run, const store_source *source, const char *path,
                             wh_names *texts, wh_builder *builder) {
    WH_LOCAL_QUERY(query);
    WH_TRY(wh_store_query(
        run, source->store, &query,
        "SELECT key, entity.name, kind, metric.name, unit, instance, type,"
        " series.id, first, last, entity.id + metric.id FROM series NOT INDEXED"
        " LEFT JOIN entity ON entity.id = entity LEFT JOIN metric ON metric.id = metric",
        ""));
    while (query.has_row) {
        int64_t type = wh_query_integer(&query, 6);
        wh_time first = wh_query_integer(&query, 8), last = wh_query_integer(&query, 9);
        if (!wh_query_integer(&query, 10) || type < WH_GAUGE || type > WH_DELTA ||
            first < WH_TIME_MIN - WH_DAY || last < first || last > WH_TIME_MAX + WH_DAY)
            return wh_store_damaged(run, source->store, "a series fails its checks");
        wh_found_series found = {
            .entity_id = keep(texts, &query, 0),
            .entity_name = keep(texts, &query, 1),
            .kind = keep(texts, &query, 2),
            .metric = keep(texts, &query, 3),
            .unit = keep(texts, &query, 4),
            .instance = keep(texts, &query, 5),
            .type = (wh_metric_type)type,
            .path = path,
            .part = {
                &source->source, {.number = wh_query_integer(&query, 7)}, 1, {first, last + 1}}};
        WH_TRY(wh_pool_status(&texts->pool));
        WH_TRY(WH_PUSH(&builder->series, found));
        WH_TRY(wh_query_next(&query));
    }
    return WH_OK;
}

static wh_status load_labels(wh_run *run, wh_store *store, wh_names *texts, wh_builder *builder) {
    WH_LOCAL_QUERY(query);
    WH_TRY(wh_store_query(run, store, &query,
                          "SELECT entity.key, label.key, value, since FROM entity NOT INDEXED"
                          " CROSS JOIN label ON entity.id = entity",
                          ""));
    while (query.has_row) {
        wh_found_label found = {
            keep(texts, &query, 0),
            {keep(texts, &query, 1), keep(texts, &query, 2), wh_query_integer(&query, 3)}};
        WH_TRY(wh_pool_status(&texts->pool));
        WH_TRY(WH_PUSH(&builder->labels, found));
        WH_TRY(wh_query_next(&query));
    }
    return WH_OK;
}

wh_status wh_store_load(wh_run *run, const char *path, const char *name, wh_dataset *dataset,
                        wh_builder *builder) {
    store_source *source = WH_NEW(&dataset->pool, store_source, 1);
    wh_origin origin = {wh_pool_utf8(&dataset->pool, wh_slice_of(name)), "store", ""};
    WH_TRY(wh_pool_status(&dataset->pool));
    source->source = (wh_source){read_series, wh_chunk_reader_delete, close_source};
    WH_TRY(wh_store_open(run, path, WH_STORE_READ, &source->store));
    WH_TRY(wh_dataset_own(dataset, &source->source));
    WH_TRY(wh_schema_check(run, source->store, WH_STORE_NAMES));
    WH_LOCAL_NAMES(texts);
    WH_TRY(load_series(run, source, origin.path, &texts, builder));
    WH_TRY(load_labels(run, source->store, &texts, builder));
    wh_pool_adopt(&builder->pool, &texts.pool);
    return WH_PUSH(&builder->origins, origin);
}

wh_store *wh_store_behind(const wh_source *source) {
    return source->read == read_series ? ((const store_source *)source)->store : NULL;
}
