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

static void replace_all(char *text, char old, char with) {
    for (char *at = text; at && (at = strchr(at, old));)
        *at = with;
}

/* `members` is a rule or a group: both list their VMs in the same way. */
static wh_status add_entry(const survey *from, const xmlNode *members, char *entry,
                           wh_vsphere_inventory *out) {
    WH_TRY(wh_pool_status(&out->pool));
    replace_all(entry, WH_DRS_SEPARATOR, ',');
    WH_XML_EACH(member, members, "vm") {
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

static const xmlNode *find_group(const xmlNode *cluster, const char *name) {
    WH_XML_EACH(group, wh_vsphere_property(cluster, "configurationEx"), "group") {
        if (strcmp(wh_xml_text(group, "name"), name) == 0)
            return group;
    }
    return NULL;
}

/* A rule that only says "should" is kept too: DRS would undo a move against it. */
static wh_status add_host_rule(const survey *from, const xmlNode *cluster, const xmlNode *rule,
                               const char *name, bool on, wh_vsphere_inventory *out) {
    const char *group = wh_xml_text(rule, on ? "affineHostGroupName" : "antiAffineHostGroupName");
    if (!*group)
        return WH_OK;
    WH_LOCAL_BUFFER(hosts);
    WH_XML_EACH(host, find_group(cluster, group), "host") {
        wh_buffer_format(
            &hosts, "%s%s", hosts.length ? "," : "",
            name_of(&out->pool, wh_vsphere_object(&from->hosts, wh_xml_text(host, ""))));
    }
    WH_TRY(wh_buffer_status(&hosts));
    return add_entry(from, find_group(cluster, wh_xml_text(rule, "vmGroupName")),
                     wh_pool_format(&out->pool, "%s:%s%c%s",
                                    on ? WH_DRS_ON_HOSTS : WH_DRS_OFF_HOSTS, name,
                                    WH_DRS_HOSTS_MARK, wh_buffer_text(&hosts)),
                     out);
}

static wh_status add_rule(const survey *from, const xmlNode *cluster, const xmlNode *rule,
                          wh_vsphere_inventory *out) {
    wh_pool *pool = &out->pool;
    int type = wh_slice_choice(wh_slice_of(wh_xml_type(rule)),
                               "ClusterAntiAffinityRuleSpec|ClusterAffinityRuleSpec|"
                               "ClusterVmHostRuleInfo");
    if (type < 0 || !wh_xml_is(rule, "enabled", "true|1"))
        return WH_OK;
    const char *place = cluster_name(pool, from, wh_xml_text(cluster, "obj"));
    WH_TRY(wh_pool_status(pool));
    char *name = wh_pool_format(pool, "%s/%s", place, wh_xml_text(rule, "name"));
    WH_TRY(wh_pool_status(pool));
    if (type < 2)
        return add_entry(from, rule,
                         wh_pool_format(pool, "%s:%s", type ? WH_DRS_TOGETHER : WH_DRS_APART, name),
                         out);
    replace_all(name, WH_DRS_HOSTS_MARK, '-');
    WH_TRY(add_host_rule(from, cluster, rule, name, true, out));
    return add_host_rule(from, cluster, rule, name, false, out);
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
