/* Sorts the tags of a series, as InfluxDB and Grafana give them, into entity, labels and instance.
 */
#pragma once

#include "formats/feed.h"

typedef struct {
    const char *key, *value;
} wh_tag;

typedef WH_LIST(wh_tag) wh_tags;

/* Sets the key's entity, name, kind and instance, and labels the entity from `time` on. */
wh_status wh_tags_apply(wh_feed *feed, const wh_tags *tags, wh_time time, wh_series_key *key);
/* In place of wh_feed_finish. A tag that never varies within an entity becomes its label. */
wh_status wh_tags_finish(wh_feed *feed, const char *summary);
