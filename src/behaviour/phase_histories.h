/* The phases of each entity of a dataset. */
#pragma once

#include "behaviour/phases.h"
#include "study/study.h"

typedef struct {
    wh_phase_history *items; /* By entity. */
    size_t count;
} wh_phase_histories;

wh_status wh_phase_histories_new(wh_pool *pool, const wh_dataset *dataset, wh_phase_histories *out);
wh_status wh_phase_histories_find(wh_run *run, const wh_dataset *dataset,
                                  const wh_phase_options *options, wh_phase_histories *histories);
/* Gives one entity the phases of a log, which its history's pool must hold. */
wh_status wh_phase_histories_take_log(wh_run *run, const wh_dataset *dataset, size_t entity,
                                      const wh_watch_log *log, wh_phase_histories *histories);
/* The first two for a study, with the defaults and no earlier models. Bystanders get no phases. */
wh_status wh_phase_histories_expect(wh_study *study);
wh_status wh_phase_histories_of(wh_study *study, wh_pool *pool, wh_phase_histories *out);
void wh_phase_histories_free(wh_phase_histories *histories);
