#include "jobs/plan_drs.h"

#include "collect/vsphere_rules.h"

typedef struct {
    uint32_t rule;
    const char *title;
} member;

typedef WH_LIST(member) member_list;

static int compare_members(const void *left, const void *right) {
    const member *a = left, *b = right;
    return a->rule != b->rule ? WH_COMPARE(a->rule, b->rule) : strcmp(a->title, b->title);
}

static wh_status add_memberships(wh_run *run, const wh_entity *entity, wh_time time,
                                 wh_names *entries, member_list *members) {
    const char *label = wh_entity_label(entity, WH_DRS_LABEL, time);
    if (!label || strcmp(label, WH_DRS_NONE) == 0)
        return WH_OK;
    for (wh_slice rest = wh_slice_of(label), entry;
         wh_slice_split(&rest, WH_DRS_SEPARATOR, &entry);) {
        wh_slice name = entry, kind;
        member one = {.title = entity->title};
        if (!wh_slice_split(&name, ':', &kind) || !name.length ||
            !wh_slice_is(kind, WH_DRS_APART "|" WH_DRS_TOGETHER))
            return WH_FAIL(run,
                           "%s: its label " WH_DRS_LABEL " holds \"%.*s\", which is no rule. Write "
                           "it as " WH_DRS_APART ":NAME, or add --no-drs-rules.",
                           entity->title, WH_SHOW(entry));
        WH_TRY(wh_names_add(entries, entry, &one.rule));
        WH_TRY(WH_PUSH(members, one));
    }
    return WH_OK;
}

wh_status wh_drs_rules_add(wh_run *run, wh_pool *pool, const wh_dataset *dataset,
                           const wh_demand *demand, wh_constraints *constraints) {
    WH_LOCAL_NAMES(entries);
    WH_AUTO(wh_list_free) member_list members = {0};
    for (size_t row = 0; row < demand->use.entities; row++)
        WH_TRY(add_memberships(run, &dataset->entities[demand->entities[row]], dataset->span.to,
                               &entries, &members));
    WH_SORT(members.items, members.count, compare_members);
    wh_rule *rules = WH_NEW(pool, wh_rule, constraints->rule_count + entries.texts.count);
    const char **titles = WH_NEW(pool, const char *, members.count);
    WH_TRY(wh_pool_status(pool));
    size_t count = 0;
    for (; count < constraints->rule_count; count++)
        rules[count] = constraints->rules[count];
    for (size_t first = 0, end = 0; first < members.count; first = end) {
        wh_slice name = entries.texts.items[members.items[first].rule], kind;
        for (; end < members.count && members.items[end].rule == members.items[first].rule; end++)
            titles[end] = members.items[end].title;
        wh_slice_split(&name, ':', &kind);
        if (end - first > 1)
            rules[count++] = (wh_rule){wh_pool_text(pool, name.data, name.length),
                                       wh_slice_is(kind, WH_DRS_TOGETHER),
                                       .entities = {titles + first, end - first}};
    }
    WH_TRY(wh_pool_status(pool));
    size_t added = count - constraints->rule_count;
    constraints->rules = rules;
    constraints->rule_count = count;
    return added ? wh_warn(run, "the plan keeps %zu DRS rule%s. --no-drs-rules plans without.",
                           added, wh_plural(added))
                 : WH_OK;
}
