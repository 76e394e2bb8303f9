#include "probe/lock_graph.h"

#include "base/pool.h"

#include <stdlib.h>

typedef struct {
    wh_owner_mark mark;
    size_t wait;
} placed_mark;

static bool covers(wh_owner_mark mark, uint64_t owner) {
    return owner >= mark.low && owner - mark.low < mark.size;
}

bool wh_lock_is_held_by(const wh_lock_wait *waiter, const wh_lock_wait *holder) {
    for (size_t i = 0; i < holder->mark_count; i++)
        if (covers(holder->marks[i], waiter->owner))
            return true;
    return false;
}

static int compare_marks(const void *left, const void *right) {
    return WH_COMPARE(((const placed_mark *)left)->mark.low,
                      ((const placed_mark *)right)->mark.low);
}

static int compare_to_mark(const void *owner, const void *placed) {
    wh_owner_mark mark = ((const placed_mark *)placed)->mark;
    uint64_t number = *(const uint64_t *)owner;
    return covers(mark, number) ? 0 : WH_COMPARE(number, mark.low);
}

/* Sets each wait's holder, or SIZE_MAX if that thread is not waiting itself. */
static wh_status find_holders(const wh_lock_waits *waits, size_t *holders) {
    WH_LOCAL_LIST(placed_mark, marks);
    for (size_t i = 0; i < waits->count; i++)
        for (size_t m = 0; m < waits->items[i].mark_count; m++)
            WH_TRY(WH_PUSH(&marks, (placed_mark){waits->items[i].marks[m], i}));
    WH_SORT(marks.items, marks.count, compare_marks);
    for (size_t i = 0; i < waits->count; i++) {
        const placed_mark *found = marks.count
                                       ? bsearch(&waits->items[i].owner, marks.items, marks.count,
                                                 sizeof *found, compare_to_mark)
                                       : NULL;
        holders[i] = found ? found->wait : SIZE_MAX;
    }
    return WH_OK;
}

static wh_status add_cycle(const wh_lock_waits *waits, const size_t *holders, size_t member,
                           wh_lock_cycles *cycles) {
    wh_lock_cycle cycle = {.count = 1};
    size_t lowest = member;
    for (size_t at = holders[member]; at != member; at = holders[at], cycle.count++)
        lowest = waits->items[at].thread < waits->items[lowest].thread ? at : lowest;
    if (cycle.count < 2 || cycle.count > WH_LONGEST_CYCLE)
        return WH_OK;
    for (size_t i = 0, at = lowest; i < cycle.count; i++, at = holders[at])
        cycle.threads[i] = waits->items[at].thread;
    return WH_PUSH(cycles, cycle);
}

wh_status wh_lock_cycles_find(const wh_lock_waits *waits, wh_lock_cycles *cycles) {
    WH_SCRATCH(pool);
    if (waits->count < 2)
        return WH_OK;
    size_t *holders = WH_NEW(&pool, size_t, waits->count),
           *walks = WH_NEW(&pool, size_t, waits->count);
    if (!holders || !walks)
        return WH_NO_MEMORY;
    WH_TRY(find_holders(waits, holders));
    for (size_t walk = 1; walk <= waits->count; walk++) {
        size_t at = walk - 1;
        for (; at != SIZE_MAX && !walks[at]; at = holders[at])
            walks[at] = walk;
        if (at != SIZE_MAX && walks[at] == walk)
            WH_TRY(add_cycle(waits, holders, at, cycles));
    }
    return WH_OK;
}
