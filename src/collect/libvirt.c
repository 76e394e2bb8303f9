/* Samples a hypervisor's running domains, and its size, over a read-only connection. */
#include "collect/libvirt_figures.h"

#include <dlfcn.h>
#include <libvirt/virterror.h>
#include <signal.h>
#include <stdlib.h>

#define LIBRARY "libvirt.so.0"
#define FUNCTIONS(X)                                                                               \
    X(virSetErrorFunc)                                                                             \
    X(virGetLastErrorMessage)                                                                      \
    X(virConnectOpenReadOnly)                                                                      \
    X(virConnectClose)                                                                             \
    X(virConnectGetURI)                                                                            \
    X(virConnectGetHostname)                                                                       \
    X(virConnectGetAllDomainStats)                                                                 \
    X(virDomainStatsRecordListFree)                                                                \
    X(virDomainGetName)                                                                            \
    X(virDomainGetUUIDString)                                                                      \
    X(virNodeGetInfo)

#define DECLARE(function) __typeof__(function) *function;

typedef struct {
    FUNCTIONS(DECLARE)
    virConnectPtr connection; /* NULL once lost. */
    char *uri, *host;
    bool has_sampled;
    wh_pool pool;
} libvirt_state;

static void stay_silent(void *user, virErrorPtr error) {
    (void)user;
    (void)error;
}

/* libvirt writes to its socket even when the daemon has hung up. The SIGPIPE that follows is held
 * back from this thread and then dropped, so that only the error remains. */
typedef struct {
    sigset_t pipe, before;
} held_signal;

static held_signal hold_broken_pipe(void) {
    held_signal held;
    sigemptyset(&held.pipe);
    sigaddset(&held.pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &held.pipe, &held.before);
    return held;
}

static void drop_broken_pipe(const held_signal *held) {
    sigtimedwait(&held->pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &held->before, NULL);
}

#define SURVIVE_BROKEN_PIPE()                                                                      \
    WH_AUTO(drop_broken_pipe) __attribute__((unused)) held_signal held = hold_broken_pipe()

/* Linking would slow every command's start. It stays loaded, since it leaves thread-local state. */
static wh_status load_library(wh_run *run, libvirt_state *self) {
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    bool loaded = library != NULL;
#define LOAD(function) loaded = loaded && (self->function = dlsym(library, #function));
    FUNCTIONS(LOAD)
    if (!loaded)
        wh_run_explain(run, "cannot load libvirt: %s. Install it: on Debian, the package libvirt0.",
                       dlerror());
    if (library)
        dlclose(library);
    return loaded ? WH_OK : WH_FAILED;
}

static void disconnect(libvirt_state *self) {
    if (self->connection)
        self->virConnectClose(self->connection);
    free(self->host);
    self->connection = NULL;
    self->host = NULL;
}

/* The next sample then connects anew. */
static wh_status give_up(wh_collection *collection, const char *remedy) {
    libvirt_state *self = collection->state;
    wh_run_explain(collection->run, "%s: %s. %s", collection->origin,
                   self->virGetLastErrorMessage(), remedy);
    disconnect(self);
    return WH_FAILED;
}

static wh_status connect_to(wh_collection *collection, const char *uri) {
    libvirt_state *self = collection->state;
    self->connection = self->virConnectOpenReadOnly(uri);
    self->host = self->connection ? self->virConnectGetHostname(self->connection) : NULL;
    return self->host ? WH_OK
                      : give_up(collection, "Check that libvirtd runs and that this user may read "
                                            "its socket, or give --url, such as qemu:///system.");
}

/* A URI's parameters may name keys and other private things. */
static wh_status set_origin(wh_collection *collection, const char *uri) {
    libvirt_state *self = collection->state;
    collection->origin = wh_pool_text(&self->pool, uri, strcspn(uri, "?"));
    return wh_pool_status(&self->pool);
}

static wh_status open_libvirt(wh_collection *collection) {
    const char *url = collection->options.url;
    libvirt_state *self = collection->state = calloc(1, sizeof *self);
    if (!self)
        return WH_NO_MEMORY;
    collection->step = collection->options.step ? collection->options.step : 5 * WH_SECOND;
    SURVIVE_BROKEN_PIPE();
    WH_TRY(load_library(collection->run, self));
    self->virSetErrorFunc(NULL, stay_silent);
    WH_TRY(set_origin(collection, url ? url : "libvirt"));
    WH_TRY(connect_to(collection, url));
    /* The default is settled now, so that a reconnection reaches the same hypervisor. */
    self->uri = url ? strdup(url) : self->virConnectGetURI(self->connection);
    return self->uri ? set_origin(collection, self->uri) : WH_NO_MEMORY;
}

static wh_status gather_domain(wh_collection *collection, const virDomainStatsRecord *record,
                               wh_time time) {
    const libvirt_state *self = collection->state;
    const char *name = self->virDomainGetName(record->dom);
    char uuid[VIR_UUID_STRING_BUFLEN];
    if (!name || self->virDomainGetUUIDString(record->dom, uuid) < 0 ||
        !(wh_is_wanted(collection->options.entities, name) ||
          wh_is_wanted(collection->options.entities, uuid)))
        return WH_OK;
    WH_TRY(wh_libvirt_gather_domain(collection, record, (wh_series_key){uuid, name, "vm"}, time));
    return wh_gathering_label(&collection->gathered, uuid, WH_HOST_LABEL, self->host, time);
}

static wh_status sample_libvirt(wh_collection *collection, wh_time time) {
    const unsigned groups = VIR_DOMAIN_STATS_CPU_TOTAL | VIR_DOMAIN_STATS_BALLOON |
                            VIR_DOMAIN_STATS_VCPU | VIR_DOMAIN_STATS_INTERFACE |
                            VIR_DOMAIN_STATS_BLOCK;
    /* One domain that is migrating or stuck must not hold up the rest. */
    const unsigned flags =
        VIR_CONNECT_GET_ALL_DOMAINS_STATS_ACTIVE | VIR_CONNECT_GET_ALL_DOMAINS_STATS_NOWAIT;
    libvirt_state *self = collection->state;
    virDomainStatsRecordPtr *records = NULL;
    virNodeInfo node;
    SURVIVE_BROKEN_PIPE();
    if (!self->connection)
        WH_TRY(connect_to(collection, self->uri));
    int count = self->virNodeGetInfo(self->connection, &node) < 0
                    ? -1
                    : self->virConnectGetAllDomainStats(self->connection, groups, &records, flags);
    if (count < 0)
        return give_up(collection, "Check that libvirtd runs, and that the URI is of QEMU or KVM.");
    size_t before = collection->gathered.sample_count;
    wh_status status =
        count || self->has_sampled
            ? WH_OK
            : wh_warn(collection->run,
                      "%s: no domain is running. Check the URI with `virsh -c URI list`.",
                      collection->origin);
    self->has_sampled = true;
    for (int i = 0; i < count && status == WH_OK; i++)
        status = gather_domain(collection, records[i], time);
    self->virDomainStatsRecordListFree(records);
    WH_TRY(status);
    /* The host comes with any of its domains, since a plan for them needs its size. */
    if (collection->gathered.sample_count == before &&
        !wh_is_wanted(collection->options.entities, self->host))
        return WH_OK;
    return wh_libvirt_gather_host(collection, &node, (wh_series_key){self->host, NULL, "host"},
                                  time);
}

static void close_libvirt(void *state) {
    libvirt_state *self = state;
    if (!self)
        return;
    SURVIVE_BROKEN_PIPE();
    disconnect(self);
    free(self->uri);
    wh_pool_free(&self->pool);
    free(self);
}

const wh_collector wh_libvirt_collector = {
    .name = "libvirt",
    .open = open_libvirt,
    .sample = sample_libvirt,
    .close = close_libvirt,
    .if_empty = "Check that -e and -m match; `virsh list` names the running domains.",
};
