/* One VM's samples, each time at the finest interval that vCenter still has for it. */
#pragma once

#include "collect/vsphere_counters.h"
#include "collect/vsphere_inventory.h"
#include "store/lookup.h"

#include <pthread.h>

typedef WH_LIST(wh_time) wh_vsphere_times;

/* What the threads share. */
typedef struct {
    const wh_vsphere_counters *counters;
    wh_gathering *gathered;
    pthread_mutex_t lock;       /* Guards `gathered` and `stored`. */
    wh_time now;                /* By the server's clock. */
    atomic_size_t most_metrics; /* In a query of history. It falls when the server refuses one. */
    wh_store *stored;           /* What earlier runs fetched, or NULL. */
} wh_vsphere_harvest;

/* Adds the samples' times to `times`, in order and each once. A VM that has gone or cannot be
 * reached is only warned of. */
wh_status wh_vsphere_samples_read(wh_run *run, wh_vsphere_link *link, wh_vsphere_harvest *harvest,
                                  const wh_vsphere_machine *vm, wh_span span,
                                  wh_vsphere_times *times);
/* Sorts them, and drops repeats. */
void wh_vsphere_times_order(wh_vsphere_times *times);
