/* Entities that no host could hold. */
#pragma once

#include "placement/demand.h"

/* Names each, and cuts its demand down to the largest host, so that it still gets one. Gives their
 * rows. Fails if most are such, since the hosts are then surely given wrongly. */
wh_status wh_cap_oversized(wh_run *run, wh_pool *pool, const wh_dataset *dataset,
                           const wh_hosts *hosts, wh_demand *demand, size_t **rows, size_t *count);
