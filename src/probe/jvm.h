/* Java frames of an unmodified HotSpot JVM, read from outside it while it runs. Whatever is read
 * may be torn or wrong: that can cost a stack, and never more. Memory is fixed. */
#pragma once

#include "probe/frame.h"
#include "probe/unwinder_notices.h"

#include <sys/types.h>

typedef struct wh_jvm wh_jvm;

/* The address in the process of a symbol that libjvm exports, or 0. */
typedef uint64_t (*wh_jvm_symbol)(void *user, const char *name);

/* NULL if its tables cannot be read, and then `spot` says why. A JVM that is starting may be tried
 * again: `spot` calls it unknown while libjvm is being loaded, and then names no fault. */
wh_jvm *wh_jvm_open(pid_t pid, wh_jvm_symbol find, void *user, wh_blind_spot *spot);
/* Takes NULL. */
void wh_jvm_close(wh_jvm *jvm);

struct wh_jvm_threads *wh_jvm_threads_of(wh_jvm *jvm);

/* Whether the address is in the code cache. It reads nothing from the process. */
bool wh_jvm_owns(const wh_jvm *jvm, uint64_t address);
/* For a frame in the code cache. Sets `name` to its method, as "java.util.HashMap.get", or to NULL
 * for a stub; the text lasts until the next call. Then moves the registers to the caller's frame,
 * which may be native, and returns false if that cannot be found. `leaf` says that the thread was
 * stopped in this frame, perhaps in its prologue. */
bool wh_jvm_step(wh_jvm *jvm, const wh_stack_copy *stack, bool leaf, wh_registers *registers,
                 const char **name);
