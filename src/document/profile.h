/* The output of `profile`: its JSON document, tables and CSV. */
#pragma once

#include "document/json.h"
#include "document/page.h"
#include "stacks/stacks.h"

/* What a phase is, without its stacks. */
json_t *wh_logged_phase_item(const wh_logged_phase *phase);

/* A document lists the phases of some sets, or else has comparisons. */
json_t *wh_profile_document(const wh_phase_set *sets, size_t count);

typedef struct {
    wh_phase_set sides[WH_STACK_SIDES];
    const char *titles[WH_STACK_SIDES]; /* "phase 2", or "workload get in new.whorl". */
    const char *workload;               /* That both sides have, or NULL. */
    bool across_builds;
} wh_profile_pair;

/* The stacks of the sides that have phases. */
wh_status wh_profile_pair_stacks(const wh_profile_pair *pair, wh_stacks *out);
json_t *wh_profile_comparisons_document(const wh_profile_pair *pairs, size_t count);

void wh_profile_show(wh_page *page, const json_t *document);
void wh_profile_csv(wh_page *page, const json_t *document);
