#include "document/profile.h"

#include "math/order_statistics.h"
#include "stacks/share_moves.h"

enum { NOISY_MOVES_SAID = 2 };
/* A function on fewer of a phase's stacks than this is not listed. */
#define LEAST_LISTED 0.005
/* Shares of the frames without a symbol: worth a word, too many to call two builds alike, and so
 * unequal that functions seem to come and go with their names. */
#define SOME_UNNAMED 0.1
#define MOSTLY_UNNAMED 0.5
#define UNEQUALLY_UNNAMED 0.25

static json_t *json_cores(double cpu_seconds, double seconds) {
    return seconds > 0 ? wh_json_number(cpu_seconds / seconds) : json_null();
}

json_t *wh_logged_phase_item(const wh_logged_phase *phase) {
    return json_pack("{s:o, s:s, s:s, s:s?, s:b, s:o, s:f, s:o, s:o}", "phase",
                     wh_json_count(phase->id), "name", phase->name, "role", phase->role, "workload",
                     phase->workload, "idle", phase->idle, "count", wh_json_count(phase->count),
                     "seconds", phase->seconds, "cores",
                     json_cores(phase->cpu_seconds, phase->seconds), "samples",
                     wh_json_count((size_t)phase->samples));
}

static wh_span with_log(wh_span span, const wh_watch_log *log) {
    return log->segment_count
               ? wh_span_hull(span, (wh_span){log->segments->span.from,
                                              log->segments[log->segment_count - 1].span.to})
               : span;
}

static json_t *new_document(wh_span span, json_t *sentences, json_t *phases, json_t *comparisons) {
    json_t *document =
        json_pack("{s:s, s:o, s:b}", "schema", "whorl.profile.v1", "span",
                  span.from < span.to ? wh_json_span(span) : json_null(), "simulated", false);
    wh_document_summarise(&document, sentences);
    wh_json_set(&document, "phases", phases);
    wh_json_set(&document, "comparisons", comparisons);
    return document;
}

static json_t *function_items(const wh_watch_log *log, const wh_logged_phase *phase) {
    WH_SCRATCH(scratch);
    WH_AUTO(wh_stacks_free) wh_stacks stacks = {0};
    wh_function_shares *shares = NULL;
    if (wh_stacks_add(&stacks, WH_SUBJECT, &(wh_phase_set){log, {phase}, 1}) != WH_OK ||
        wh_stacks_shares(&stacks, NULL, &scratch, &shares) != WH_OK)
        return NULL;
    size_t count = stacks.functions.texts.count;
    double *own = WH_NEW(&scratch, double, count);
    for (size_t f = 0; own && f < count; f++)
        own[f] = shares[f].own[WH_SUBJECT];
    const size_t *order = own ? wh_order_descending(&scratch, own, count) : NULL;
    json_t *items = order ? json_array() : NULL;
    for (size_t i = 0; items && i < count; i++) {
        double on_stack = shares[order[i]].on_stack[WH_SUBJECT];
        /* A sum of shares may fall just short of one, which would be shown as 99.9%. */
        if (on_stack >= LEAST_LISTED)
            wh_json_push(&items, json_pack("{s:s, s:f, s:f}", "function",
                                           wh_stacks_function(&stacks, order[i]), "own",
                                           own[order[i]], "on_stack", round(on_stack * 1e9) / 1e9));
    }
    return items;
}

json_t *wh_profile_document(const wh_phase_set *sets, size_t count) {
    json_t *phases = json_array();
    wh_span span = {WH_TIME_MAX, WH_TIME_MIN};
    size_t samples = 0, listed = 0;
    for (const wh_phase_set *set = sets; set < sets + count; set++) {
        span = with_log(span, set->log);
        for (size_t i = 0; i < set->count; i++, listed++) {
            json_t *item = wh_logged_phase_item(set->items[i]);
            wh_json_set(&item, "entity", json_string(set->log->name));
            wh_json_set(&item, "functions", function_items(set->log, set->items[i]));
            wh_json_push(&phases, item);
            samples += (size_t)set->items[i]->samples;
        }
    }
    json_t *verdict = json_sprintf(
        "%s phase%s of %s%s, with %s sampled stack%s.", wh_number_count(listed).text,
        wh_plural(listed), count == 1 ? sets->log->name : wh_number_count(count).text,
        count == 1 ? "" : " processes", wh_number_count(samples).text, wh_plural(samples));
    return new_document(span, json_pack("{s:o}", "verdict", verdict), phases, json_array());
}

wh_status wh_profile_pair_stacks(const wh_profile_pair *pair, wh_stacks *out) {
    out->across_builds = pair->across_builds;
    for (wh_stack_side side = 0; side < WH_STACK_SIDES; side++)
        WH_TRY(wh_stacks_add(out, side, &pair->sides[side]));
    return WH_OK;
}

/* "keysCommand 0 to 71%, writeToClient 40 to 9%", with what grew first. Returns how many. */
static size_t put_moves(wh_buffer *out, const char *lead, const wh_stacks *stacks,
                        const wh_share_moves *moves, bool noise) {
    size_t said = 0;
    for (int grew = 1; grew >= 0; grew--)
        for (size_t i = 0, taken = 0; i < moves->count; i++) {
            const wh_share_move *move = &moves->items[i];
            if (move->is_noise != noise || (noise && taken++ >= NOISY_MOVES_SAID) ||
                (move->after > move->before) != grew)
                continue;
            wh_buffer_format(out, "%s%s %.0f to %.0f%%", said++ ? ", " : lead,
                             wh_stacks_function(stacks, move->function), 100 * move->before,
                             100 * move->after);
        }
    wh_buffer_put(out, said ? "." : "");
    return said;
}

static void put_finding(wh_buffer *out, const wh_stacks *stacks, const wh_share_moves *moves,
                        double unnamed) {
    if (put_moves(out, "", stacks, moves, false) == 0) {
        wh_buffer_put(out, unnamed >= MOSTLY_UNNAMED ? "cannot tell."
                                                     : "no function's share moved beyond noise.");
        put_moves(out, " Within sampling noise: ", stacks, moves, true);
        if (moves->resolution >= 1)
            wh_buffer_put(out, " There are too few samples to show a move. Watch for longer.");
        else if (unnamed < MOSTLY_UNNAMED)
            wh_buffer_format(out, " A move of %.0f points would have shown.",
                             ceil(100 * moves->resolution - 1e-6));
    }
    if (unnamed >= SOME_UNNAMED)
        wh_buffer_format(out,
                         " %s of the frames have no symbol, and cannot be matched between builds, "
                         "so a change among them would not show.",
                         wh_number_percent(unnamed).text);
}

static json_t *side_item(const wh_profile_pair *pair, const wh_stacks *stacks, wh_stack_side side,
                         double unnamed) {
    const wh_phase_set *set = &pair->sides[side];
    const wh_stack_totals *totals = &stacks->totals[side];
    json_t *ids = json_array();
    for (size_t i = 0; i < set->count; i++)
        wh_json_push(&ids, wh_json_count(set->items[i]->id));
    return json_pack("{s:s, s:s, s:o, s:f, s:o, s:o, s:f}", "title", pair->titles[side], "entity",
                     set->log->name, "phases", ids, "seconds", totals->seconds, "cores",
                     json_cores(totals->cpu_seconds, totals->seconds), "samples",
                     wh_json_count((size_t)totals->samples), "unnamed", unnamed);
}

static json_t *comparison_item(const wh_profile_pair *pair) {
    WH_AUTO(wh_stacks_free) wh_stacks stacks = {0};
    WH_LOCAL_BUFFER(reason);
    wh_share_moves moves;
    if (wh_profile_pair_stacks(pair, &stacks) != WH_OK ||
        wh_share_moves_find(&stacks, &moves) != WH_OK)
        return NULL;
    double before = wh_stacks_unnamed(&stacks, WH_BASE),
           after = wh_stacks_unnamed(&stacks, WH_SUBJECT);
    wh_buffer_format(&reason, "From %s to %s: ", pair->titles[WH_BASE], pair->titles[WH_SUBJECT]);
    if (pair->across_builds && fabs(after - before) >= UNEQUALLY_UNNAMED) {
        moves.count = 0;
        wh_buffer_format(&reason,
                         "cannot tell. %.0f%% of the frames have no symbol before, and %.0f%% "
                         "after. Watch builds that both have their symbols.",
                         100 * before, 100 * after);
    } else {
        put_finding(&reason, &stacks, &moves, pair->across_builds ? fmax(before, after) : 0);
    }
    json_t *items = json_array();
    for (const wh_share_move *move = moves.items; move < moves.items + moves.count; move++)
        wh_json_push(&items,
                     json_pack("{s:s, s:f, s:f, s:b}", "function",
                               wh_stacks_function(&stacks, move->function), "before", move->before,
                               "after", move->after, "noise", move->is_noise));
    return json_pack("{s:s?, s:o, s:o, s:o, s:f, s:o}", "workload", pair->workload, "before",
                     side_item(pair, &stacks, WH_BASE, before), "after",
                     side_item(pair, &stacks, WH_SUBJECT, after), "moves", items, "resolution",
                     fmin(moves.resolution, 1), "reason", wh_json_buffer(&reason));
}

json_t *wh_profile_comparisons_document(const wh_profile_pair *pairs, size_t count) {
    WH_LOCAL_BUFFER(verdict);
    json_t *comparisons = json_array();
    wh_span span = {WH_TIME_MAX, WH_TIME_MIN};
    for (size_t i = 0; i < count; i++) {
        json_t *item = comparison_item(&pairs[i]);
        span =
            with_log(with_log(span, pairs[i].sides[WH_BASE].log), pairs[i].sides[WH_SUBJECT].log);
        wh_buffer_format(&verdict, "%s%s", i ? " " : "", wh_json_text(item, "reason"));
        wh_json_push(&comparisons, item);
    }
    return new_document(span, json_pack("{s:o}", "verdict", wh_json_buffer(&verdict)), json_array(),
                        comparisons);
}
