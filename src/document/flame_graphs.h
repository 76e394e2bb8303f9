/* A watched process's call trees, cut down to what a page can draw. */
#pragma once

#include "behaviour/phases.h"
#include "document/json.h"

/* Of the history's phases and the background ones. The page's room is shared among `processes`. */
json_t *wh_flame_graphs_item(const wh_phase_history *history, size_t processes);
