/* The running VMs and their hosts, as they are now. */
#pragma once

#include "collect/vsphere_link.h"

enum { WH_VSPHERE_HOST, WH_VSPHERE_CLUSTER, WH_VSPHERE_POOL, WH_VSPHERE_RULES, WH_VSPHERE_LABELS };

typedef struct {
    const char *reference, *id, *name, *kind;
    const char *labels[WH_VSPHERE_LABELS]; /* NULL or empty where there is none. */
    double cores, megahertz, mebibytes;    /* NaN where unknown. */
} wh_vsphere_machine;

typedef struct {
    WH_LIST(wh_vsphere_machine) vms, hosts;
    wh_pool pool;
} wh_vsphere_inventory;

/* With globs, it keeps the VMs that they name, and the hosts of those VMs' clusters. */
wh_status wh_vsphere_inventory_read(wh_run *run, wh_vsphere_link *link, wh_strings globs,
                                    wh_vsphere_inventory *out);
void wh_vsphere_inventory_free(wh_vsphere_inventory *inventory);
