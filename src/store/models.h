/* Saved models: named blobs, each with a version of its own. */
#pragma once

#include "base/names.h"
#include "store/store.h"

/* Replaces any of the same name. */
wh_status wh_model_write(wh_run *run, wh_store *store, const char *name, int version,
                         wh_slice content);
/* Leaves `content` empty if there is none. Fails if it is of a later version than `version`. */
wh_status wh_model_read(wh_run *run, wh_store *store, const char *name, int version,
                        wh_buffer *content);
/* Adds what follows `prefix` in each name that starts with it, in order. */
wh_status wh_model_list(wh_run *run, wh_store *store, const char *prefix, wh_names *names);

/* Writing and reading, on a store that is not open. Saving makes it if it is missing. */
wh_status wh_model_save(wh_run *run, const char *store_path, const char *name, int version,
                        wh_slice content);
wh_status wh_model_load(wh_run *run, const char *store_path, const char *name, int version,
                        wh_buffer *content);
