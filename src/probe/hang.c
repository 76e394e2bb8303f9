#include "probe/hang.h"

/* Reading the socket tables is slow, so it is done less often the longer a process stays idle. */
static wh_hang_kind why_idle(wh_hang *self, const wh_process *root, size_t quiet_steps) {
    enum { EAGER_REST = 4, PATIENT_REST = 10 };
    if (root->stat.state == 'T' || root->stat.state == 't')
        return WH_STOPPED;
    if (root->stat.state == 'D')
        return WH_DEVICE;
    /* Requests that a deadlock leaves unread are no second hang. */
    if ((self->resting && !self->kind) || wh_deadlocks_any(&self->deadlocks))
        return WH_NO_HANG;
    self->resting = quiet_steps < PATIENT_REST - 1 ? EAGER_REST : PATIENT_REST;
    return wh_proc_unread(root->space.folder) > 0 ? WH_UNREAD_REQUESTS : WH_NO_HANG;
}

bool wh_hang_check(wh_hang *self, wh_family *family, wh_unwinder *unwinder, size_t quiet_steps) {
    wh_stuck_threads_free(&self->threads);
    if (wh_deadlocks_check(&self->deadlocks, family, unwinder, &self->threads) != WH_OK)
        wh_stuck_threads_free(&self->threads);
    const wh_process *root = family->processes.items;
    self->resting -= self->resting > 0;
    wh_hang_kind idle = quiet_steps ? why_idle(self, root, quiet_steps) : WH_NO_HANG;
    self->kind = self->threads.count ? WH_DEADLOCK : idle;
    if (self->kind == WH_DEVICE)
        wh_stuck_threads_add_main(&self->threads, &root->space);
    return idle != WH_NO_HANG;
}

void wh_hang_free(wh_hang *self) {
    wh_stuck_threads_free(&self->threads);
    wh_deadlocks_free(&self->deadlocks);
}
