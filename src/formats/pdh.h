/* The logs of Windows's Performance Data Helper, whose form esxtop shares: a column for each
 * \\machine\object(instance)\counter. */
#pragma once

#include "formats/feed.h"

typedef struct {
    wh_slice machine, object, instance, counter; /* A title of another form has no counter. */
    wh_series_key key;
} wh_pdh_column;

/* Changes the keys, which start as those of the machine itself. */
typedef wh_status (*wh_pdh_assigner)(wh_feed *feed, wh_pdh_column *columns, size_t count);

wh_status wh_pdh_find_header(wh_feed *feed);
wh_status wh_pdh_read(wh_feed *feed, wh_pdh_assigner assign);
