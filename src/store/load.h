/* A store as an input: its names are loaded now, and its samples when they are read. */
#pragma once

#include "model/builder.h"
#include "store/store.h"

/* The dataset keeps the store open, and sees it as it is now. */
/* `name` is what the list of inputs calls it. */
wh_status wh_store_load(wh_run *run, const char *path, const char *name, wh_dataset *dataset,
                        wh_builder *builder);
/* The store that the source reads, or NULL if it is of another kind. */
wh_store *wh_store_behind(const wh_source *source);
