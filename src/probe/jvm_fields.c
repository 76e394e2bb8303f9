#include "probe/jvm_fields.h"

#include "base/text.h"
#include "probe/jvm_names.h"

/* An Array of the JVM's own has its length first. The classes of interest have few fields. */
enum { LENGTH_SIZE = 4, MOST_BYTES = 2048 };

static bool is_named(const wh_jvm_tables *tables, uint64_t pool, uint64_t index, const char *name) {
    return wh_jvm_symbol_is(
        tables, wh_jvm_read_word(tables, pool + tables->pool_size + index * sizeof(uint64_t)),
        name);
}

/* Before Java 21, a field is six numbers of 16 bits. */
static uint64_t find_in_array(const wh_jvm_tables *tables, uint64_t class, uint64_t pool,
                              const char *name) {
    enum { TAG_BITS = 2 };
    struct {
        uint16_t access, name, signature, value;
        uint32_t offset;
    } fields[MOST_BYTES / 12];
    uint64_t array = wh_jvm_read_field(tables, class, WH_JVM_CLASS_FIELDS),
             count = wh_jvm_read_field(tables, class, WH_JVM_CLASS_FIELD_COUNT);
    size_t size = wh_jvm_read(tables, array + LENGTH_SIZE, fields, sizeof fields);
    for (size_t i = 0; i < WH_MIN(count, size / sizeof *fields); i++)
        if (is_named(tables, pool, fields[i].name, name))
            return fields[i].offset >> TAG_BITS;
    return 0;
}

/* HotSpot's UNSIGNED5: up to five bytes, none of them zero, of which only the last is low. */
static uint64_t take_number(wh_slice *rest) {
    enum { MOST_DIGITS = 5, DIGIT_BITS = 6, FIRST_HIGH = 192 };
    uint64_t sum = 0;
    for (size_t i = 0; i < MOST_DIGITS && rest->length; i++) {
        uint64_t byte = (uint8_t)*rest->data;
        *rest = wh_slice_from(*rest, 1);
        sum += (byte - 1) << DIGIT_BITS * i;
        if (byte < FIRST_HIGH)
            break;
    }
    return sum;
}

static uint64_t find_in_stream(const wh_jvm_tables *tables, uint64_t class, uint64_t pool,
                               const char *name) {
    enum { NAME, SIGNATURE, OFFSET, ACCESS, FLAGS, NUMBERS };
    /* Each of these flags adds a number: initialized, generic and contended. */
    enum { LONGER = 1 << 0 | 1 << 2 | 1 << 4 };
    char bytes[MOST_BYTES];
    uint64_t stream = wh_jvm_read_field(tables, class, WH_JVM_CLASS_FIELD_STREAM);
    wh_slice rest = {bytes, wh_jvm_read(tables, stream + LENGTH_SIZE, bytes, sizeof bytes)};
    uint64_t count = take_number(&rest);
    take_number(&rest); /* The fields that the JVM has added, which come last. */
    for (; count > 0 && rest.length; count--) {
        uint64_t field[NUMBERS];
        for (size_t i = 0; i < NUMBERS; i++)
            field[i] = take_number(&rest);
        if (is_named(tables, pool, field[NAME], name))
            return field[OFFSET];
        for (int more = __builtin_popcountll(field[FLAGS] & LONGER); more > 0; more--)
            take_number(&rest);
    }
    return 0;
}

uint64_t wh_jvm_field_offset(const wh_jvm_tables *tables, uint64_t class, const char *name) {
    uint64_t pool = wh_jvm_read_field(tables, class, WH_JVM_CLASS_POOL);
    return wh_jvm_has(tables, WH_JVM_CLASS_FIELD_STREAM) ? find_in_stream(tables, class, pool, name)
                                                         : find_in_array(tables, class, pool, name);
}
