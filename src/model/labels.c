#include "model/labels.h"

#include "model/builder.h"

#include <regex.h>

enum { MOST_GROUPS = 16 };

typedef struct {
    wh_buffer posix;
    const char *keys[MOST_GROUPS]; /* By group; NULL for one that makes no label. */
    size_t groups;
} translation;

wh_status wh_entity_set_label(wh_dataset *dataset, wh_entity *entity, const char *key,
                              const char *value) {
    wh_label *labels = WH_NEW(&dataset->pool, wh_label, entity->label_count + 1);
    WH_TRY(wh_pool_status(&dataset->pool));
    size_t count = 0;
    for (size_t i = 0; i < entity->label_count; i++)
        if (strcmp(entity->labels[i].key, key) != 0)
            labels[count++] = entity->labels[i];
    labels[count++] = (wh_label){key, value, WH_TIME_MIN};
    WH_SORT(labels, count, wh_label_compare);
    entity->labels = labels;
    entity->label_count = count;
    return WH_OK;
}

/* `at` is just inside a group. Returns where its contents start. */
static const char *open_group(wh_pool *pool, const char *at, translation *out) {
    size_t group = ++out->groups;
    size_t prefix = strncmp(at, "?<", 2) == 0 ? 2 : strncmp(at, "?P<", 3) == 0 ? 3 : 0;
    const char *end = prefix ? strchr(at, '>') : NULL;
    if (strncmp(at, "?:", 2) == 0)
        return at + 2;
    if (group < MOST_GROUPS)
        out->keys[group] =
            end ? wh_pool_utf8(pool, (wh_slice){at + prefix, (size_t)(end - at) - prefix})
                : wh_pool_format(pool, "part%zu", group);
    return end ? end + 1 : at;
}

/* POSIX has neither named groups nor \d and \w in brackets, which everyone writes. */
static void translate(wh_pool *pool, const char *at, translation *out) {
    bool in_brackets = false;
    while (*at) {
        if (at[0] == '\\' && (at[1] == 'd' || at[1] == 'w')) {
            wh_buffer_format(&out->posix, in_brackets ? "%s" : "[%s]",
                             at[1] == 'd' ? "0-9" : "0-9A-Za-z_");
            at += 2;
        } else if (at[0] == '\\' && at[1]) {
            wh_buffer_add(&out->posix, at, 2);
            at += 2;
        } else {
            wh_buffer_add(&out->posix, at, 1);
            in_brackets = *at == '[' || (in_brackets && *at != ']');
            at = *at == '(' && !in_brackets ? open_group(pool, at + 1, out) : at + 1;
        }
    }
}

static wh_status apply(wh_dataset *dataset, const regex_t *regex, const translation *pattern,
                       size_t *matched) {
    for (size_t i = 0; i < dataset->entity_count; i++) {
        wh_entity *entity = &dataset->entities[i];
        regmatch_t found[MOST_GROUPS];
        if (regexec(regex, entity->name, MOST_GROUPS, found, 0) != 0)
            continue;
        ++*matched;
        for (size_t g = 1; g <= pattern->groups; g++) {
            if (!pattern->keys[g] || found[g].rm_eo <= found[g].rm_so)
                continue;
            const char *value = wh_pool_text(&dataset->pool, entity->name + found[g].rm_so,
                                             (size_t)(found[g].rm_eo - found[g].rm_so));
            WH_TRY(wh_entity_set_label(dataset, entity, pattern->keys[g], value));
        }
    }
    return WH_OK;
}

wh_status wh_dataset_label_from_names(wh_run *run, wh_dataset *dataset, const char *pattern) {
    translation translated = {0};
    translate(&dataset->pool, pattern, &translated);
    WH_AUTO(wh_buffer_free) wh_buffer posix = translated.posix;
    WH_TRY(wh_buffer_status(&posix));
    WH_TRY(wh_pool_status(&dataset->pool));
    if (translated.groups == 0 || translated.groups >= MOST_GROUPS)
        return WH_MISUSE(run, "--name-pattern needs 1 to %d groups, as in '(?<owner>[a-z]+)-.*'.",
                         MOST_GROUPS - 1);
    regex_t regex;
    int problem = regcomp(&regex, wh_buffer_text(&posix), REG_EXTENDED);
    if (problem) {
        char reason[128];
        regerror(problem, &regex, reason, sizeof reason);
        return WH_MISUSE(run, "--name-pattern is not a regular expression: %s.", reason);
    }
    size_t matched = 0;
    wh_status status = apply(dataset, &regex, &translated, &matched);
    regfree(&regex);
    if (status != WH_OK || matched == dataset->entity_count)
        return status;
    return wh_warn(run, "--name-pattern fits %zu of %zu names; the others get no label from it.",
                   matched, dataset->entity_count);
}
