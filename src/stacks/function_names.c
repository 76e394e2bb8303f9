#include "stacks/function_names.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
/* What GCC and Clang call the copies and pieces that they make of a function. */
#define CLONES "isra|constprop|part|cold|lto_priv|localalias|llvm|__uniq|specialized"
#define UNNUMBERED_CLONES "cold|localalias"

/* Where the address begins, or NULL. */
static const char *address_in(const char *name) {
    const char *plus = strrchr(name, '+');
    return plus && strncmp(plus, "+0x", 3) == 0 && !plus[3 + strspn(plus + 3, HEX_DIGITS)] ? plus
                                                                                           : NULL;
}

bool wh_function_is_anonymous(const char *name) {
    return address_in(name) || (*name == '[' && wh_text_ends_with(name, "]"));
}

bool wh_function_lacks_symbol(const char *name) {
    return wh_function_is_anonymous(name) && !wh_slice_is(wh_slice_of(name), "[rare]|[kernel]");
}

/* All that follows the first dot must be suffixes, with their numbers, since a Java method may be
 * called `part`. */
static size_t length_before_clones(const char *name) {
    const char *demangled = strstr(name, " [clone ."), *dot = strchr(name, '.');
    const char *last = dot ? strrchr(dot, '.') + 1 : "";
    if (demangled)
        return (size_t)(demangled - name);
    if (!dot || dot == name ||
        !(wh_is_digit(*last) || wh_slice_is(wh_slice_of(last), UNNUMBERED_CLONES)))
        return strlen(name);
    for (wh_slice rest = wh_slice_of(dot + 1), word; wh_slice_split(&rest, '.', &word);)
        if (!wh_slice_is(word, CLONES) &&
            (word.data == dot + 1 || strspn(word.data, DIGITS) != word.length))
            return strlen(name);
    return (size_t)(dot - name);
}

static bool ends_with(const char *start, const char *end, const char *word) {
    size_t length = strlen(word);
    return (size_t)(end - start) >= length && memcmp(end - length, word, length) == 0;
}

/* The length of a number that the JVM or javac has put at `at`, or 0. */
static size_t generated_length(const char *name, const char *at) {
    if (strchr("+/.", *at) && strncmp(at + 1, "0x", 2) == 0)
        return 3 + strspn(at + 3, HEX_DIGITS);
    if (*at == '$' && wh_is_digit(at[1])) {
        const char *method = strstr(name, ".lambda$");
        if (ends_with(name, at, "$$Lambda") || (method && method < at))
            return 1 + strspn(at + 1, DIGITS);
    }
    return ends_with(name, at, "$Proxy") || ends_with(name, at, "jdk.proxy") ||
                   ends_with(name, at, "GeneratedMethodAccessor") ||
                   ends_with(name, at, "GeneratedConstructorAccessor")
               ? strspn(at, DIGITS)
               : 0;
}

void wh_function_put_stable_name(wh_buffer *out, const char *name) {
    const char *address = address_in(name);
    if (address) {
        wh_buffer_format(out, "[%.*s]", (int)(address - name), name);
        return;
    }
    for (const char *at = name, *end = name + length_before_clones(name); at < end;) {
        size_t skipped = generated_length(name, at);
        wh_buffer_add(out, at, !skipped);
        at += WH_MAX(skipped, 1);
    }
}
