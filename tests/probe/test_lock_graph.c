#include "probe/lock_graph.h"
#include "unit.h"

/* Thread N is known to locks by the ten numbers from 10 N on. */
static void add_wait(wh_lock_waits *waits, uint64_t thread, uint64_t holder) {
    wh_lock_wait wait = {thread, .owner = 10 * holder + thread % 10};
    wh_lock_wait_mark(&wait, 10 * thread, 10);
    assert_int_equal(WH_PUSH(waits, wait), WH_OK);
}

TEST(only_the_threads_in_a_cycle_are_deadlocked) {
    /* 9 waits behind a cycle, 8 for itself, and 7 and 6 for a thread that is running. */
    static const uint64_t pairs[][2] = {{9, 5}, {5, 3},  {3, 4}, {4, 5}, {8, 8},
                                        {7, 6}, {6, 20}, {2, 1}, {1, 2}};
    WH_AUTO(wh_list_free) wh_lock_waits waits = {0};
    WH_AUTO(wh_list_free) wh_lock_cycles cycles = {0};
    for (size_t i = 0; i < WH_COUNT(pairs); i++)
        add_wait(&waits, pairs[i][0], pairs[i][1]);
    assert_int_equal(wh_lock_cycles_find(&waits, &cycles), WH_OK);
    const wh_lock_cycle expected[] = {{{3, 4, 5}, 3}, {{1, 2}, 2}};
    assert_int_equal(cycles.count, WH_COUNT(expected));
    assert_memory_equal(cycles.items, expected, sizeof expected);
}

TEST(a_cycle_that_is_too_long_to_keep_is_left_out) {
    for (size_t length = WH_LONGEST_CYCLE; length <= WH_LONGEST_CYCLE + 1; length++) {
        WH_AUTO(wh_list_free) wh_lock_waits waits = {0};
        WH_AUTO(wh_list_free) wh_lock_cycles cycles = {0};
        for (size_t thread = 1; thread <= length; thread++)
            add_wait(&waits, thread, thread % length + 1);
        assert_int_equal(wh_lock_cycles_find(&waits, &cycles), WH_OK);
        assert_int_equal(cycles.count, length == WH_LONGEST_CYCLE);
    }
}
