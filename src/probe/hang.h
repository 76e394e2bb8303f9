/* Tells a process that is hung from one that has nothing to do. */
#pragma once

#include "probe/family.h"

/* A zeroed one is ready. */
typedef struct {
    bool stuck;
} wh_hang;

/* Call it after each survey. `quiet_steps` is how many in a row have found the process idle. */
bool wh_hang_check(wh_hang *self, wh_family *family, wh_unwinder *unwinder, size_t quiet_steps);
void wh_hang_free(wh_hang *self);
