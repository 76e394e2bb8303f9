/* What an InfluxDB field measures. The data does not say, but Telegraf's plugins fix it. */
#pragma once

#include "formats/feed.h"

/* Sets the key's metric, unit and type. */
void wh_telegraf_describe(wh_feed *feed, const char *measurement, const char *field,
                          wh_series_key *key);
/* 1 or 0 for a truth value; otherwise NaN. */
double wh_influx_truth(wh_slice text);
