/* The output of `phases`: its JSON document, tables and CSV. */
#pragma once

#include "behaviour/phase_histories.h"
#include "document/json.h"
#include "document/page.h"

/* `drawn` adds the flame graphs of watched processes, for a page. */
json_t *wh_phases_document(const wh_dataset *dataset, const wh_phase_histories *histories,
                           bool drawn);
void wh_phases_show(wh_page *page, const json_t *document);
/* For a report: the phases of watched processes, if it has any. */
void wh_phases_show_brief(wh_page *page, const json_t *document);
void wh_phases_csv(wh_page *page, const json_t *document);
