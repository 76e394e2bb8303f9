/* The properties of vCenter's objects, over as many pages as they take. */
#pragma once

#include "collect/vsphere_link.h"

typedef struct {
    WH_LIST(xmlDoc *) pages;
    WH_LIST(const xmlNode *) all;
    wh_names references; /* In step with `all`. */
} wh_vsphere_objects;

/* Of the object `id`, or of all of the type if that is NULL. Spaces set the properties apart. */
wh_status wh_vsphere_objects_read(wh_run *run, wh_vsphere_link *link, const char *type,
                                  const char *id, const char *properties, wh_vsphere_objects *out);
/* Both give NULL for what is missing. */
const xmlNode *wh_vsphere_object(const wh_vsphere_objects *objects, const char *reference);
const xmlNode *wh_vsphere_property(const xmlNode *object, const char *name);
void wh_vsphere_objects_free(wh_vsphere_objects *objects);
