#include "probe/unwinder.h"

#include <stdio.h>

#define ALLOW_READING                                                                              \
    "Run whorl as root or with CAP_SYS_PTRACE, or `sysctl kernel.yama.ptrace_scope=0`; in a "      \
    "container, seccomp must allow process_vm_readv too."

/* The subject goes between the two. */
static const char *const words[][2] = {
    [WH_MEMORY_HIDDEN] = {"Java methods have no names, and deadlocks are not found, because whorl "
                          "may not read the memory of the JVM in ",
                          ". " ALLOW_READING},
    [WH_LOCKS_HIDDEN] = {"Deadlocks are not found, because whorl may not read the memory of ",
                         ". " ALLOW_READING},
    [WH_BINARY_HIDDEN] = {"Functions in ",
                          " have no names, because that file cannot be opened. Run whorl as root, "
                          "or restart the process if the file was replaced."},
    [WH_JVM_NOT_HOTSPOT] = {"Java methods have no names, because ",
                            " is not HotSpot. Run the server on a build of OpenJDK with HotSpot, "
                            "such as Temurin."},
    [WH_JVM_UNKNOWN] = {"Java methods have no names, because whorl does not know the tables of ",
                        ". It knows those of Java 17, 21 and 25."},
    [WH_JVM_LOCKS_UNKNOWN] = {"Deadlocks of Java threads are not found, because whorl does not "
                              "know the JVM's tables of locks in ",
                              ". It knows those of Java 17, 21 and 25."},
    [WH_JVM_HEAP_HIDDEN] =
        {"Deadlocks on java.util.concurrent locks are not found, because ",
         " uses ZGC, whose heap whorl cannot read. Those on monitors are found."},
    [WH_FUNCTIONS_FULL] = {"Functions that are new from now on are left out of stacks, because "
                           "whorl's table of them is full",
                           ". Restart whorl, with a new --name if it has a store."},
};

void wh_unwinder_tell(wh_unwinder *self, wh_blind_spot spot, const char *subject) {
    if (!spot || *self->notice || self->told & 1U << spot)
        return;
    self->told |= 1U << spot;
    snprintf(self->notice, sizeof self->notice, "%s%.200s%s", words[spot][0], subject,
             words[spot][1]);
    wh_text_make_printable(self->notice);
}
