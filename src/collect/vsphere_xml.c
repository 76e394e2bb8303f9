#include "collect/vsphere_xml.h"

#include "base/timestamp.h"

#include <libxml/parser.h>

xmlDoc *wh_xml_parse(const wh_buffer *text) {
    xmlDoc *document = xmlReadMemory(wh_buffer_text(text), (int)text->length, NULL, NULL,
                                     XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                                         XML_PARSE_NOCDATA | XML_PARSE_COMPACT);
    if (document && document->intSubset)
        wh_xml_free(&document);
    return document;
}

void wh_xml_free(xmlDoc **document) {
    xmlFreeDoc(*document);
    *document = NULL;
}

static const xmlNode *first_named(const xmlNode *node, wh_slice name) {
    bool any = wh_slice_equal(name, wh_slice_of("*"));
    for (; node; node = node->next)
        if (node->type == XML_ELEMENT_NODE &&
            (any || wh_slice_equal(name, wh_slice_of((const char *)node->name))))
            return node;
    return NULL;
}

const xmlNode *wh_xml_find(const xmlNode *node, const char *path) {
    for (wh_slice rest = wh_slice_of(path), name;
         node && *path && wh_slice_split(&rest, '/', &name);)
        node = first_named(node->children, name);
    return node;
}

const xmlNode *wh_xml_next(const xmlNode *node) {
    return node ? first_named(node->next, wh_slice_of((const char *)node->name)) : NULL;
}

static const char *content_of(const xmlNode *child) {
    return child && child->type == XML_TEXT_NODE && child->content ? (const char *)child->content
                                                                   : "";
}

const char *wh_xml_text(const xmlNode *node, const char *path) {
    node = wh_xml_find(node, path);
    return content_of(node ? node->children : NULL);
}

bool wh_xml_is(const xmlNode *node, const char *path, const char *choices) {
    return wh_slice_is(wh_slice_of(wh_xml_text(node, path)), choices);
}

double wh_xml_number(const xmlNode *node, const char *path) {
    double value = 0;
    return wh_number_parse(wh_slice_of(wh_xml_text(node, path)), &value) ? value : NAN;
}

int64_t wh_xml_seconds(const xmlNode *node, const char *path) {
    double seconds = wh_xml_number(node, path);
    return seconds >= 1 && seconds <= INT32_MAX ? (int64_t)seconds * WH_SECOND : 0;
}

bool wh_xml_time(const xmlNode *node, const char *path, wh_time *time) {
    wh_stamp stamp;
    if (!wh_stamp_parse(wh_slice_of(wh_xml_text(node, path)), &stamp) ||
        stamp.flags & WH_STAMP_SMALL)
        return false;
    *time = stamp.time - stamp.offset;
    return true;
}

const char *wh_xml_type(const xmlNode *node) {
    for (const xmlAttr *at = node ? node->properties : NULL; at; at = at->next)
        if (at->ns && strcmp((const char *)at->name, "type") == 0)
            return content_of(at->children);
    return "";
}

static void put_escaped(wh_buffer *out, const char *text) {
    for (; *text; text++)
        if (strchr("<>&\r", *text))
            wh_buffer_format(out, "&#%d;", *text);
        else
            wh_buffer_add(out, text, 1);
}

void wh_xml_put(wh_buffer *out, const char *name, const char *text) {
    wh_buffer_format(out, "<%s>", name);
    put_escaped(out, text);
    wh_buffer_format(out, "</%s>", name);
}

void wh_xml_put_reference(wh_buffer *out, const char *name, const char *type, const char *id) {
    wh_buffer_format(out, "<%s type=\"%s\">", name, type);
    put_escaped(out, id);
    wh_buffer_format(out, "</%s>", name);
}
