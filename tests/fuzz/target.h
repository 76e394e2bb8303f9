/* A fuzz target gives bytes to one parser, and aborts if it breaks a promise. It runs in a folder
 * that corpus.py has prepared. */
#pragma once

#include "base/run.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct target target;

struct target {
    const char *name;
    /* A NUL follows the input. It fails if the input was refused. */
    wh_status (*feed)(wh_run *run, const target *self, wh_slice input);
    const char *detail;
};

/* Each ends with a target that has no name. */
extern const target text_targets[], command_targets[], source_targets[], program_targets[];

#define EXPECT(promise)                                                                            \
    ((promise) ? (void)0                                                                           \
               : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #promise), abort()))

/* For parsers that give no message. */
#define VERDICT(run, accepted) ((accepted) ? WH_OK : WH_FAIL(run, "refused"))

void write_file(const char *path, wh_slice content);
/* Takes the text up to the separator off `rest`. It is "" once nothing is left. */
const char *take_text(wh_run *run, wh_slice *rest, char separator);

int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
/* Whether the target accepted the input. Why it did not goes to any `refusals`. */
bool feed_target(const uint8_t *data, size_t size, FILE *refusals);
