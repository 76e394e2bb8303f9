#include "probe/family.h"
#include "probe/governor.h"
#include "probe/priority.h"
#include "unit.h"

#include <fcntl.h>
#include <math.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

TEST(a_name_may_hold_anything) {
    wh_proc_stat stat;
    assert_true(wh_proc_stat_parse(
        "7 (a) R 1\n(b) S 1 7 7 0 -1 4194560 120 0 3 0 5 6 0 0 20 0 1 0 9 1000 0", &stat));
    assert_string_equal(stat.name, "a) R 1\n(b");
    assert_int_equal(stat.state, 'S');
    assert_int_equal(stat.parent, 1);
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
        for (int switches = 10; switches <= budgets[b].server * 1e6; switches *= 10) {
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

static bool is_real_time(void) {
    return (sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_FIFO;
}

TEST(long_work_ends_real_time_priority_each_time) {
    for (int round = 0; round < 2; round++) {
        wh_priority_set(true);
        if (!is_real_time())
            skip();
        /* Without the limit set anew, the second round would last a second. */
        for (clock_t end = clock() + CLOCKS_PER_SEC / 2; is_real_time() && clock() < end;)
            continue;
        assert_false(is_real_time());
        usleep(1000);
    }
}

/* The first is the client's end. */
static void connect_pair(int listener, int ends[2]) {
    struct sockaddr_in address;
    assert_int_equal(getsockname(listener, &address, &(socklen_t){sizeof address}), 0);
    ends[0] = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(ends[0], &address, sizeof address), 0);
    ends[1] = accept(listener, NULL, NULL);
}

static void await_input(int end) {
    assert_int_equal(poll(&(struct pollfd){end, POLLIN}, 1, -1), 1);
}

TEST(only_what_waits_on_a_served_port_is_an_unread_request) {
    enum { PAIRS = 40 }; /* They fill several pages of the table. */
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    int folder = open("/proc/self", O_RDONLY), listener = socket(AF_INET, SOCK_STREAM, 0),
        ends[PAIRS][2];
    assert_true(bind(listener, &address, sizeof address) == 0 && listen(listener, 1) == 0);
    for (size_t i = 0; i < PAIRS; i++)
        connect_pair(listener, ends[i]);
    /* A reply that a client has not read, and a client's goodbye. */
    assert_true(write(ends[0][1], "reply", 5) == 5 && shutdown(ends[1][0], SHUT_WR) == 0);
    await_input(ends[0][0]);
    await_input(ends[1][1]);
    assert_true(wh_proc_unread(folder) == 0);
    assert_int_equal(write(ends[2][0], "request", 7), 7);
    await_input(ends[2][1]);
    /* Linux may skip a line while other processes change the table. */
    double unread = 0;
    for (size_t tries = 0; tries < 20 && unread == 0; tries++)
        unread = wh_proc_unread(folder);
    assert_true(unread == 7);
    for (size_t i = 0; i < PAIRS; i++)
        assert_true(close(ends[i][0]) == 0 && close(ends[i][1]) == 0);
    close(listener);
    close(folder);
}

TEST(cpus_are_sampled_only_for_a_main_tenant_that_switches_often) {
    const wh_budget budget = {0.05, 0.03};
    assert_true(wh_governor_prefers_cpus(budget, (wh_workload_cost){1.3, 60000}, 2));
    assert_false(wh_governor_prefers_cpus(budget, (wh_workload_cost){1.3, 60000}, 64));
    assert_false(wh_governor_prefers_cpus(budget, (wh_workload_cost){2, 500}, 2));
    /* Near the line, it keeps to what it has. */
    assert_false(wh_governor_prefers_cpus(budget, (wh_workload_cost){0.25, 20000}, 2));
    assert_true(
        wh_governor_prefers_cpus(budget, (wh_workload_cost){0.25, 20000, .by_cpu = true}, 2));
}

TEST(aides_are_background_threads_unless_requests_are_handed_to_them) {
    wh_labour purging = {0}, pool = {0}, batch = {0};
    wh_labour_add(&purging, &(wh_labour){{0, 0.5, 0.1}, {0, 20000, 1000}});
    wh_labour_add(&pool, &(wh_labour){{0, 0.5, 0.1}, {0, 20000, 20000}});
    wh_labour_add(&batch, &(wh_labour){{0, 0.01, 0.5}, {0, 100, 5}});
    assert_true(purging.aides_in_background);
    assert_false(pool.aides_in_background || batch.aides_in_background);
    /* What goes on after the load has ended does not undo that at once. */
    wh_labour_add(&purging, &(wh_labour){{0, 0, 0.1}, {0, 0, 1000}});
    assert_true(purging.aides_in_background);
}
