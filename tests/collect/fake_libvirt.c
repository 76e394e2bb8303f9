/* Stands in for libvirt, with what a guest that has no operating system cannot show: network cards
 * and a balloon. The domains' counters rise by a fixed amount each time that they are asked for. */
#include <libvirt/libvirt.h>
#include <libvirt/virterror.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DOMAINS = 3, MOST_FIELDS = 32, MIB_IN_KIB = 1024, FAILING_CALL = 3 };

struct _virDomain {
    const char *name;
    virTypedParameter fields[MOST_FIELDS];
    virDomainStatsRecord record;
};

struct _virConnect {
    int is_lost;
};

static struct _virDomain domains[DOMAINS] = {{"polled"}, {"unpolled"}, {"migrating"}};
static unsigned long long calls;

static virTypedParameter *add(virDomainPtr domain, const char *field, unsigned long long value) {
    virTypedParameter *added = &domain->fields[domain->record.nparams++];
    *added = (virTypedParameter){.type = VIR_TYPED_PARAM_ULLONG, .value.ul = value};
    snprintf(added->field, sizeof added->field, "%s", field);
    return added;
}

static void add_text(virDomainPtr domain, const char *field, char *text) {
    virTypedParameter *added = add(domain, field, 0);
    added->type = VIR_TYPED_PARAM_STRING;
    added->value.s = text;
}

static void describe(virDomainPtr domain) {
    domain->record = (virDomainStatsRecord){domain, domain->fields, 0};
    add(domain, "balloon.maximum", 4096ULL * MIB_IN_KIB);
    add(domain, "balloon.current", 3072ULL * MIB_IN_KIB);
    if (domain == &domains[2])
        return;
    add(domain, "balloon.rss", (domain == domains ? 2000ULL : 3200ULL) * MIB_IN_KIB);
    add(domain, "balloon.available", 3000ULL * MIB_IN_KIB);
    add(domain, "balloon.usable", 1800ULL * MIB_IN_KIB);
    add(domain, "balloon.last-update", time(NULL) - (domain == domains ? 0 : 86400));
    add(domain, "vcpu.0.delay", 1000000 * calls);
    add(domain, "vcpu.1.delay", 2000000 * calls);
    add(domain, "net.count", 2);
    add_text(domain, "net.0.name", "vnet0");
    add(domain, "net.0.rx.bytes", 1000 * calls);
    add(domain, "net.0.tx.bytes", 2000 * calls);
    add(domain, "net.0.rx.drop", 3 * calls);
    add(domain, "net.0.tx.drop", 4 * calls);
    add_text(domain, "net.1.name", "vnet1");
    add(domain, "net.1.rx.bytes", 5000 * calls);
}

int virConnectGetAllDomainStats(virConnectPtr conn, unsigned stats,
                                virDomainStatsRecordPtr **retStats, unsigned flags) {
    (void)flags;
    /* The test waits on this file, which grows by a byte a call. */
    FILE *tally = fopen("calls", "a");
    if (tally) {
        fputc('.', tally);
        fclose(tally);
    }
    conn->is_lost |= ++calls == FAILING_CALL;
    if (conn->is_lost || !(stats & VIR_DOMAIN_STATS_INTERFACE))
        return -1;
    *retStats = calloc(DOMAINS + 1, sizeof **retStats);
    for (int i = 0; *retStats && i < DOMAINS; i++) {
        describe(&domains[i]);
        (*retStats)[i] = &domains[i].record;
    }
    return DOMAINS;
}

void virDomainStatsRecordListFree(virDomainStatsRecordPtr *stats) {
    free(stats);
}

virConnectPtr virConnectOpenReadOnly(const char *name) {
    (void)name;
    return calloc(1, sizeof(struct _virConnect));
}

int virConnectClose(virConnectPtr conn) {
    free(conn);
    return 0;
}

char *virConnectGetURI(virConnectPtr conn) {
    (void)conn;
    return strdup("fake:///default");
}

char *virConnectGetHostname(virConnectPtr conn) {
    (void)conn;
    return strdup("kvm-1");
}

int virNodeGetInfo(virConnectPtr conn, virNodeInfoPtr info) {
    (void)conn;
    *info = (virNodeInfo){.memory = 65536UL * MIB_IN_KIB, .cpus = 16};
    return 0;
}

const char *virDomainGetName(virDomainPtr domain) {
    return domain->name;
}

int virDomainGetUUIDString(virDomainPtr domain, char *buf) {
    snprintf(buf, VIR_UUID_STRING_BUFLEN, "00000000-0000-0000-0000-%012d", (int)(domain - domains));
    return 0;
}

void virSetErrorFunc(void *userData, virErrorFunc handler) {
    (void)userData;
    (void)handler;
}

const char *virGetLastErrorMessage(void) {
    return "the connection was lost";
}
