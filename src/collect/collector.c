#include "collect/collector.h"

const wh_collector *wh_collector_named(const char *name) {
    static const wh_collector *const collectors[] = {&wh_prometheus_collector,
                                                     &wh_vsphere_collector, &wh_libvirt_collector,
                                                     &wh_cgroups_collector};
    for (size_t i = 0; i < WH_COUNT(collectors); i++)
        if (strcmp(collectors[i]->name, name) == 0)
            return collectors[i];
    return NULL;
}

bool wh_is_wanted(wh_strings globs, const char *name) {
    for (size_t i = 0; i < globs.count; i++)
        if (wh_glob_matches(globs.items[i], name))
            return true;
    return globs.count == 0;
}
