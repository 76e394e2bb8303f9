#include "base/random.h"
#include "unit.h"
#include "watch/call_tree.h"

#include <stdio.h>

TEST(a_full_call_tree_loses_no_sample_and_keeps_its_common_calls) {
    enum { FUNCTIONS = 200, STACKS = 30000, DEPTH = 6 };
    static wh_frame_names names;
    wh_functions functions = {0};
    wh_call_tree tree = {0};
    wh_random random = wh_random_stream(0, "stacks", 0);
    for (int f = 0; f < FUNCTIONS; f++) {
        char name[16];
        snprintf(name, sizeof name, "f%d", f);
        assert_true(wh_functions_add(&functions, name, name, &(uint16_t){0}));
    }
    /* Every other stack is the first function calling itself. */
    for (int i = 0; i < STACKS; i++) {
        wh_stack stack = {0};
        for (int frame = 0; frame < DEPTH; frame++)
            wh_stack_push(&stack,
                          i % 2 ? 1 + (uint16_t)wh_random_below(&random, FUNCTIONS - 1) : 0);
        assert_int_equal(wh_call_tree_add(&tree, &names, &functions, &stack), WH_OK);
        assert_true(tree.count <= WH_MOST_CALL_NODES);
    }
    uint64_t total = 0;
    for (size_t i = 1; i < tree.count; i++) {
        assert_true(tree.items[i].parent < i);
        total += tree.items[i].samples;
    }
    assert_int_equal(total, STACKS);
    uint16_t node = 0;
    for (int frame = 0; frame < DEPTH; frame++)
        assert_int_equal(wh_call_tree_descend(&tree, names.of_function[0] - 1, &node), WH_OK);
    assert_int_equal(tree.items[node].samples, STACKS / 2);
    wh_list_free(&tree);
    wh_names_free(&names.names);
    wh_functions_free(&functions);
}
