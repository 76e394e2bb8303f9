#include "document/pprof.h"

#include <zlib.h>

/* The fields' numbers, message by message. */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING_TABLE };
enum { DURATION_NANOS = 10, DEFAULT_SAMPLE_TYPE = 14 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { ID = 1, MAPPING_HAS_FUNCTIONS = 7, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, FUNCTION_NAME = 2 };

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, GZIP_WINDOW = 15 + 16, GZIP_MEMORY = 8 };

/* The string table starts with these, and goes on with the functions. */
enum { EMPTY, SAMPLES, COUNT, CPU, NANOSECONDS, BASE_KEY, BASE_VALUE, FIRST_NAME };
static const char *const words[FIRST_NAME] = {
    "", "samples", "count", "cpu", "nanoseconds", "pprof::base", "true"};

static void put_varint(wh_buffer *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        wh_buffer_add(out, &(uint8_t){(uint8_t)(value | 0x80)}, 1);
    wh_buffer_add(out, &(uint8_t){(uint8_t)value}, 1);
}

static void put_number(wh_buffer *out, unsigned field, uint64_t value) {
    put_varint(out, field << 3 | WIRE_VARINT);
    put_varint(out, value);
}

/* Empties `content`, for the next field. */
static void put_nested(wh_buffer *out, unsigned field, wh_buffer *content) {
    put_varint(out, field << 3 | WIRE_BYTES);
    put_varint(out, content->length);
    wh_buffer_add(out, wh_buffer_text(content), content->length);
    out->failed |= content->failed;
    content->length = 0;
}

/* A ValueType or a Label, each of which is two strings. */
static void put_pair(wh_buffer *out, unsigned field, unsigned first, unsigned second) {
    WH_LOCAL_BUFFER(pair);
    put_number(&pair, 1, first);
    put_number(&pair, 2, second);
    put_nested(out, field, &pair);
}

/* A sum of both sides must still fit 64 bits. */
static double nanoseconds(double seconds) {
    return fmin(seconds * 1e9, 0x1p61);
}

static void put_samples(wh_buffer *out, const wh_stacks *stacks, wh_stack_side side,
                        const wh_stack_totals *scale) {
    WH_SCRATCH(scratch);
    WH_LOCAL_BUFFER(sample);
    WH_LOCAL_BUFFER(list);
    const wh_stack_node *nodes = stacks->nodes.items;
    const int64_t *counts = wh_stacks_counts(stacks, side, scale->samples, &scratch),
                  *times =
                      wh_stacks_counts(stacks, side, nanoseconds(scale->cpu_seconds), &scratch);
    int64_t sign = side == WH_BASE ? -1 : 1;
    out->failed |= scratch.failed;
    for (size_t end = 1; counts && times && end < stacks->nodes.count; end++) {
        if (!counts[end] && !times[end])
            continue;
        for (size_t at = end; at; at = nodes[at].parent)
            put_varint(&list, nodes[at].function + 1);
        put_nested(&sample, SAMPLE_LOCATIONS, &list);
        put_varint(&list, (uint64_t)(sign * counts[end]));
        put_varint(&list, (uint64_t)(sign * times[end]));
        put_nested(&sample, SAMPLE_VALUES, &list);
        if (side == WH_BASE)
            put_pair(&sample, SAMPLE_LABEL, BASE_KEY, BASE_VALUE);
        put_nested(out, SAMPLE, &sample);
    }
}

/* Each function has one location, with the same id. Their one mapping says that they have names, so
 * that pprof looks for no binary. With no system name, it does not try to demangle them either. */
static void put_functions(wh_buffer *out, const wh_stacks *stacks) {
    WH_LOCAL_BUFFER(message);
    WH_LOCAL_BUFFER(line);
    put_number(&message, ID, 1);
    put_number(&message, MAPPING_HAS_FUNCTIONS, true);
    put_nested(out, MAPPING, &message);
    for (size_t f = 0; f < stacks->functions.texts.count; f++) {
        put_number(&message, ID, f + 1);
        put_number(&message, LOCATION_MAPPING, 1);
        put_number(&line, LINE_FUNCTION, f + 1);
        put_nested(&message, LOCATION_LINE, &line);
        put_nested(out, LOCATION, &message);
        put_number(&message, ID, f + 1);
        put_number(&message, FUNCTION_NAME, FIRST_NAME + f);
        put_nested(out, FUNCTION, &message);
    }
}

/* pprof prints names to a terminal as they are. */
static void put_strings(wh_buffer *out, const wh_stacks *stacks) {
    WH_LOCAL_BUFFER(text);
    for (size_t i = 0; i < FIRST_NAME + stacks->functions.texts.count; i++) {
        wh_buffer_put(&text,
                      i < FIRST_NAME ? words[i] : wh_stacks_function(stacks, i - FIRST_NAME));
        if (text.length && !text.failed) {
            wh_text_make_printable(text.data);
            text.length = strlen(text.data);
        }
        put_nested(out, STRING_TABLE, &text);
    }
}

static wh_status put_gzipped(wh_buffer *out, const wh_buffer *plain) {
    z_stream stream = {.next_in = (Bytef *)plain->data, .avail_in = (uInt)plain->length};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return WH_NO_MEMORY;
    stream.avail_out = (uInt)deflateBound(&stream, plain->length);
    stream.next_out = (Bytef *)wh_buffer_room(out, stream.avail_out);
    bool done = stream.next_out && deflate(&stream, Z_FINISH) == Z_STREAM_END;
    if (done)
        wh_buffer_set_length(out, out->length + stream.total_out);
    deflateEnd(&stream);
    return done ? WH_OK : WH_NO_MEMORY;
}

wh_status wh_pprof_write(wh_buffer *out, const wh_stacks *stacks) {
    WH_LOCAL_BUFFER(profile);
    bool compared = wh_stacks_are_compared(stacks);
    const wh_stack_totals *scale = &stacks->totals[compared ? WH_BASE : WH_SUBJECT];
    put_pair(&profile, SAMPLE_TYPE, SAMPLES, COUNT);
    put_pair(&profile, SAMPLE_TYPE, CPU, NANOSECONDS);
    put_samples(&profile, stacks, WH_SUBJECT, scale);
    if (compared)
        put_samples(&profile, stacks, WH_BASE, scale);
    put_functions(&profile, stacks);
    put_strings(&profile, stacks);
    put_number(&profile, DURATION_NANOS, (uint64_t)nanoseconds(scale->seconds));
    put_number(&profile, DEFAULT_SAMPLE_TYPE, scale->cpu_seconds > 0 ? CPU : SAMPLES);
    WH_TRY(wh_buffer_status(&profile));
    return put_gzipped(out, &profile);
}
