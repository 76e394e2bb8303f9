/* Reading and writing vSphere's XML. Every reader takes NULL, and gives NULL, "" or NaN for it. */
#pragma once

#include "base/calendar.h"

#include <libxml/tree.h>

/* NULL unless it is whole. One with a DTD is refused, so no entity is ever expanded or fetched. */
xmlDoc *wh_xml_parse(const wh_buffer *text);
void wh_xml_free(xmlDoc **document);
#define WH_LOCAL_XML(name) WH_AUTO(wh_xml_free) xmlDoc *name = NULL

/* The first element down a path such as "nameInfo/key". "*" is any, and "" the node itself. */
const xmlNode *wh_xml_find(const xmlNode *node, const char *path);
/* The next sibling of the same name. */
const xmlNode *wh_xml_next(const xmlNode *node);
#define WH_XML_EACH(item, parent, path)                                                            \
    for (const xmlNode *item = wh_xml_find(parent, path); item; item = wh_xml_next(item))

const char *wh_xml_text(const xmlNode *node, const char *path);
bool wh_xml_is(const xmlNode *node, const char *path, const char *choices);
double wh_xml_number(const xmlNode *node, const char *path);
/* A count of seconds, as a duration; 0 unless it is positive and sane. */
int64_t wh_xml_seconds(const xmlNode *node, const char *path);
bool wh_xml_time(const xmlNode *node, const char *path, wh_time *time);
/* Its xsi:type. A reference has a plain `type` as well, which is not this. */
const char *wh_xml_type(const xmlNode *node);

/* These escape the text. */
void wh_xml_put(wh_buffer *out, const char *name, const char *text);
void wh_xml_put_reference(wh_buffer *out, const char *name, const char *type, const char *id);
