/* libFuzzer's entry points. WHORL_FUZZ names the target; without it, they are listed. */
#include "target.h"

static const target *chosen;

void write_file(const char *path, wh_slice content) {
    remove(path); /* Some file systems flush a file that is written over. */
    FILE *file = fopen(path, "wb");
    EXPECT(file && fwrite(content.data, 1, content.length, file) == content.length);
    EXPECT(fclose(file) == 0);
}

const char *take_text(wh_run *run, wh_slice *rest, char separator) {
    wh_slice part = {"", 0};
    return wh_slice_split(rest, separator, &part) ? wh_pool_text(&run->pool, part.data, part.length)
                                                  : "";
}

int LLVMFuzzerInitialize(int *count, char ***words) {
    const target *const tables[] = {text_targets, command_targets, source_targets, program_targets};
    const char *name = getenv("WHORL_FUZZ");
    (void)count, (void)words;
    for (size_t i = 0; i < WH_COUNT(tables); i++)
        for (const target *each = tables[i]; each->name; each++) {
            if (!name)
                puts(each->name);
            else if (strcmp(name, each->name) == 0)
                chosen = each;
        }
    if (!chosen)
        exit(name != NULL);
    return 0;
}

bool feed_target(const uint8_t *data, size_t size, FILE *refusals) {
    WH_AUTO(wh_run_reset) wh_run run = {.threads = 1};
    wh_slice input = {wh_pool_text(&run.pool, (const char *)data, size), size};
    wh_status status = chosen->feed(&run, chosen, input);
    /* No small input may use up the memory, or be refused without a reason. */
    EXPECT(status != WH_NO_MEMORY);
    EXPECT(status == WH_OK || *run.message);
    if (status != WH_OK && refusals)
        fprintf(refusals, "%s\n", run.message);
    return status == WH_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    feed_target(data, size, NULL);
    return 0;
}
