/* What to ask of the usual exporters, and how to bring it to whorl's roles. */
#pragma once

#include "formats/prometheus.h"
#include "model/selection.h"

/* A selector for the series of those metrics that are wanted. False if none is. */
bool wh_exporters_put_selector(wh_buffer *out, wh_strings metrics);
/* For wh_prometheus_reader. `user` is the reader. */
bool wh_exporters_adjust(wh_prometheus_labels *labels, void *user);
/* Turns free memory into memory in use, and CPUs that idle into a count of cores. */
wh_status wh_exporters_derive(wh_gathering *gathered);
