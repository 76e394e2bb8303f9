/* What `watch` keeps in a store: the process's phases, and its readings as series. */
#pragma once

#include "behaviour/repertoire.h"
#include "probe/probe.h"

/* Leaves it empty if the store, or the name, is new. */
wh_status wh_repertoire_load(wh_run *run, const char *path, const char *name,
                             wh_repertoire *repertoire);
wh_status wh_repertoire_save(wh_run *run, const char *path, const char *name,
                             const wh_repertoire *repertoire);
wh_status wh_readings_save(wh_run *run, const char *path, const char *name,
                           const wh_reading *readings, size_t count);
