#include "store/models.h"

#include "store/codec.h"
#include "store/schema.h"

wh_status wh_model_write(wh_run *run, wh_store *store, const char *name, int version,
                         wh_slice content) {
    WH_LOCAL_QUERY(query);
    WH_TRY(wh_schema_check(run, store, WH_STORE_MODELS));
    return wh_store_query(run, store, &query,
                          "INSERT OR REPLACE INTO model VALUES (?1, ?2, ?3 + row_sum(?1, ?2), ?4)",
                          "tiib", name, (int64_t)version, (int64_t)wh_checksum(content), content);
}

wh_status wh_model_read(wh_run *run, wh_store *store, const char *name, int version,
                        wh_buffer *content) {
    WH_LOCAL_QUERY(query);
    WH_TRY(wh_schema_check(run, store, WH_STORE_MODELS));
    WH_TRY(wh_store_query(
        run, store, &query,
        "SELECT version, checksum - row_sum(name, version), data FROM model WHERE name = ?", "t",
        name));
    if (!query.has_row)
        return WH_OK;
    wh_slice data = wh_query_blob(&query, 2);
    if (wh_checksum(data) != wh_query_integer(&query, 1))
        return wh_store_damaged(run, store, "a saved model fails its checksum");
    if (wh_query_integer(&query, 0) > version)
        return WH_FAIL(run, "%s: its saved %s are from a later whorl. Upgrade whorl.", store->path,
                       name);
    wh_buffer_add(content, data.data, data.length);
    return wh_buffer_status(content);
}

wh_status wh_model_list(wh_run *run, wh_store *store, const char *prefix, wh_names *names) {
    WH_LOCAL_QUERY(query);
    WH_TRY(wh_schema_check(run, store, WH_STORE_MODELS));
    WH_TRY(wh_store_query(run, store, &query,
                          "SELECT substr(name, length(?1) + 1) FROM model"
                          " WHERE substr(name, 1, length(?1)) = ?1 ORDER BY name",
                          "t", prefix));
    while (query.has_row) {
        WH_TRY(wh_names_add(names, wh_slice_of(wh_query_text(&query, 0)), &(uint32_t){0}));
        WH_TRY(wh_query_next(&query));
    }
    return WH_OK;
}

wh_status wh_model_save(wh_run *run, const char *store_path, const char *name, int version,
                        wh_slice content) {
    WH_AUTO(wh_store_close) wh_store *store = NULL;
    WH_TRY(wh_store_open(run, store_path, WH_STORE_WRITE, &store));
    WH_TRY(wh_model_write(run, store, name, version, content));
    return wh_store_commit(run, store);
}

wh_status wh_model_load(wh_run *run, const char *store_path, const char *name, int version,
                        wh_buffer *content) {
    WH_AUTO(wh_store_close) wh_store *store = NULL;
    WH_TRY(wh_store_open(run, store_path, WH_STORE_READ, &store));
    return wh_model_read(run, store, name, version, content);
}
