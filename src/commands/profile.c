/* Chooses phases from the stores of `watch`, to list, compare or export. */
#include "document/profile.h"
#include "base/file.h"
#include "commands/command.h"
#include "document/folded.h"
#include "document/pprof.h"
#include "saved/watch_log.h"

#include <sys/stat.h>

#define HOW_TO_RECORD "Record some with: whorl watch PID --store FILE.whorl"

static const wh_option options[] = {
    {"name", WH_TEXT, "NAME",
     "The process, if a store has several. Give two to compare the second with the first.",
     .repeats = true},
    {"phase", WH_TEXT, "PHASE", "Only the phase with this id, or those with this workload label."},
    {"against", WH_TEXT, "PHASE",
     "Say what grew and shrank since this phase. With two stores, it is one of the first."},
    {"folded", WH_FLAG, NULL, "Print the stacks, or their difference, for flamegraph.pl."},
    {"pprof", WH_PATH, "FILE", "Write them to this file, for pprof."},
    {0},
};

static wh_status check(wh_run *run, const wh_args *args) {
    const char *pprof = wh_args_text(args, "pprof");
    struct stat old;
    if (args->operands.count < 1 || args->operands.count > 2)
        return WH_MISUSE(run, "name a store from watch, or two to compare, as in: whorl profile "
                              "old.whorl new.whorl");
    if (wh_args_has(args, "against") && !wh_args_has(args, "phase"))
        return WH_MISUSE(run, "--against needs a --phase to compare with it.");
    if (wh_args_has(args, "folded") && wh_args_whole(args, "output", WH_AS_TABLE) == WH_AS_CSV)
        return WH_MISUSE(run, "--folded is not CSV. Give only one of the two.");
    if (pprof && (strcmp(pprof, "-") == 0 || wh_is_store(pprof) ||
                  (stat(pprof, &old) == 0 && !S_ISREG(old.st_mode))))
        return WH_MISUSE(run, "--pprof writes binary data, and takes a file of its own, such as "
                              "cpu.pb.gz.");
    return WH_OK;
}

/* A process in a store. */
typedef struct {
    const wh_watch_log *log;
    const char *path;
} recorded;

typedef WH_LIST(recorded) recordings;

static bool has_stacks(const wh_watch_log *log) {
    for (size_t i = 0; i < log->phase_count; i++)
        if (log->phases[i].samples > 0)
            return true;
    return false;
}

/* Adds the process with this name, or else all, of which there must be only one if `alone`. */
static wh_status read_store(wh_run *run, wh_pool *pool, const char *path, const char *name,
                            bool alone, recordings *out) {
    WH_AUTO(wh_store_close) wh_store *store = NULL;
    WH_LOCAL_NAMES(names);
    WH_LOCAL_BUFFER(choices);
    WH_TRY(wh_store_open(run, path, WH_STORE_READ, &store));
    WH_TRY(wh_watch_log_names(run, store, &names));
    size_t count = names.texts.count;
    if (count == 0)
        return WH_CANNOT_TELL(run,
                              "%s: has no stacks. Only watch records them, and whorl 0.1.0 kept "
                              "none. " HOW_TO_RECORD,
                              path);
    for (size_t i = 0; i < count; i++) {
        wh_buffer_separate(&choices, i, count);
        wh_buffer_put(&choices, names.texts.items[i].data);
    }
    if (name ? !wh_names_find(&names, wh_slice_of(name), &(uint32_t){0}) : alone && count > 1)
        return WH_MISUSE(run, "%s: has the stacks of %s. Choose one with --name.", path,
                         wh_buffer_text(&choices));
    bool any = false;
    for (size_t i = 0; i < (name ? 1 : count); i++) {
        recorded found = {.path = wh_pool_utf8(pool, wh_slice_of(path))};
        WH_TRY(wh_watch_log_read(run, store, name ? name : names.texts.items[i].data, pool,
                                 &found.log));
        if (!found.log)
            return WH_FAIL_AS(WH_DAMAGED, run,
                              "%s: is damaged: a profile in it is empty. Restore it from a copy.",
                              path);
        any |= has_stacks(found.log);
        WH_TRY(WH_PUSH(out, found));
    }
    return any ? WH_OK
               : WH_CANNOT_TELL(run,
                                "%s: has phases, but no stacks. watch gets them only from a busy "
                                "process, and with perf events: run it as root, without --no-perf.",
                                path);
}

static bool is_busy(const wh_logged_phase *phase) {
    return phase->serving && !phase->idle && phase->samples > 0;
}

/* The busy phases of the serving threads that have the label, or all of them if it is NULL. */
static wh_phase_set busy_phases(const wh_watch_log *log, const char *label) {
    wh_phase_set set = {log};
    for (const wh_logged_phase *phase = log->phases; phase < log->phases + log->phase_count;
         phase++)
        if (is_busy(phase) && (!label || (phase->workload && strcmp(phase->workload, label) == 0)))
            set.items[set.count++] = phase;
    return set;
}

/* `wanted` is an id, a label, or NULL for all the busy time. */
static wh_status choose(wh_run *run, wh_pool *pool, recorded from, const char *wanted,
                        wh_phase_set *set, const char **title) {
    double id = 0;
    const wh_logged_phase *phase = wanted && wh_number_parse(wh_slice_of(wanted), &id) && id >= 1 &&
                                           id <= WH_MOST_LOGGED_PHASES && id == floor(id)
                                       ? wh_watch_log_phase(from.log, (size_t)id)
                                       : NULL;
    *set = phase ? (wh_phase_set){from.log, {phase}, 1} : busy_phases(from.log, wanted);
    if (set->count == 0 && wanted)
        return WH_FAIL(run,
                       "%s: %s has no phase or sampled workload \"%s\". Without options, profile "
                       "lists them.",
                       from.path, from.log->name, wanted);
    if (set->count == 0)
        return WH_CANNOT_TELL(run, "%s: %s has no busy phase. Choose another with --phase.",
                              from.path, from.log->name);
    if (phase && phase->samples == 0)
        return WH_CANNOT_TELL(run, "%s: phase %zu, \"%s\", has no stacks. Choose a busy one.",
                              from.path, phase->id, phase->name);
    *title = phase    ? wh_pool_format(pool, "phase %zu", phase->id)
             : wanted ? wh_pool_format(pool, "workload %s", wanted)
                      : "the busy time";
    return wh_pool_status(pool);
}

typedef WH_LIST(wh_profile_pair) pair_list;

/* `from` and `wanted` each have the earlier side first. */
static wh_status add_pair(wh_run *run, wh_pool *pool, const recorded from[2],
                          const char *const wanted[2], pair_list *pairs) {
    wh_profile_pair pair = {.across_builds = from[0].log != from[1].log};
    bool one_store = strcmp(from[0].path, from[1].path) == 0;
    for (size_t i = 0; i < 2; i++) {
        wh_stack_side side = i ? WH_SUBJECT : WH_BASE;
        WH_TRY(choose(run, pool, from[i], wanted[i], &pair.sides[side], &pair.titles[side]));
        if (pair.across_builds)
            pair.titles[side] =
                wh_pool_format(pool, "%s %s %s", pair.titles[side], one_store ? "of" : "in",
                               one_store ? from[i].log->name : from[i].path);
    }
    const char *label = pair.sides[WH_BASE].items[0]->workload;
    if (label && wanted[0] && wanted[0] == wanted[1] && strcmp(label, wanted[0]) == 0)
        pair.workload = label;
    WH_TRY(wh_pool_status(pool));
    return WH_PUSH(pairs, pair);
}

/* Whether it is the first busy phase with its label. */
static bool opens_workload(const wh_watch_log *log, const wh_logged_phase *phase) {
    return phase->workload && busy_phases(log, phase->workload).items[0] == phase;
}

/* A pair for each workload that both builds have run, or else one of all their busy time. */
static wh_status pair_builds(wh_run *run, wh_pool *pool, const recorded from[2], pair_list *pairs) {
    size_t warnings = run->warnings.count;
    for (size_t i = 0; i < 2; i++)
        for (size_t p = 0; p < from[i].log->phase_count; p++) {
            const char *label = from[i].log->phases[p].workload;
            if (!opens_workload(from[i].log, &from[i].log->phases[p]))
                continue;
            if (busy_phases(from[1 - i].log, label).count == 0)
                WH_TRY(wh_warn(run, "%s: only this side has the workload %s, so it is left out.",
                               from[i].path, label));
            else if (i == 0)
                WH_TRY(add_pair(run, pool, from, (const char *[]){label, label}, pairs));
        }
    if (pairs->count)
        return WH_OK;
    run->warnings.count = warnings; /* Nothing is left out after all. */
    return add_pair(run, pool, from, (const char *[]){NULL, NULL}, pairs);
}

static wh_status export_stacks(const wh_job *job, const wh_profile_pair *pair, json_t **document) {
    WH_SCRATCH(scratch);
    WH_AUTO(wh_stacks_free) wh_stacks stacks = {0};
    WH_LOCAL_BUFFER(folded);
    WH_LOCAL_BUFFER(pprof);
    const char *path = wh_args_text(job->args, "pprof");
    WH_TRY(wh_profile_pair_stacks(pair, &stacks));
    if (wh_args_has(job->args, "folded")) {
        WH_TRY(wh_folded_write(&folded, &stacks));
        wh_json_set(document, "folded", wh_json_buffer(&folded));
    }
    if (path) {
        WH_TRY(wh_pprof_write(&pprof, &stacks));
        WH_TRY(wh_file_write(job->run, path, &pprof));
        wh_json_set(document, "pprof", json_string(wh_pool_utf8(&scratch, wh_slice_of(path))));
    }
    return WH_OK;
}

static bool exports(const wh_args *args) {
    return wh_args_has(args, "folded") || wh_args_has(args, "pprof");
}

static wh_status compare(const wh_job *job, wh_pool *pool, const recorded from[2],
                         json_t **document) {
    WH_AUTO(wh_list_free) pair_list pairs = {0};
    const char *phase = wh_args_text(job->args, "phase"),
               *against = wh_args_text(job->args, "against");
    WH_TRY(phase ? add_pair(job->run, pool, from,
                            (const char *[]){against ? against : phase, phase}, &pairs)
                 : pair_builds(job->run, pool, from, &pairs));
    if (exports(job->args) && pairs.count > 1)
        return WH_MISUSE(job->run,
                         "the two have several workloads in common. Choose one to write, as in "
                         "--phase %s.",
                         pairs.items->workload);
    *document = wh_profile_comparisons_document(pairs.items, pairs.count);
    return exports(job->args) ? export_stacks(job, pairs.items, document) : WH_OK;
}

static wh_status list_chosen(const wh_job *job, wh_pool *pool, recorded from, json_t **document) {
    wh_profile_pair alone = {0};
    WH_TRY(choose(job->run, pool, from, wh_args_text(job->args, "phase"), &alone.sides[WH_SUBJECT],
                  &alone.titles[WH_SUBJECT]));
    *document = wh_profile_document(&alone.sides[WH_SUBJECT], 1);
    return exports(job->args) ? export_stacks(job, &alone, document) : WH_OK;
}

static wh_status list_all(wh_pool *pool, const recordings *found, json_t **document) {
    wh_phase_set *sets = WH_NEW(pool, wh_phase_set, found->count);
    WH_TRY(wh_pool_status(pool));
    for (size_t i = 0; i < found->count; i++) {
        const wh_watch_log *log = sets[i].log = found->items[i].log;
        for (; sets[i].count < log->phase_count; sets[i].count++)
            sets[i].items[sets[i].count] = &log->phases[sets[i].count];
    }
    *document = wh_profile_document(sets, found->count);
    return WH_OK;
}

static wh_status build(const wh_job *job, json_t **document) {
    WH_SCRATCH(pool);
    WH_AUTO(wh_list_free) recordings found = {0};
    const wh_args *args = job->args;
    wh_strings names = wh_args_all(&pool, args, "name");
    WH_TRY(wh_pool_status(&pool));
    if (names.count > 2)
        return WH_MISUSE(job->run, "give --name once, or twice to compare two processes.");
    bool two = args->operands.count == 2 || names.count == 2;
    bool chosen = two || wh_args_has(args, "phase") || exports(args);
    WH_TRY(read_store(job->run, &pool, args->operands.items[0], names.count ? *names.items : NULL,
                      chosen, &found));
    if (two)
        WH_TRY(read_store(job->run, &pool, args->operands.items[args->operands.count - 1],
                          names.count ? names.items[names.count - 1] : NULL, true, &found));
    if (two || wh_args_has(args, "against"))
        return compare(job, &pool, (recorded[]){found.items[0], found.items[two]}, document);
    return chosen ? list_chosen(job, &pool, *found.items, document)
                  : list_all(&pool, &found, document);
}

const wh_command wh_profile_command = {
    .name = "profile",
    .operands = "STORE [STORE]",
    .summary = "Which functions does each watched phase run, and what grew between two?",
    .input = WH_READS_ITS_OWN,
    .options = {options},
    .check = check,
    .build = build,
    .show = wh_profile_show,
    .csv = wh_profile_csv,
};
