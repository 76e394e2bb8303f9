#include "probe/jvm_names.h"

#include "base/text.h"

/* So that a long class leaves room for its method. */
enum { LONGEST_CLASS = 175 };

/* Returns the bytes copied, with no NUL after them; 0 if it is no Symbol. */
static size_t read_symbol(const wh_jvm_tables *tables, uint64_t symbol, char *text, size_t room) {
    wh_jvm_object copy;
    wh_jvm_read_object(tables, symbol, &copy);
    uint64_t length = wh_jvm_object_field(tables, &copy, 0, WH_JVM_SYMBOL_LENGTH),
             body = tables->fields[WH_JVM_SYMBOL_BODY].offset;
    length = WH_MIN(length, room);
    if (body > copy.size || length > copy.size - body || memchr(copy.bytes + body, 0, length))
        return 0;
    memcpy(text, copy.bytes + body, length);
    return length;
}

bool wh_jvm_symbol_is(const wh_jvm_tables *tables, uint64_t symbol, const char *name) {
    char text[WH_JVM_NAME_SIZE];
    return wh_slice_equal((wh_slice){text, read_symbol(tables, symbol, text, sizeof text)},
                          wh_slice_of(name));
}

/* A hidden class, such as a lambda's, ends in an address that differs from run to run. */
static size_t tidy_class(char *text, size_t length) {
    const char *address = memmem(text, length, "+0x", 3);
    for (size_t i = 0; i < length; i++)
        if (text[i] == '/')
            text[i] = '.';
    return address ? (size_t)(address - text) : length;
}

static bool read_name(const wh_jvm_tables *tables, uint64_t method, char text[WH_JVM_NAME_SIZE]) {
    wh_jvm_object copy;
    wh_jvm_read_object(tables, wh_jvm_read_field(tables, method, WH_JVM_METHOD_CONST), &copy);
    uint64_t pool = wh_jvm_object_field(tables, &copy, 0, WH_JVM_CONST_POOL),
             index = wh_jvm_object_field(tables, &copy, 0, WH_JVM_CONST_NAME_INDEX);
    wh_jvm_read_object(tables, pool, &copy);
    if (index >= wh_jvm_object_field(tables, &copy, 0, WH_JVM_POOL_LENGTH))
        return false;
    uint64_t holder = wh_jvm_object_field(tables, &copy, 0, WH_JVM_POOL_CLASS),
             class_symbol = wh_jvm_read_field(tables, holder, WH_JVM_CLASS_NAME),
             symbol = wh_jvm_read_word(tables, pool + tables->pool_size + index * sizeof(uint64_t));
    size_t dot = tidy_class(text, read_symbol(tables, class_symbol, text, LONGEST_CLASS));
    size_t length = read_symbol(tables, symbol, text + dot + 1, WH_JVM_NAME_SIZE - dot - 2);
    text[dot] = '.';
    text[dot + 1 + length] = '\0';
    wh_text_make_printable(text);
    return dot > 0 && length > 0;
}

const char *wh_jvm_method_name(wh_jvm_names *names, const wh_jvm_tables *tables, uint64_t method,
                               int64_t now_ms) {
    size_t slot;
    if (method == 0 || method % sizeof(uint64_t) != 0)
        return NULL;
    if (!wh_jvm_cache_find(&names->cache, method, now_ms, WH_JVM_NAME_LIFE_MS, &slot) &&
        !read_name(tables, method, names->texts[slot]))
        names->texts[slot][0] = '\0';
    return names->texts[slot][0] ? names->texts[slot] : NULL;
}
