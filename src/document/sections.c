#include "document/sections.h"

#include "document/groups.h"
#include "document/phases.h"

static double by_score(const json_t *row) {
    return wh_json_real(row, "score");
}

static double by_cpu_share(const json_t *row) {
    double share = wh_json_real(json_object_get(row, "shares"), "cpu");
    return isnan(share) ? 0 : share;
}

const wh_section wh_sections[] = {
    {"attention", "verdict", .makes_actions = true, .is_optional = true},
    {"plan", "fit|what_if|buy|saving", .makes_actions = true, .lists = {{"moves", "moves"}}},
    {"replay", "verdict", .is_optional = true, .unshown = "unplaced"},
    {"rightsize", "verdict|risk|no_requests", .makes_actions = true,
     .lists = {{"entities", "sizes", .unshown = "labels"},
               {"containers", "containers", .unshown = "labels"}},
     .unshown = "totals"},
    {"groups", "verdict|heaviest_cpu", "verdict", .show_brief = wh_groups_show_brief,
     .lists = {{"members", "members of groups", .sampled = true},
               {"groups", .unshown = "entities"}}},
    {"outliers", "verdict|split", .is_optional = true, .lists = {{"outliers", "outliers"}},
     .unshown = "scores"},
    {"explain", "verdict|seen_before", "verdict|seen_before", .is_optional = true},
    {"anomalies", "verdict", .is_optional = true,
     .lists = {{"anomalies", "anomalies", by_score, "metrics"}}},
    {"phases", "watched", "watched", .show_brief = wh_phases_show_brief,
     .lists = {{"entities", "timelines"}, {"segments"}}},
    {"identify", "verdict", "verdict", .is_optional = true,
     .lists = {{"matches", "known workloads"}}},
    {"rules", "verdict"},
    {"factors", "verdict", .lists = {{"factors", .unshown = "loadings.entity"}}},
    {"correlate", .unshown = "nearest"},
    {"dominant", .lists = {{"entities", "dominant resources", by_cpu_share}}},
    {0},
};
