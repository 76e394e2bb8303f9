/* usage: starve TRIES FUNCTION [PATH...] -- [FLAG...]
 * Calls a public function again and again, failing another of its allocations each time: TRIES of
 * them, spread evenly, or all for 0. Prints how many it makes, and how many were failed. */
#include "api/dataset.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <whorl/whorl.h>

enum { MOST_SHOWN = 5, DESCRIPTORS = 64 };

static struct {
    bool counting, tracing;
    size_t made, failing; /* The first allocation is 1. */
} allocations;

__attribute__((weak)) void __sanitizer_print_stack_trace(void);

static bool fails(void) {
    if (!allocations.counting || ++allocations.made != allocations.failing)
        return false;
    if (allocations.tracing && __sanitizer_print_stack_trace)
        __sanitizer_print_stack_trace();
    errno = ENOMEM;
    return true;
}

#define WRAP(name, parameters, ...)                                                                \
    void *__real_##name parameters, *__wrap_##name parameters;                                     \
    void *__wrap_##name parameters {                                                               \
        return fails() ? NULL : __real_##name(__VA_ARGS__);                                        \
    }

WRAP(malloc, (size_t size), size)
WRAP(calloc, (size_t count, size_t size), count, size)
WRAP(realloc, (void *old, size_t size), old, size)
WRAP(aligned_alloc, (size_t alignment, size_t size), alignment, size)
WRAP(strdup, (const char *text), text)

typedef struct {
    const char *function;
    const char *const *paths, *const *flags;
    __typeof__(whorl_inspect) *analysis; /* NULL for the two that make a dataset. */
    whorl_dataset *dataset;
} call;

static void note_warning(void *answer, const char *message) {
    bool counting = allocations.counting;
    allocations.counting = false;
    wh_buffer_format(answer, "%s\n", message);
    allocations.counting = counting;
}

static whorl_status make_dataset(const call *asked, whorl_session *session, whorl_dataset **made) {
    const int64_t times[] = {1709251200000, 1709251260000, 1709251320000};
    const double values[] = {1, NAN, 3.5};
    const whorl_series series[] = {
        {sizeof *series, "a", "cpu", "%", NULL, 3, times, values},
        {sizeof *series, "a", "disk", "KB/s", "sda", 3, times, values},
        {sizeof *series, "b", "disk", "MB/s", "sda", 3, times, values},
        {sizeof *series, "b", "sent_total", NULL, NULL, 3, times, values},
        {sizeof *series, "c", NULL, NULL, NULL, 3, times, values, "vm",
         (const char *[]){"owner", "ann", NULL}, "cpu [%]"}};
    return strcmp(asked->function, "whorl_dataset_open") == 0
               ? whorl_dataset_open(session, asked->paths, asked->flags, made)
               : whorl_dataset_from_series(session, series, WH_COUNT(series), asked->flags, made);
}

/* The first flag names the command, whose table is the answer. `profile` opens its own stores. */
static whorl_status run_by_name(whorl_session *session, const whorl_dataset *dataset,
                                const char *const *flags, char **json) {
    whorl_result *result = NULL;
    whorl_status status = whorl_run(
        session, *flags, strcmp(*flags, "profile") == 0 ? NULL : dataset, flags + 1, &result);
    if (status == WHORL_OK)
        status = whorl_result_write(session, result, WHORL_AS_COLUMNS, json);
    whorl_result_free(result);
    return status;
}

static int count_samples(void *count, const whorl_series *series) {
    *(size_t *)count += series->count;
    return 0;
}

static whorl_status read_series(whorl_session *session, const whorl_dataset *dataset,
                                const char *const *flags, char **json) {
    size_t count = 0;
    whorl_status status = whorl_dataset_read(session, dataset, flags, count_samples, &count);
    return status == WHORL_OK && asprintf(json, "%zu", count) < 0 ? WHORL_NO_MEMORY : status;
}

/* The answer is the warnings, and then the document or the error. */
static whorl_status attempt(const call *asked, size_t failing, wh_buffer *answer) {
    whorl_session_options options = {sizeof options, 1, .warn = note_warning, .user = answer};
    whorl_dataset *made = NULL;
    char *json = NULL;
    wh_buffer_set_length(answer, 0);
    if (asked->dataset) /* Or it would remember the answer. */
        wh_shelf_free(asked->dataset->shelf);
    allocations.made = 0;
    allocations.failing = failing;
    allocations.counting = true;
    whorl_session *session = whorl_session_new(&options);
    whorl_status status = !session ? WHORL_NO_MEMORY
                          : asked->analysis
                              ? asked->analysis(session, asked->dataset, asked->flags, &json)
                              : make_dataset(asked, session, &made);
    allocations.counting = false;
    if ((status == WHORL_OK) != (json || made))
        abort();
    if (made && whorl_inspect(session, made, NULL, &json) != WHORL_OK)
        status = WHORL_FAILED;
    wh_buffer_put(answer, json ? json : whorl_error(session));
    whorl_json_free(json);
    whorl_dataset_free(made);
    whorl_session_free(session);
    return status;
}

static size_t open_files(void) {
    size_t count = 0;
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

static void show_fault(const call *asked, size_t failing, whorl_status status, const char *answer,
                       const char *expected) {
    WH_LOCAL_BUFFER(unused);
    size_t same = 0;
    while (answer[same] && answer[same] == expected[same])
        same++;
    fprintf(stderr, "Without allocation %zu, the status is %d and the answer has: %.200s\n",
            failing, status, answer + (same > 60 ? same - 60 : 0));
    allocations.tracing = true;
    attempt(asked, failing, &unused);
    allocations.tracing = false;
}

static bool starve(const call *asked, size_t tries) {
    WH_LOCAL_BUFFER(expected);
    WH_LOCAL_BUFFER(answer);
    /* A call that saves something gives the same answer only from its second time on. */
    attempt(asked, 0, &expected);
    if (attempt(asked, 0, &expected) != WHORL_OK) {
        fprintf(stderr, "It fails as it is: %s\n", expected.data);
        return false;
    }
    size_t count = allocations.made, files = open_files(), refused = 0, wrong = 0;
    size_t stride = tries ? (count + tries - 1) / tries : 1;
    for (size_t first = 0; first < count && wrong < MOST_SHOWN; first += stride) {
        size_t failing =
            1 + first + wh_text_hash((wh_slice){(char *)&first, sizeof first}) % stride;
        whorl_status status = attempt(asked, failing, &answer);
        refused += status == WHORL_NO_MEMORY;
        if (status != WHORL_NO_MEMORY && strcmp(answer.data, expected.data) != 0) {
            show_fault(asked, failing, status, answer.data, expected.data);
            wrong++;
        }
    }
    printf("%zu %zu\n", count, refused);
    if (open_files() != files)
        fprintf(stderr, "A file was left open.\n");
    return !wrong && open_files() == files;
}

int main(int count, char **words) {
    int dashes = 3;
    while (dashes < count && strcmp(words[dashes], "--") != 0)
        dashes++;
    if (dashes >= count)
        return 2;
    words[dashes] = NULL;
    json_set_alloc_funcs(__wrap_malloc, free);
    call asked = {words[2], (const char *const *)words + 3,
                  (const char *const *)words + dashes + 1};
    whorl_session *session =
        whorl_session_new(&(whorl_session_options){sizeof(whorl_session_options), 1});
    if (!wh_slice_is(wh_slice_of(asked.function), "whorl_dataset_open|whorl_dataset_from_series")) {
        asked.analysis = dlsym(RTLD_DEFAULT, asked.function);
        if (strcmp(asked.function, "whorl_run") == 0)
            asked.analysis = run_by_name;
        if (strcmp(asked.function, "whorl_dataset_read") == 0)
            asked.analysis = read_series;
        if (!asked.analysis ||
            (*asked.paths && whorl_dataset_open(session, asked.paths, NULL, &asked.dataset)))
            abort();
    }
    bool sound = starve(&asked, strtoul(words[1], NULL, 10));
    whorl_dataset_free(asked.dataset);
    whorl_session_free(session);
    return !sound;
}
