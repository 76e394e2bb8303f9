/* Standard output and error: answers, messages and the progress bar. */
#pragma once

#include "base/buffer.h"
#include "base/run.h"

/* Columns to lay text out in. */
size_t wh_terminal_width(void);
wh_status wh_terminal_write(wh_run *run, const wh_buffer *text);
/* The same, with any code that would steer a terminal replaced. */
wh_status wh_terminal_write_text(wh_run *run, const wh_buffer *text);
/* Gives the run a progress bar, if standard error is a terminal. */
void wh_terminal_show_progress(wh_run *run);
/* Writes the run's warnings that are not yet shown. */
void wh_terminal_warn(wh_run *run);
void wh_terminal_silence_warnings(void);
void wh_terminal_error(const char *message);
