/* Samples from a wrong clock, which lie far outside the bulk of the data. */
#pragma once

#include "model/dataset.h"

/* Sets `bulk` to the dataset's span without them. */
wh_status wh_strays_find(wh_run *run, const wh_dataset *dataset, wh_span *bulk);
/* Names those that lie within `asked`, if any. `fate` ends the notice. */
wh_status wh_strays_warn(wh_run *run, const wh_dataset *dataset, wh_span bulk, wh_span asked,
                         const char *fate);
