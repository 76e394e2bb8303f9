#include "commands/command.h"

#include "base/parallel.h"
#include "commands/inputs.h"
#include "model/memory.h"
#include "store/store.h"

enum { EXIT_FINDINGS = 3 };

const wh_command *const wh_commands[] = {
    &wh_report_command,    &wh_attention_command,
    &wh_groups_command,    &wh_describe_command,
    &wh_outliers_command,  &wh_explain_command,
    &wh_phases_command,    &wh_profile_command,
    &wh_anomalies_command, &wh_learn_command,
    &wh_identify_command,  &wh_factors_command,
    &wh_correlate_command, &wh_dominant_command,
    &wh_rules_command,     &wh_plan_command,
    &wh_replay_command,    &wh_rightsize_command,
    &wh_compare_command,   &wh_inspect_command,
    &wh_export_command,    &wh_import_command,
    &wh_verify_command,    &wh_prune_command,
    &wh_simulate_command,  NULL,
};

const wh_command *wh_command_named(const char *name) {
    const wh_command *const *command = wh_commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

const wh_option wh_general_options[] = {
    {"output", WH_CHOICE, "table|json|csv", "The form of the answer.", 'o'},
    {"threads", WH_WHOLE, "N", "Default: one for each core. It never changes the answer.",
     .least = 1, .most = WH_MAX_THREADS},
    {"seed", WH_WHOLE, "N", "For every random choice. Default: 0.", .most = 4294967295.0},
    {"memory-limit", WH_SIZE, "SIZE",
     "Take coarser steps, with a notice, to stay under this. Default: 4GiB.", .least = 64 << 20,
     .most = 0x1p50},
    {"quiet", WH_FLAG, NULL, "Show no warnings and no progress.", 'q'},
    {"help", WH_FLAG, NULL, "Show this help.", 'h'},
    {0},
};

static const wh_option finding_options[] = {
    {"fail-on-findings", WH_FLAG, NULL, "Exit with status 3 if anything is found."},
    {0},
};

void wh_command_tables(const wh_command *command, const wh_option *tables[WH_MOST_TABLES]) {
    for (const wh_option *const *own = command->options; *own; own++)
        *tables++ = *own;
    if (command->finds)
        *tables++ = finding_options;
    if (command->input >= WH_READS_ALL) {
        *tables++ = wh_selecting_options;
        *tables++ = wh_reading_options;
        *tables++ = wh_fetching_options;
    }
    *tables++ = wh_general_options;
    *tables = NULL;
}

wh_status wh_command_build(const wh_command *command, const wh_job *job, json_t **document) {
    WH_AUTO(wh_studies_free)
    wh_studies studies = {job->run, job->dataset, {.shelf = job->shelf, .revision = job->revision}};
    wh_job own = *job;
    own.studies = &studies;
    WH_TRY(command->build(&own, document));
    return *document ? WH_OK : WH_NO_MEMORY;
}

wh_status wh_check_store_option(wh_run *run, const wh_args *args, const char *name) {
    const char *path = wh_args_text(args, name);
    if (path && !wh_text_ends_with(path, WH_STORE_SUFFIX) && !wh_is_store(path))
        return WH_MISUSE(run, "--%s takes a store, whose name ends in " WH_STORE_SUFFIX ".", name);
    return WH_OK;
}

void wh_show_summary(wh_page *page, const json_t *document) {
    wh_table table = {0};
    if (!page->csv) {
        wh_page_sentences(page, "", json_object_get(document, "summary"));
        return;
    }
    wh_table_columns(&table, "summary");
    WH_JSON_EACH(sentence, json_object_get(document, "summary")) {
        wh_table_text(&table, json_string_value(sentence));
    }
    wh_page_table(page, &table);
}

void wh_command_show(const wh_command *command, wh_page *page, const json_t *document) {
    if (json_object_get(document, "script") && !page->columns) {
        wh_buffer_put(&page->text, wh_json_text(document, "script"));
    } else if (page->csv) {
        command->csv(page, document);
    } else {
        if (json_is_true(json_object_get(document, "simulated")))
            wh_page_say(page, "SIMULATED DATA: these machines are made up.");
        command->show(page, document);
    }
}

void wh_command_settle(wh_run *run, const wh_args *args) {
    run->threads =
        wh_args_whole(args, "threads", run->threads ? run->threads : wh_parallel_default_threads());
    run->seed = wh_args_has(args, "seed") ? wh_args_whole(args, "seed", 0) : run->seed;
    run->memory_limit = wh_args_has(args, "memory-limit") ? wh_args_whole(args, "memory-limit", 0)
                                                          : run->memory_limit;
    run->encoding = wh_args_text(args, "encoding");
}

wh_status wh_command_load(const wh_command *command, const wh_job *job, wh_fetched *fetched,
                          wh_dataset *dataset) {
    wh_strings paths = {job->args->operands.items, job->args->operands.count};
    WH_SCRATCH(scratch);
    wh_load_options loading = wh_load_options_of(&scratch, job->args);
    WH_TRY(wh_pool_status(&scratch));
    loading.strays = command->stream ? WH_KEEP_STRAYS : WH_LEAVE_STRAYS_OUT;
    if (command->input == WH_READS_INTO_FIRST && paths.count) {
        loading.target = *paths.items;
        loading.strays = WH_STORE_STRAYS;
        paths = (wh_strings){paths.items + 1, paths.count - 1};
    }
    if (paths.count && command->input == WH_READS_NOTHING)
        return WH_MISUSE(job->run, "%s reads no input, but was given \"%s\".", command->name,
                         *paths.items);
    if (command->input < WH_READS_ALL)
        return WH_OK;
    if (job->series) {
        WH_AUTO(wh_builder_free) wh_builder builder = {0};
        WH_TRY(wh_builder_borrow(&builder, job->series));
        return wh_load_series(job->run, &builder, &loading, dataset);
    }
    if (job->fetch)
        WH_TRY(job->fetch(job, &paths, &loading, fetched));
    for (size_t i = 0; i < paths.count; i++)
        if (wh_is_url(paths.items[i]))
            return WH_MISUSE(
                job->run,
                "the library fetches no URL. Run `whorl import STORE URL`, and open the store.");
    return paths.count || !command->input_is_optional
               ? wh_load_paths(job->run, paths, &loading, dataset)
               : WH_OK;
}

static wh_output_form form_of(const wh_command *command, const wh_args *args) {
    return (wh_output_form)wh_args_whole(args, "output", command->stream ? WH_AS_CSV : WH_AS_TABLE);
}

wh_status wh_command_answer(const wh_command *command, wh_job job, json_t **document) {
    const wh_args *args = job.args;
    wh_run *run = job.run;
    wh_command_settle(run, args);
    job.form = form_of(command, args);
    if (command->check)
        WH_TRY(command->check(run, args));
    WH_AUTO(wh_fetched_free) wh_fetched fetched = {0};
    WH_AUTO(wh_dataset_free) wh_dataset dataset = {0};
    if (!job.dataset) {
        WH_TRY(wh_command_load(command, &job, &fetched, &dataset));
        job.dataset = &dataset;
    }
    if (command->stream)
        return command->stream(&job);
    if (command->input != WH_READS_INTO_FIRST)
        WH_TRY(wh_memory_check(run, job.dataset, command->keeps_much));
    WH_TRY(wh_command_build(command, &job, document));
    return wh_document_finish(run, document);
}

wh_status wh_command_run(const wh_command *command, wh_job job) {
    json_auto_t *document = NULL;
    WH_TRY(wh_command_answer(command, job, &document));
    if (!document)
        return WH_OK;
    if (command->finds && wh_args_has(job.args, "fail-on-findings") &&
        wh_json_size(document, "findings"))
        *job.exit_status = EXIT_FINDINGS;
    wh_output_form form = form_of(command, job.args);
    wh_page page = {.width = job.width, .csv = form == WH_AS_CSV};
    wh_status status = WH_OK;
    if (form == WH_AS_JSON) {
        status = wh_json_write(&page.text, document, !job.served);
        wh_buffer_put(&page.text, "\n");
    } else {
        wh_command_show(command, &page, document);
    }
    WH_AUTO(wh_buffer_free) wh_buffer text = page.text;
    WH_TRY(status);
    WH_TRY(wh_buffer_status(&text));
    return job.write(job.run, &text);
}
