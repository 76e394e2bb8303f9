/* The tables and CSV of `profile`, which profile.h declares. */
#include "document/profile.h"

enum { FUNCTIONS_OF_MANY = 5, FUNCTIONS_OF_ONE = 20 };

static void put_effort(wh_buffer *out, const json_t *item) {
    size_t samples = wh_json_size(item, "samples");
    wh_buffer_put(out, wh_duration_format(llround(wh_json_real(item, "seconds") * 1000)).text);
    if (!isnan(wh_json_real(item, "cores")))
        wh_buffer_format(out, " at %.2f cores", wh_json_real(item, "cores"));
    wh_buffer_format(out, ", %s stack%s.", samples ? wh_number_count(samples).text : "no",
                     wh_plural(samples));
}

static void say(wh_page *page, const char *lead, const wh_buffer *text) {
    page->text.failed |= text->failed;
    wh_page_paragraph(page, lead, wh_buffer_text(text));
}

static void show_phase(wh_page *page, const json_t *phase, bool with_entity, size_t most) {
    WH_LOCAL_BUFFER(title);
    wh_buffer_format(&title, "Phase %zu%s%s, \"%s\"", wh_json_size(phase, "phase"),
                     with_entity ? " of " : "", with_entity ? wh_json_text(phase, "entity") : "",
                     wh_json_text(phase, "name"));
    if (*wh_json_text(phase, "workload"))
        wh_buffer_format(&title, ", workload %s", wh_json_text(phase, "workload"));
    if (strcmp(wh_json_text(phase, "role"), "serving") != 0)
        wh_buffer_format(&title, ", in the background (%s)", wh_json_text(phase, "role"));
    wh_buffer_put(&title, ": ");
    put_effort(&title, phase);
    wh_page_gap(page);
    say(page, "", &title);
    if (wh_json_size(phase, "functions") == 0)
        return;
    wh_table table = {0};
    wh_table_columns(&table, ">Own|>On the stack|Function");
    WH_JSON_EACH(function, json_object_get(phase, "functions")) {
        if (function_index == most)
            break;
        wh_table_percent(&table, wh_json_real(function, "own"));
        wh_table_percent(&table, wh_json_real(function, "on_stack"));
        wh_table_values(&table, function, "function");
    }
    wh_page_table(page, &table);
}

static void show_comparison(wh_page *page, const json_t *comparison) {
    static const char *const sides[][2] = {{"before", "  Before: "}, {"after", "  After:  "}};
    wh_page_gap(page);
    wh_page_paragraph(page, "", wh_json_text(comparison, "reason"));
    for (size_t i = 0; i < WH_COUNT(sides); i++) {
        WH_LOCAL_BUFFER(effort);
        put_effort(&effort, json_object_get(comparison, sides[i][0]));
        say(page, sides[i][1], &effort);
    }
}

void wh_profile_show(wh_page *page, const json_t *document) {
    const json_t *phases = json_object_get(document, "phases");
    size_t count = json_array_size(phases);
    if (json_object_get(document, "folded")) {
        wh_buffer_put(&page->text, wh_json_text(document, "folded"));
        return;
    }
    bool several = !json_equal(json_object_get(json_array_get(phases, 0), "entity"),
                               json_object_get(json_array_get(phases, count - 1), "entity"));
    if (count)
        wh_page_sentences(page, "", json_object_get(document, "summary"));
    WH_JSON_EACH(phase, phases) {
        show_phase(page, phase, several, count == 1 ? FUNCTIONS_OF_ONE : FUNCTIONS_OF_MANY);
    }
    WH_JSON_EACH(comparison, json_object_get(document, "comparisons")) {
        show_comparison(page, comparison);
    }
    if (json_object_get(document, "pprof")) {
        wh_page_gap(page);
        wh_page_say(page, "The stacks, for pprof: %s", wh_json_text(document, "pprof"));
    }
}

void wh_profile_csv(wh_page *page, const json_t *document) {
    wh_table table = {0};
    wh_table_columns(&table, wh_json_size(document, "comparisons")
                                 ? "workload|function|>before|>after|noise"
                                 : "entity|>phase|function|>own|>on_stack");
    WH_JSON_EACH(phase, json_object_get(document, "phases")) {
        WH_JSON_EACH(function, json_object_get(phase, "functions")) {
            wh_table_values(&table, phase, "entity|phase");
            wh_table_values(&table, function, "function|own|on_stack");
        }
    }
    WH_JSON_EACH(comparison, json_object_get(document, "comparisons")) {
        WH_JSON_EACH(move, json_object_get(comparison, "moves")) {
            wh_table_values(&table, comparison, "workload");
            wh_table_values(&table, move, "function|before|after|noise");
        }
    }
    wh_page_table(page, &table);
}
