/* What `watch` keeps in a store: the process's phases, and its readings as series. */
#pragma once

#include "probe/probe.h"
#include "store/store.h"
#include "watch/phase_catalog.h"

/* Leaves it empty if the store, or the name, is new. */
wh_status wh_phase_catalog_load(wh_run *run, const char *path, const char *name,
                                wh_phase_catalog *catalog);
wh_status wh_phase_catalog_save(wh_run *run, const char *path, const char *name,
                                const wh_phase_catalog *catalog);

/* The part of those two that is the call trees and the timeline. */
wh_status wh_profiles_read(wh_run *run, wh_store *store, const char *name,
                           wh_phase_catalog *catalog);
wh_status wh_profiles_write(wh_run *run, wh_store *store, const char *name,
                            const wh_phase_catalog *catalog);

wh_status wh_readings_save(wh_run *run, const char *path, const char *name,
                           const wh_counter_reading *readings, size_t count);
