/* PRAGMA data_version needs a connection that stays open. That would keep the log beside the store
 * after its writers left, and then a copy of the file lacks data, and a file moved into its place
 * is read with the wrong log. So a store at rest is known by stat, and one in use by its log. */
#include "serve/revision.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static uint64_t mix(uint64_t stamp, uint64_t more) {
    const uint64_t both[] = {stamp, more};
    return wh_text_hash((wh_slice){(const char *)both, sizeof both});
}

/* Zeros for a file that is missing. */
static struct stat look_at(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 ? about : (struct stat){0};
}

static uint64_t stamp_of(const struct stat *file) {
    return mix(mix(mix(file->st_ino, file->st_size), file->st_ctim.tv_sec), file->st_ctim.tv_nsec);
}

static bool open_store(wh_revisions *revisions, const char *path, uint64_t inode) {
    WH_AUTO(wh_run_reset) wh_run run = {0};
    if (inode != revisions->store_inode)
        wh_store_close(&revisions->store);
    revisions->store_inode = inode;
    return revisions->store || wh_store_open(&run, path, WH_STORE_PEEK, &revisions->store) == WH_OK;
}

static uint64_t stamp_of_store(wh_revisions *revisions) {
    char path[PATH_MAX], log_path[PATH_MAX + sizeof "-wal"];
    if (!realpath(revisions->served->operands.items[0], path))
        return 0;
    snprintf(log_path, sizeof log_path, "%s-wal", path);
    /* In this order, because commits move from the log to the file. */
    struct stat log = look_at(log_path), file = look_at(path);
    if (log.st_size == 0)
        return stamp_of(&file);
    uint64_t commit = 0;
    if (!open_store(revisions, path, file.st_ino) ||
        !wh_store_last_logged_commit(revisions->store, &commit))
        return mix(stamp_of(&file), stamp_of(&log));
    file = look_at(path);
    return commit ? mix(file.st_ino, commit) : stamp_of(&file);
}

wh_revision wh_revisions_check(wh_revisions *revisions) {
    const wh_args *served = revisions->served;
    pthread_mutex_lock(&revisions->lock);
    uint64_t stamp = stamp_of_store(revisions);
    for (size_t i = 0; i < served->given.count; i++) {
        if (served->given.items[i].option->type != WH_PATH)
            continue;
        struct stat file = look_at(served->given.items[i].text);
        stamp = mix(stamp, stamp_of(&file));
    }
    if (stamp != revisions->latest.stamp || !revisions->latest.number)
        revisions->latest = (wh_revision){revisions->latest.number + 1, stamp};
    wh_revision latest = revisions->latest;
    pthread_mutex_unlock(&revisions->lock);
    return latest;
}

void wh_revisions_let_go(wh_revisions *revisions) {
    pthread_mutex_lock(&revisions->lock);
    wh_store_close(&revisions->store);
    pthread_mutex_unlock(&revisions->lock);
}
