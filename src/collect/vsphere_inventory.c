#include "collect/vsphere_inventory.h"

#include "collect/vsphere_objects.h"
#include "collect/vsphere_rules.h"

typedef struct {
    wh_vsphere_objects vms, hosts, clusters, pools;
    wh_names ids, chosen;    /* The second holds references, in step with the inventory's VMs. */
    wh_names used_by_chosen; /* The references of their hosts and clusters. */
} survey;

static void free_survey(survey *self) {
    wh_vsphere_objects_free(&self->vms);
    wh_vsphere_objects_free(&self->hosts);
    wh_vsphere_objects_free(&self->clusters);
    wh_vsphere_objects_free(&self->pools);
    wh_names_free(&self->ids);
    wh_names_free(&self->chosen);
    wh_names_free(&self->used_by_chosen);
}

static const char *text_of(const xmlNode *object, const char *property) {
    return wh_xml_text(wh_vsphere_property(object, property), "");
}

static double number_of(const xmlNode *object, const char *property) {
    return wh_xml_number(wh_vsphere_property(object, property), "");
}

static bool has(const xmlNode *object, const char *property, const char *choices) {
    return wh_xml_is(wh_vsphere_property(object, property), "", choices);
}

/* vSphere writes three characters of a name as escapes. */
static const char *name_of(wh_pool *pool, const xmlNode *object) {
    char *name = wh_pool_string(pool, text_of(object, "name")), *end = name;
    if (!name)
        return "";
    for (const char *at = name; *at;) {
        int escape = wh_slice_choice((wh_slice){at, strnlen(at, 3)}, "%25|%2f|%5c");
        *end++ = *(escape < 0 ? at : &"%/\\"[escape]);
        at += escape < 0 ? 1 : 3;
    }
    *end = '\0';
    return name;
}

/* Two datacenters may each have a cluster of one name. */
static const char *cluster_name(wh_pool *pool, const survey *from, const char *reference) {
    const xmlNode *cluster = wh_vsphere_object(&from->clusters, reference);
    size_t namesakes = 0;
    for (size_t i = 0; cluster && i < from->clusters.all.count; i++)
        namesakes +=
            strcmp(text_of(from->clusters.all.items[i], "name"), text_of(cluster, "name")) == 0;
    return namesakes > 1 ? wh_pool_format(pool, "%s (%s)", name_of(pool, cluster), reference)
                         : name_of(pool, cluster);
}

static wh_status add_vm(survey *from, const xmlNode *vm, wh_strings globs,
                        wh_vsphere_inventory *out) {
    wh_pool *pool = &out->pool;
    const char *uuid = text_of(vm, "config.instanceUuid"), *reference = wh_xml_text(vm, "obj");
    const xmlNode *host = wh_vsphere_object(&from->hosts, text_of(vm, "runtime.host"));
    uint32_t unused = 0;
    if (!has(vm, "runtime.powerState", "poweredOn") ||
        !has(vm, "runtime.connectionState", "connected"))
        return WH_OK;
    /* A fault-tolerant VM shares its UUID with its shadow. */
    bool unique = *uuid && !wh_names_find(&from->ids, wh_slice_of(uuid), &unused);
    WH_TRY(wh_names_add(&from->ids, wh_slice_of(uuid), &unused));
    double cores = number_of(vm, "config.hardware.numCPU");
    wh_vsphere_machine machine = {
        wh_pool_string(pool, reference),
        wh_pool_string(pool, unique ? uuid : reference),
        name_of(pool, vm),
        "vm",
        {name_of(pool, host), cluster_name(pool, from, text_of(host, "parent")),
         name_of(pool, wh_vsphere_object(&from->pools, text_of(vm, "resourcePool"))), WH_DRS_NONE},
        cores,
        cores * number_of(host, "summary.hardware.cpuMhz"),
        number_of(vm, "config.hardware.memoryMB")};
    WH_TRY(wh_pool_status(pool));
    if (!wh_is_wanted(globs, machine.name) && !wh_is_wanted(globs, machine.id))
        return WH_OK;
    WH_TRY(wh_names_add(&from->used_by_chosen, wh_slice_of(wh_xml_text(host, "obj")), &unused));
    WH_TRY(wh_names_add(&from->used_by_chosen, wh_slice_of(text_of(host, "parent")), &unused));
    WH_TRY(wh_names_add(&from->chosen, wh_slice_of(reference), &unused));
    return WH_PUSH(&out->vms, machine);
}

static wh_status add_host(const survey *from, const xmlNode *host, bool of_any_cluster,
                          wh_vsphere_inventory *out) {
    const char *reference = wh_xml_text(host, "obj"), *parent = text_of(host, "parent");
    uint32_t unused = 0;
    bool in_service = has(host, "runtime.connectionState", "connected") &&
                      !has(host, "runtime.inMaintenanceMode", "true|1");
    bool in_scope =
        of_any_cluster || wh_names_find(&from->used_by_chosen, wh_slice_of(parent), &unused);
    if (!(in_service && in_scope) &&
        !wh_names_find(&from->used_by_chosen, wh_slice_of(reference), &unused))
        return WH_OK;
    const char *name = name_of(&out->pool, host);
    double cores = number_of(host, "summary.hardware.numCpuCores");
    wh_vsphere_machine machine = {
        .id = name,
        .name = name,
        .kind = "host",
        .labels = {[WH_VSPHERE_CLUSTER] = cluster_name(&out->pool, from, parent)},
        .cores = cores,
        .megahertz = cores * number_of(host, "summary.hardware.cpuMhz"),
        .mebibytes = number_of(host, "summary.hardware.memorySize") / 0x1p20};
    return *name ? WH_PUSH(&out->hosts, machine) : WH_OK;
}

static wh_status add_rule(const survey *from, const xmlNode *cluster, const xmlNode *rule,
                          wh_vsphere_inventory *out) {
    int type = wh_slice_choice(wh_slice_of(wh_xml_type(rule)),
                               "ClusterAntiAffinityRuleSpec|ClusterAffinityRuleSpec|"
                               "ClusterVmHostRuleInfo");
    if (type < 0 || !wh_xml_is(rule, "enabled", "true|1"))
        return WH_OK;
    out->host_rule_count += type == 2;
    const char *place = cluster_name(&out->pool, from, wh_xml_text(cluster, "obj"));
    WH_TRY(wh_pool_status(&out->pool));
    char *entry = wh_pool_format(&out->pool, "%s:%s/%s", type ? WH_DRS_TOGETHER : WH_DRS_APART,
                                 place, wh_xml_text(rule, "name"));
    WH_TRY(wh_pool_status(&out->pool));
    for (char *at = entry; (at = strchr(at, WH_DRS_SEPARATOR));)
        *at = ',';
    WH_XML_EACH(member, rule, "vm") {
        uint32_t number = 0;
        if (!wh_names_find(&from->chosen, wh_slice_of(wh_xml_text(member, "")), &number))
            continue;
        const char **rules = &out->vms.items[number].labels[WH_VSPHERE_RULES];
        *rules = strcmp(*rules, WH_DRS_NONE) == 0
                     ? entry
                     : wh_pool_format(&out->pool, "%s%c%s", *rules, WH_DRS_SEPARATOR, entry);
        WH_TRY(wh_pool_status(&out->pool));
    }
    return WH_OK;
}

static wh_status read_survey(wh_run *run, wh_vsphere_link *link, survey *out) {
    WH_TRY(wh_vsphere_objects_read(run, link, "VirtualMachine", NULL,
                                   "name config.instanceUuid config.hardware.numCPU "
                                   "config.hardware.memoryMB runtime.powerState "
                                   "runtime.connectionState runtime.host resourcePool",
                                   &out->vms));
    WH_TRY(wh_vsphere_objects_read(run, link, "HostSystem", NULL,
                                   "name parent summary.hardware.cpuMhz "
                                   "summary.hardware.numCpuCores summary.hardware.memorySize "
                                   "runtime.connectionState runtime.inMaintenanceMode",
                                   &out->hosts));
    WH_TRY(wh_vsphere_objects_read(run, link, "ClusterComputeResource", NULL,
                                   "name configurationEx", &out->clusters));
    return wh_vsphere_objects_read(run, link, "ResourcePool", NULL, "name", &out->pools);
}

wh_status wh_vsphere_inventory_read(wh_run *run, wh_vsphere_link *link, wh_strings globs,
                                    wh_vsphere_inventory *out) {
    WH_AUTO(free_survey) survey from = {0};
    WH_TRY(read_survey(run, link, &from));
    for (size_t i = 0; i < from.vms.all.count; i++)
        WH_TRY(add_vm(&from, from.vms.all.items[i], globs, out));
    if (out->vms.count == 0)
        return WH_FAIL(run, "%s: %s", link->account->url,
                       from.vms.all.count == 0
                           ? "shows this user no VMs. Give it the Read-only role on the vCenter, "
                             "propagated to children."
                       : from.ids.texts.count
                           ? "has no running VM that -e names. Give a name or UUID, or a glob."
                           : "has no VM that is powered on and connected. Start one.");
    for (size_t i = 0; i < from.hosts.all.count; i++)
        WH_TRY(add_host(&from, from.hosts.all.items[i], globs.count == 0, out));
    for (size_t i = 0; i < from.clusters.all.count; i++) {
        const xmlNode *cluster = from.clusters.all.items[i];
        WH_XML_EACH(rule, wh_vsphere_property(cluster, "configurationEx"), "rule") {
            WH_TRY(add_rule(&from, cluster, rule, out));
        }
    }
    return wh_pool_status(&out->pool);
}

void wh_vsphere_inventory_free(wh_vsphere_inventory *inventory) {
    wh_list_free(&inventory->vms);
    wh_list_free(&inventory->hosts);
    wh_pool_free(&inventory->pool);
}
