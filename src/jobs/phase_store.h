/* The phase database: a book for each entity, saved in a store. Metrics go by name. */
#pragma once

#include "behaviour/phases.h"
#include "store/store.h"

wh_status wh_phase_books_load(wh_run *run, wh_store *store, const wh_dataset *dataset,
                              wh_lives *lives);
wh_status wh_phase_books_save(wh_run *run, wh_store *store, const wh_dataset *dataset,
                              const wh_lives *lives);
