#include "unit.h"

#include <jansson.h>
#include <string.h>
#include <whorl/whorl.h>

enum { ENTITIES = 8, SAMPLES = 20 };

/* Four quiet machines and four busy ones. */
static whorl_dataset *two_kinds(whorl_session *session) {
    static const char *const names[ENTITIES] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    int64_t times[SAMPLES];
    double values[ENTITIES][SAMPLES];
    whorl_series series[ENTITIES];
    for (int e = 0; e < ENTITIES; e++) {
        for (int i = 0; i < SAMPLES; i++) {
            times[i] = 1709251200000 + INT64_C(60000) * i;
            values[e][i] = i == 3 ? NAN : (e < 4 ? 2 : 80) + 0.01 * e;
        }
        series[e] =
            (whorl_series){sizeof *series, names[e], "cpu", "%", NULL, SAMPLES, times, values[e]};
    }
    whorl_dataset *dataset = NULL;
    assert_ok(whorl_dataset_from_series(session, series, ENTITIES, NULL, &dataset));
    return dataset;
}

static json_t *parse(char *json) {
    json_t *document = json_loads(json, 0, NULL);
    whorl_json_free(json);
    return document;
}

TEST(arrays_become_groups) {
    whorl_session *session = whorl_session_new(NULL);
    whorl_dataset *dataset = two_kinds(session);
    char *json = NULL;
    assert_ok(whorl_inspect(session, dataset, NULL, &json));
    json_auto_t *inspected = parse(json);
    assert_int_equal(json_integer_value(json_object_get(inspected, "samples")), 8 * 19);
    assert_ok(whorl_groups(session, dataset, NULL, &json));
    json_auto_t *grouped = parse(json);
    json_auto_t *quiet = json_pack("[ssss]", "a", "b", "c", "d");
    const json_t *groups = json_object_get(grouped, "groups");
    assert_int_equal(json_array_size(groups), 2);
    assert_true(json_equal(json_object_get(json_array_get(groups, 0), "entities"), quiet));
    assert_int_equal(whorl_factors(session, dataset, NULL, &json), WHORL_FAILED);
    assert_non_null(strstr(whorl_error(session), "no pattern"));
    assert_int_equal(whorl_correlate(session, dataset, NULL, &json), WHORL_FAILED);
    assert_non_null(strstr(whorl_error(session), "nothing to correlate"));
    assert_int_equal(whorl_dominant(session, dataset, NULL, &json), WHORL_FAILED);
    assert_non_null(strstr(whorl_error(session), "memory usage"));
    assert_int_equal(whorl_plan(session, dataset, NULL, &json), WHORL_FAILED);
    assert_non_null(strstr(whorl_error(session), "CPU usage"));
    assert_int_equal(whorl_replay(session, dataset, NULL, &json), WHORL_FAILED);
    assert_non_null(strstr(whorl_error(session), "capacities"));
    assert_ok(whorl_outliers(session, dataset, NULL, &json));
    assert_non_null(strstr(json, "\"outliers\":["));
    whorl_json_free(json);
    assert_int_equal(whorl_explain(session, dataset, (const char *[]){"--kpi", "cpo", NULL}, &json),
                     WHORL_FAILED);
    assert_non_null(strstr(whorl_error(session), "The nearest is"));
    assert_ok(whorl_phases(session, dataset, NULL, &json));
    assert_non_null(strstr(json, "\"segments\":[{"));
    whorl_json_free(json);
    assert_int_equal(
        whorl_anomalies(session, dataset, (const char *[]){"--baseline", "..+1s", NULL}, &json),
        WHORL_FAILED);
    assert_non_null(strstr(whorl_error(session), "too short"));
    assert_int_equal(
        whorl_learn(session, NULL, (const char *[]){"--library", "/no/such.whorl", NULL}, &json),
        WHORL_FAILED);
    assert_int_equal(whorl_identify(session, dataset, NULL, &json), WHORL_USAGE);
    assert_int_equal(whorl_rightsize(session, dataset, NULL, &json), WHORL_FAILED);
    assert_non_null(strstr(whorl_error(session), "sizes cannot be judged"));
    assert_int_equal(whorl_rules(session, dataset, NULL, &json), WHORL_FAILED);
    assert_non_null(strstr(whorl_error(session), "what recurs"));
    whorl_dataset_free(dataset);
    whorl_session_free(session);
}

TEST(mistakes_get_a_status_and_a_message) {
    whorl_session *session = whorl_session_new(NULL);
    whorl_dataset *dataset = two_kinds(session), *missing = NULL;
    char *json = NULL;
    assert_int_equal(whorl_groups(session, dataset, (const char *[]){"-k", "x", NULL}, &json),
                     WHORL_USAGE);
    assert_null(json);
    assert_non_null(strstr(whorl_error(session), "whole number"));
    assert_int_equal(
        whorl_dataset_open(session, (const char *[]){"/no/such.csv", NULL}, NULL, &missing),
        WHORL_FAILED);
    assert_null(missing);
    assert_non_null(strstr(whorl_error(session), "/no/such.csv"));
    whorl_series backwards = {sizeof backwards, "a", "cpu", NULL, NULL, 2, (int64_t[]){2, 1},
                              (double[]){1, 1}};
    assert_int_equal(whorl_dataset_from_series(session, &backwards, 1, NULL, &missing),
                     WHORL_USAGE);
    whorl_dataset_free(dataset);
    whorl_session_free(session);
}

static void cancel_at_once(void *session, const char *stage, size_t done, size_t total) {
    (void)done, (void)total;
    if (*(whorl_session **)session && strcmp(stage, "Profiling") == 0)
        whorl_cancel(*(whorl_session **)session);
}

TEST(a_cancelled_session_can_be_used_again) {
    whorl_session *target = NULL;
    whorl_session_options options = {sizeof options, .threads = 1, .progress = cancel_at_once,
                                     .user = &target};
    whorl_session *session = target = whorl_session_new(&options);
    whorl_dataset *dataset = two_kinds(session);
    char *json = NULL;
    assert_int_equal(whorl_groups(session, dataset, NULL, &json), WHORL_CANCELLED);
    target = NULL;
    assert_ok(whorl_groups(session, dataset, NULL, &json));
    whorl_json_free(json);
    whorl_dataset_free(dataset);
    whorl_session_free(session);
}
