/* The parsers that take their bytes from memory. */
#include "base/timestamp.h"
#include "document/json.h"
#include "formats/cell.h"
#include "serve/address.h"
#include "serve/request.h"
#include "serve/routes.h"
#include "store/codec.h"
#include "target.h"

#include <zstd.h>

/* With nothing after it, so that ASan sees a parser that reads on. */
static wh_slice exactly(wh_run *run, wh_slice input) {
    return (wh_slice){wh_pool_copy(&run->pool, input.data, input.length, 1), input.length};
}

static wh_status number(wh_run *run, const target *self, wh_slice input) {
    double value = 0, again = 0;
    (void)self;
    WH_TRY(VERDICT(run, wh_number_parse(exactly(run, input), &value)));
    EXPECT(isfinite(value) && value == strtod(input.data, NULL));
    EXPECT(wh_number_parse(wh_slice_of(wh_number_exact(value, false).text), &again));
    EXPECT(again == value && *wh_number_rounded(value, 3).text && *wh_number_percent(value).text);
    return WH_OK;
}

static wh_status cell(wh_run *run, const target *self, wh_slice input) {
    bool accepted = !isnan(wh_cell_read_grouped(exactly(run, input)));
    (void)self;
    for (wh_decimal mark = WH_DECIMAL_UNKNOWN; mark <= WH_DECIMAL_COMMA; mark++) {
        wh_cell read = wh_cell_read(exactly(run, input), mark);
        EXPECT(read.kind != WH_CELL_NUMBER || isfinite(read.value));
        accepted |= read.kind == WH_CELL_NUMBER;
    }
    return VERDICT(run, accepted);
}

static wh_status stamp(wh_run *run, const target *self, wh_slice input) {
    wh_stamp read, again;
    int32_t offset = 0;
    (void)self;
    EXPECT(!wh_offset_parse(exactly(run, input), &offset) || abs(offset) < WH_DAY);
    WH_TRY(VERDICT(run, wh_stamp_parse(exactly(run, input), &read)));
    if (read.flags & WH_STAMP_SMALL)
        return WH_OK;
    if (read.flags & WH_STAMP_EITHER)
        EXPECT(wh_stamp_swap(wh_stamp_swap(read.time)) == read.time);
    EXPECT(wh_stamp_parse(wh_slice_of(wh_time_format(read.time).text), &again));
    EXPECT(again.time == read.time);
    return WH_OK;
}

static wh_status duration(wh_run *run, const target *self, wh_slice input) {
    int64_t length = 0;
    (void)self;
    WH_TRY(VERDICT(run, wh_duration_parse(exactly(run, input), &length)));
    EXPECT(length > 0 && wh_interval_round(length) > 0 && *wh_duration_format(length).text);
    return WH_OK;
}

static wh_status unit(wh_run *run, const target *self, wh_slice input) {
    wh_slice name, amount, written;
    (void)self;
    wh_quantity_split(exactly(run, input), &amount, &written);
    EXPECT(amount.length + written.length <= input.length);
    wh_unit_split(exactly(run, input), &name, &written);
    wh_measure measure = wh_unit_measure(written, input.length % 2);
    const char *kept = wh_pool_utf8(&run->pool, written);
    EXPECT(*wh_quantity_format(1500, measure, kept).text);
    EXPECT(wh_role_title(wh_catalogue_role(wh_pool_utf8(&run->pool, name), kept)));
    WH_TRY(VERDICT(run, measure.dimension != WH_UNKNOWN_DIMENSION));
    EXPECT(measure.factor > 0 && isfinite(measure.factor));
    return WH_OK;
}

static wh_status utf8(wh_run *run, const target *self, wh_slice input) {
    const char *repaired = wh_pool_utf8(&run->pool, exactly(run, input));
    char *printable = wh_pool_string(&run->pool, input.data);
    (void)self;
    wh_text_make_printable(printable);
    json_auto_t *valid = json_pack("[ss]", repaired, printable);
    EXPECT(valid && !strchr(printable, '\x1b'));
    EXPECT(wh_utf8_width(exactly(run, input)) <= 2 * input.length);
    EXPECT((wh_text_compare(repaired, printable) == 0) == (strcmp(repaired, printable) == 0));
    return WH_OK;
}

static void expect_round_trip(wh_coder *coder, const wh_samples *samples, const wh_time *times,
                              size_t count) {
    WH_AUTO(wh_samples_free) wh_samples again = {0};
    WH_LOCAL_BUFFER(packed);
    wh_codec kind;
    EXPECT(wh_encode_values(coder, samples, &packed, &kind) == WH_OK);
    EXPECT(wh_decode_values(coder, kind, (wh_slice){packed.data, packed.length}, times, count,
                            &again) == WH_OK);
    EXPECT(again.count == samples->count);
    for (size_t i = 0; i < again.count; i++)
        EXPECT(again.times[i] == samples->times[i] &&
               (again.values[i] == samples->values[i] || isnan(samples->values[i])));
}

/* The input is what lies inside the zstd frame, where the fuzzer could not otherwise reach. */
static wh_status codec(wh_run *run, const target *self, wh_slice input) {
    static wh_time times[WH_CHUNK_INSTANTS];
    static const wh_time instants[] = {1, 2, 3, 4};
    WH_AUTO(wh_coder_free) wh_coder coder = {0};
    size_t count = 0, room = ZSTD_compressBound(input.length);
    char *frame = WH_NEW(&run->pool, char, room);
    wh_slice packed = {frame, ZSTD_compress(frame, room, input.data, input.length, 1)};
    bool accepted = wh_decode_times(&coder, packed, times, &count) == WH_OK;
    (void)self;
    for (size_t i = 1; accepted && i < count; i++)
        EXPECT(times[i] > times[i - 1]);
    for (wh_codec kind = WH_CODEC_DIFFERENCES; kind <= WH_CODEC_DICTIONARY; kind++) {
        WH_AUTO(wh_samples_free) wh_samples samples = {0};
        if (wh_decode_values(&coder, kind, packed, instants, WH_COUNT(instants), &samples) != WH_OK)
            continue;
        expect_round_trip(&coder, &samples, instants, WH_COUNT(instants));
        accepted = true;
    }
    return VERDICT(run, accepted);
}

static const wh_command *take_command(wh_run *run, wh_slice *rest, char separator) {
    const char *name = take_text(run, rest, separator);
    /* The library leaves these two out of its list. */
    return strcmp(name, "collect") == 0 ? &wh_collect_command
           : strcmp(name, "watch") == 0 ? &wh_watch_command
                                        : wh_command_named(name);
}

/* A word a line. The command is checked, and never run. */
static wh_status options(wh_run *run, const target *self, wh_slice input) {
    WH_AUTO(wh_args_free) wh_args args = {0};
    const wh_option *tables[WH_MOST_TABLES];
    const wh_command *command = take_command(run, &input, '\n');
    const char *words[32] = {0};
    (void)self;
    WH_TRY(VERDICT(run, command));
    for (size_t i = 0; input.data && i + 1 < WH_COUNT(words); i++)
        words[i] = take_text(run, &input, '\n');
    wh_command_tables(command, tables);
    WH_TRY(wh_args_parse(run, tables, words, &args));
    return command->check ? command->check(run, &args) : WH_OK;
}

static wh_status query(wh_run *run, const target *self, wh_slice input) {
    WH_AUTO(wh_request_free) wh_request request = {0};
    const wh_command *command = take_command(run, &input, '?');
    wh_args served = {.operands = {(const char *[]){"fleet.whorl"}, 1}};
    (void)self;
    WH_TRY(VERDICT(run, command && wh_route_serves(command) && input.data));
    WH_TRY(wh_request_parse(run, &served, command, input.data, &request));
    for (size_t i = 0; i < request.args.given.count; i++) {
        const wh_argument *given = &request.args.given.items[i];
        EXPECT(given->option->type != WH_PATH || strcmp(given->text, "fleet.whorl") == 0);
    }
    EXPECT(request.args.operands.count == 1);
    return WH_OK;
}

static wh_status address(wh_run *run, const target *self, wh_slice input) {
    WH_LOCAL_BUFFER(text);
    wh_address read, again;
    (void)self;
    WH_TRY(VERDICT(run, wh_address_parse(input.data, &read)));
    wh_address_put(&text, &read);
    EXPECT(wh_address_parse(text.data, &again) && again.v4.sin_port == read.v4.sin_port);
    EXPECT(wh_address_is_loopback(&again) == wh_address_is_loopback(&read));
    return WH_OK;
}

const target text_targets[] = {
    {"number", number},
    {"cell", cell},
    {"time", stamp},
    {"duration", duration},
    {"unit", unit},
    {"utf8", utf8},
    {"codec", codec},
    {"options", options},
    {"query", query},
    {"address", address},
    {0},
};
