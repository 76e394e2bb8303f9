#include "document/overview.h"

#include "base/timestamp.h"
#include "document/sections.h"

enum { INCIDENTS_NAMED = 3, NAMES_SHOWN = 3 };
/* Hardware takes about this long to order and install. */
#define LEAD_TIME (6 * WH_MONTH)

typedef struct {
    const json_t *attention, *plan, *sizes, *replay;
    const char *no_plan; /* Why, if the hosts are too few or the rules cannot hold. */
    const char *host, *noun;
    size_t open_incidents, needed, loaded, before; /* `loaded` leaves out the spares. */
    bool knows_hosts;                              /* Those in use now. */
    size_t grow, shrink, idle, off;
} facts;

static bool is_ongoing(const json_t *incident) {
    return json_is_true(json_object_get(incident, "ongoing"));
}

static bool frees(const json_t *row) {
    return wh_json_real(json_object_get(row, "cpu"), "freed") > 0 ||
           wh_json_real(json_object_get(row, "memory"), "freed") > 0;
}

static bool has_verdict(const json_t *row, const char *verdicts) {
    return wh_slice_is(wh_slice_of(wh_json_text(row, "verdict")), verdicts);
}

static bool grows(const json_t *row) {
    return has_verdict(row, "starved|undersized");
}

static const json_t *sized_rows(const json_t *sizes) {
    const json_t *containers = json_object_get(sizes, "containers");
    return containers ? containers : json_object_get(sizes, "entities");
}

static bool knows_hosts(const json_t *plan) {
    return strcmp(wh_json_text(json_object_get(plan, "before"), "basis"), "current") == 0;
}

/* Whoever watches a process is not shopping for hosts. */
static bool has_needless_plan(const json_t *report) {
    const json_t *kinds = json_object_get(report, "kinds");
    return json_object_size(kinds) == 1 && json_object_get(kinds, "process") &&
           !knows_hosts(json_object_get(report, "plan"));
}

static facts gather(const json_t *report) {
    facts out = {json_object_get(report, "attention"), json_object_get(report, "plan"),
                 json_object_get(report, "rightsize"), json_object_get(report, "replay")};
    const json_t *before = json_object_get(out.plan, "before");
    const char *noun = wh_json_text(json_object_get(report, "inspect"), "noun");
    WH_JSON_EACH(part, json_object_get(report, "omitted")) {
        if (strcmp(wh_json_text(part, "section"), "plan") == 0 &&
            json_is_true(json_object_get(part, "failed")))
            out.no_plan = wh_json_text(part, "reason");
    }
    out.host = out.plan ? wh_json_text(out.plan, "host_kind") : "host";
    out.noun = json_object_get(out.sizes, "containers") ? "container" : *noun ? noun : "machine";
    out.needed = wh_json_size(out.plan, "hosts");
    out.before = wh_json_size(before, "hosts");
    out.knows_hosts = knows_hosts(out.plan);
    out.plan = has_needless_plan(report) ? NULL : out.plan;
    WH_JSON_EACH(host, json_object_get(out.plan, "hosts")) {
        out.loaded += !json_is_true(json_object_get(host, "spare"));
    }
    for (int older = 0; older < 2; older++)
        WH_JSON_EACH(incident, json_object_get(out.attention, older ? "older" : "incidents")) {
            out.open_incidents += is_ongoing(incident);
        }
    WH_JSON_EACH(row, sized_rows(out.sizes)) {
        out.grow += grows(row);
        out.shrink += !grows(row) && frees(row);
        out.idle += has_verdict(row, "idle");
        out.off += has_verdict(row, "off");
    }
    return out;
}

static bool is_short_of_nodes(const facts *known) {
    return *wh_document_sentence(known->plan, "shortage");
}

/* Takes over the title. */
static void add_figure(json_t **items, const char *topic, double value, const char *text,
                       json_t *title, bool alarming) {
    wh_json_push(items, json_pack("{s:s, s:o, s:s, s:o, s:b}", "topic", topic, "value",
                                  wh_json_number(value), "text", text, "title", title, "alarming",
                                  alarming));
}

static void add_count(json_t **items, const char *topic, size_t count, json_t *title,
                      bool alarming) {
    add_figure(items, topic, (double)count, wh_number_count(count).text, title, alarming);
}

static bool judges_incidents(const facts *known) {
    return known->open_incidents || wh_json_size(known->attention, "judged");
}

static void add_money(json_t **items, const facts *known) {
    const json_t *saving = json_object_get(known->plan, "saving");
    double yearly = wh_json_real(saving, "per_year"), to_buy = wh_json_real(known->plan, "price");
    double kwh = wh_json_real(json_object_get(known->plan, "before"), "kwh_per_year") -
                 wh_json_real(known->plan, "kwh_per_year");
    if (to_buy > 0)
        add_count(items, "price", (size_t)to_buy, json_sprintf("to spend on %ss", known->host),
                  false);
    /* Without today's hosts there is nothing real to save against. */
    if (!known->knows_hosts || known->before <= known->needed ||
        isnan(wh_json_real(known->plan, "risk")))
        return;
    if (yearly > 0)
        add_count(items, "saving", (size_t)yearly, json_string("a year to save"), false);
    else if (kwh > 0)
        add_figure(items, "energy", kwh, wh_number_rounded(kwh / 1000, 2).text,
                   json_string("MWh a year to save"), false);
}

static void add_plan_figures(json_t **items, const facts *known) {
    double risk = wh_json_real(known->plan, "risk");
    if (known->no_plan || is_short_of_nodes(known)) {
        add_figure(items, "hosts", NAN, "No", json_sprintf("plan fits these %ss", known->host),
                   true);
        return;
    }
    if (!known->plan)
        return;
    add_count(items, "hosts", known->needed,
              known->knows_hosts
                  ? json_sprintf("%s%s needed%s, %zu in use now", known->host,
                                 wh_plural(known->needed),
                                 known->needed > known->loaded ? " with spares" : "", known->before)
                  : json_sprintf("%s%s needed%s", known->host, wh_plural(known->needed),
                                 json_is_true(json_object_get(known->plan, "shape_assumed"))
                                     ? ", of an assumed size"
                                     : ""),
              known->knows_hosts && known->loaded > known->before);
    add_figure(items, "risk", risk, isnan(risk) ? "unknown" : wh_number_percent(risk).text,
               json_string(isnan(risk) ? "risk of overload" : "of the time overloaded"), false);
    add_money(items, known);
}

json_t *wh_figure_items(const json_t *report) {
    facts known = gather(report);
    json_t *items = json_array();
    if (judges_incidents(&known))
        add_count(&items, "incidents", known.open_incidents,
                  json_sprintf("open incident%s", wh_plural(known.open_incidents)),
                  known.open_incidents);
    add_plan_figures(&items, &known);
    size_t resized = known.grow + known.shrink, unused = known.idle + known.off;
    if (resized)
        add_count(&items, "resize", resized,
                  json_sprintf("%s%s to resize", known.noun, wh_plural(resized)), false);
    if (unused)
        add_count(&items, "retire", unused,
                  json_string(!known.off   ? "idle"
                              : known.idle ? "idle or off"
                                           : "off"),
                  false);
    return items;
}

/* Takes over the texts. An incident is named by its `entity` and `start`. */
static void add_action(json_t **items, const char *topic, const char *urgency, json_t *action,
                       json_t *reason, const json_t *incident) {
    wh_json_push(items, json_pack("{s:s, s:s, s:o, s:o, s:O?, s:O?}", "topic", topic, "urgency",
                                  urgency, "action", action, "reason", reason, "entity",
                                  json_object_get(incident, "entity"), "start",
                                  json_object_get(incident, "start")));
}

/* The sentences with these keys, "a|b". */
static json_t *say(const json_t *section, const char *keys) {
    WH_LOCAL_BUFFER(text);
    const char *key = NULL;
    const json_t *sentence = NULL;
    json_object_foreach(json_object_get(section, "sentences"), key, sentence) {
        if (wh_slice_is(wh_slice_of(key), keys))
            wh_buffer_format(&text, "%s%s", text.length ? " " : "", json_string_value(sentence));
    }
    return wh_json_buffer(&text);
}

static void add_incidents(json_t **items, const facts *known) {
    json_auto_t *others = json_array();
    size_t named = 0;
    for (int older = 0; older < 2; older++)
        WH_JSON_EACH(incident, json_object_get(known->attention, older ? "older" : "incidents")) {
            if (!is_ongoing(incident))
                continue;
            size_t more = wh_json_size(incident, "entities") - 1;
            if (named++ >= INCIDENTS_NAMED - (known->open_incidents > INCIDENTS_NAMED))
                wh_json_push(&others, json_sprintf("%s (%s)", wh_json_text(incident, "entity"),
                                                   wh_json_text(incident, "symptom")));
            else
                add_action(items, "incident", "now",
                           more ? json_sprintf("Look at %s and %zu more: %s",
                                               wh_json_text(incident, "entity"), more,
                                               wh_json_text(incident, "symptom"))
                                : json_sprintf("Look at %s: %s", wh_json_text(incident, "entity"),
                                               wh_json_text(incident, "symptom")),
                           json_string(wh_json_text(incident, "reason")), incident);
        }
    WH_LOCAL_BUFFER(text);
    wh_put_names(&text, others, NAMES_SHOWN);
    wh_buffer_put(&text, ".");
    if (!others || json_array_size(others))
        add_action(items, "incidents", "now",
                   json_sprintf("Look at %zu more open incidents", json_array_size(others)),
                   others ? wh_json_buffer(&text) : NULL, NULL);
}

static json_t *say_who_grows(const facts *known) {
    WH_LOCAL_BUFFER(text);
    WH_JSON_EACH(row, sized_rows(known->sizes)) {
        if (grows(row) && !text.length)
            wh_buffer_format(&text, "%s%s: %s.", known->grow > 1 ? "The first is " : "",
                             wh_json_text(row, json_object_get(row, "title") ? "title" : "entity"),
                             wh_json_text(row, "reason"));
    }
    return wh_json_buffer(&text);
}

/* A date matters only for hosts that someone has or means to buy. */
static void add_run_out(json_t **items, const facts *known) {
    const json_t *growth = json_object_get(known->plan, "growth");
    wh_stamp earliest, end;
    if (*wh_json_text(growth, "runs_out") &&
        !json_is_true(json_object_get(known->plan, "shape_assumed")) &&
        wh_stamp_parse(wh_slice_of(wh_json_text(growth, "earliest")), &earliest) &&
        wh_stamp_parse(wh_slice_of(wh_json_text(json_object_get(known->plan, "span"), "to")),
                       &end) &&
        earliest.time - end.time < LEAD_TIME)
        add_action(items, "growth", "soon",
                   json_sprintf("Make room for growth by %.10s", wh_json_text(growth, "earliest")),
                   say(known->plan, "growth"), NULL);
}

static void add_host_action(json_t **items, const facts *known) {
    size_t drains = wh_json_size(json_object_get(known->plan, "kubernetes"), "drain");
    bool can_free = known->knows_hosts && known->before > known->needed &&
                    !isnan(wh_json_real(known->plan, "risk")) &&
                    (drains || !json_object_get(known->plan, "kubernetes"));
    bool buys = *wh_document_sentence(known->plan, "buy") &&
                wh_json_size(json_array_get(json_object_get(known->plan, "options"), 0), "hosts");
    size_t change = WH_MAX(known->before, known->needed) - WH_MIN(known->before, known->needed);
    bool adds = known->knows_hosts && known->loaded > known->before;
    json_t *action =
        buys       ? json_sprintf("Buy %ss", known->host)
        : can_free ? json_sprintf("Free %zu %s%s", change, known->host, wh_plural(change))
        : adds ? json_sprintf("Put %zu more %s%s to use", change, known->host, wh_plural(change))
        : known->knows_hosts && known->needed > known->before
            ? json_sprintf("Have %zu more %s%s to spare", change, known->host, wh_plural(change))
        : known->knows_hosts
            ? json_sprintf("Keep %zu %s%s", known->before, known->host, wh_plural(known->before))
            : json_sprintf("Plan on %zu %s%s", known->needed, known->host,
                           wh_plural(known->needed));
    add_action(items, "hosts", buys || adds ? "soon" : "later", action,
               say(known->plan,
                   known->knows_hosts ? "fit|what_if|buy|saving|rightsized" : "fit|what_if|buy"),
               NULL);
}

static json_t *say_unused(const facts *known) {
    WH_LOCAL_BUFFER(text);
    if (known->idle)
        wh_buffer_format(&text, "%s did next to no work in the whole span. ",
                         wh_number_count(known->idle).text);
    if (known->off)
        wh_buffer_format(&text, "%s %s off or silent. ", wh_number_count(known->off).text,
                         known->off == 1 ? "is" : "are");
    wh_buffer_put(&text, "A standby looks the same, so ask before you retire any.");
    return wh_json_buffer(&text);
}

json_t *wh_action_items(const json_t *report) {
    facts known = gather(report);
    json_t *items = json_array();
    size_t unused = known.idle + known.off;
    add_incidents(&items, &known);
    if (known.no_plan || is_short_of_nodes(&known))
        add_action(&items, "hosts", "now", json_sprintf("No plan fits these %ss", known.host),
                   known.no_plan ? json_sprintf("The plan failed: %s", known.no_plan)
                                 : say(known.plan, "fit|what_if|shortage"),
                   NULL);
    if (wh_json_size(known.replay, "worst") &&
        wh_json_real(known.replay, "overloaded") > wh_json_real(known.plan, "risk"))
        add_action(
            &items, "overload", "soon",
            json_sprintf(
                "Relieve %s",
                wh_json_text(json_array_get(json_object_get(known.replay, "worst"), 0), "host")),
            say(known.replay, "verdict"), NULL);
    if (known.grow)
        add_action(&items, "grow", "soon",
                   json_sprintf("Grow %s %s%s", wh_number_count(known.grow).text, known.noun,
                                wh_plural(known.grow)),
                   say_who_grows(&known), NULL);
    add_run_out(&items, &known);
    if (known.plan && !is_short_of_nodes(&known))
        add_host_action(&items, &known);
    if (known.shrink)
        add_action(&items, "shrink", "later",
                   json_sprintf("Shrink %s %s%s", wh_number_count(known.shrink).text, known.noun,
                                wh_plural(known.shrink)),
                   say(known.sizes, "verdict|risk|no_requests"), NULL);
    if (unused)
        add_action(&items, "retire", "later",
                   json_sprintf("Ask who needs %s unused %s%s", wh_number_count(unused).text,
                                known.noun, wh_plural(unused)),
                   say_unused(&known), NULL);
    const json_t *ended = json_array_get(json_object_get(known.attention, "incidents"), 0);
    if (ended && !known.open_incidents)
        add_action(&items, "incident", "later",
                   json_sprintf("Review the incident on %s, which has ended",
                                wh_json_text(ended, "entity")),
                   json_string(wh_json_text(ended, "reason")), ended);
    return items;
}

json_t *wh_headline_items(const json_t *report, bool fewest) {
    bool acts = wh_json_size(report, "actions") > 0;
    const json_t *needless = has_needless_plan(report) ? json_object_get(report, "plan") : NULL;
    json_t *items = json_array();
    for (const wh_section *section = wh_sections; section->name; section++) {
        const json_t *part = json_object_get(report, section->name);
        const char *keys = acts && fewest ? section->beside_actions : section->headlines;
        bool unasked = json_object_get(part, "proposals") && !wh_json_size(part, "findings");
        if (!part || part == needless || !keys || (acts && (section->makes_actions || unasked)))
            continue;
        json_t *text = say(part, keys);
        if (text && !json_string_length(text))
            json_decref(text);
        else
            wh_json_push(&items, json_pack("{s:s, s:o}", "section", section->name, "text", text));
    }
    return items;
}

void wh_overview_show(wh_page *page, const json_t *report) {
    WH_LOCAL_BUFFER(line);
    WH_JSON_EACH(figure, json_object_get(report, "figures")) {
        wh_buffer_format(&line, "%s%s %s", figure_index ? "; " : "", wh_json_text(figure, "text"),
                         wh_json_text(figure, "title"));
    }
    if (line.length)
        wh_page_say(page, "%s.", line.data);
    page->text.failed |= line.failed;
    wh_page_gap(page);
    WH_JSON_EACH(action, json_object_get(report, "actions")) {
        WH_LOCAL_BUFFER(lead);
        WH_LOCAL_BUFFER(text);
        wh_buffer_format(&lead, "%zu. ", action_index + 1);
        wh_buffer_format(&text, "%s. %s", wh_json_text(action, "action"),
                         wh_json_text(action, "reason"));
        wh_page_paragraph(page, wh_buffer_text(&lead), wh_buffer_text(&text));
        page->text.failed |= lead.failed || text.failed;
    }
    json_auto_t *headlines = wh_headline_items(report, true);
    page->text.failed |= !headlines;
    wh_page_gap(page);
    WH_JSON_EACH(headline, headlines) {
        wh_page_paragraph(page, json_array_size(headlines) > 1 ? "- " : "",
                          wh_json_text(headline, "text"));
    }
}
