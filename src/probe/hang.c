#include "probe/hang.h"

/* Reading the socket tables is slow, so it is done only for an idle process, and less often the
 * longer that stays idle. */
bool wh_hang_check(wh_hang *self, wh_family *family, wh_unwinder *unwinder, size_t quiet_steps) {
    enum { EAGER_STEPS = 8, PATIENT_STEPS = 10 };
    const wh_process *root = family->processes.items;
    (void)unwinder;
    if (quiet_steps == 0 || root->stat.state == 'T' || root->stat.state == 'D')
        self->stuck = quiet_steps > 0;
    else if (quiet_steps <= EAGER_STEPS || quiet_steps % PATIENT_STEPS == 0)
        self->stuck = wh_proc_unread(root->space.folder) > 0;
    return self->stuck;
}

void wh_hang_free(wh_hang *self) {
    *self = (wh_hang){0};
}
