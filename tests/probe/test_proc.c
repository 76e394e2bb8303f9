#include "probe/family.h"
#include "probe/governor.h"
#include "unit.h"

#include <math.h>

TEST(a_name_may_hold_anything) {
    wh_proc_stat stat;
    assert_true(wh_proc_stat_parse(
        "7 (a) R 1\n(b) S 1 7 7 0 -1 4194560 120 0 3 0 5 6 0 0 20 0 1 0 9 1000 0", &stat));
    assert_string_equal(stat.name, "a) R 1\n(b");
    assert_int_equal(stat.state, 'S');
    assert_true(stat.minor_faults == 120 && stat.major_faults == 3);
    assert_false(wh_proc_stat_parse("7 (cut", &stat));
    assert_true(wh_proc_field("cancelled_write_bytes: 1\nwrite_bytes: 8192\n", "write_bytes") ==
                8192);
    assert_true(isnan(wh_proc_field("", "write_bytes")));
}

TEST(threads_are_known_by_their_names) {
    assert_int_equal(wh_thread_role_of("C2 CompilerThre"), WH_COMPILING);
    assert_int_equal(wh_thread_role_of("G1 Conc#0"), WH_COLLECTING);
    assert_int_equal(wh_thread_role_of("bio_aof_fsync"), WH_FLUSHING);
    assert_int_equal(wh_thread_role_of("H2 PG Server (p"), WH_SERVING);
}

TEST(the_governor_settles_within_both_budgets) {
    static const wh_budget budgets[] = {{0.05, 0.03}, {0.01, 0.03}, {0.5, 0.012}};
    for (size_t b = 0; b < WH_COUNT(budgets); b++)
        for (int switches = 10; switches <= budgets[b].server * 2e6; switches *= 10) {
            wh_workload_cost seen = {1, switches};
            double duty = 0.1;
            for (int step = 0; step < 30; step++) {
                seen.own_cpu = 0.006 + duty * 0.3; /* 30 microseconds for a sample. */
                duty = wh_governor_duty(budgets[b], seen, duty);
            }
            assert_true(duty > 0 && seen.own_cpu <= budgets[b].own);
            assert_true(wh_governor_overhead(seen, duty) <= budgets[b].server);
        }
}
