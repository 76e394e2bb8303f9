/* The wall clock. Only what collects may use it: an analysis goes by the data's own times. */
#pragma once

#include "base/calendar.h"
#include "base/run.h"

wh_time wh_now(void);
/* It ends early if the run is cancelled. */
wh_status wh_sleep_until(const wh_run *run, wh_time time);
