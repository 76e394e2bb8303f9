/* Turns libvirt's statistics of a domain into samples. It calls nothing in libvirt. */
#pragma once

#include "collect/collector.h"

#include <libvirt/libvirt.h>

/* Each gathers the wanted metrics. `entity` lacks only the metric. */
wh_status wh_libvirt_gather_domain(wh_collection *collection, const virDomainStatsRecord *record,
                                   wh_series_key entity, wh_time time);
wh_status wh_libvirt_gather_host(wh_collection *collection, const virNodeInfo *node,
                                 wh_series_key entity, wh_time time);
