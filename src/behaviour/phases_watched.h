/* The phases that `watch` named, as a history like those that are found in counters. */
#pragma once

#include "behaviour/phases.h"
#include "stacks/watch_log.h"

/* Replaces the history, whose pool must hold the log. It does nothing if the log has no segment in
 * the recording's time. */
wh_status wh_phase_history_of_log(const wh_recording *recording, const wh_watch_log *log,
                                  wh_phase_history *history);
