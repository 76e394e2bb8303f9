/* The table of commands, which every entry point shares. */
#pragma once

#include "commands/urls.h"
#include "document/json.h"
#include "document/page.h"
#include "study/results.h"

enum { WH_OWN_TABLES = 9, WH_MOST_TABLES = WH_OWN_TABLES + 6 };

typedef enum { WH_AS_TABLE, WH_AS_JSON, WH_AS_CSV } wh_output_form;

typedef struct wh_job {
    wh_run *run;
    const wh_args *args;
    const wh_dataset *dataset; /* What the filters select, of every kind. */
    wh_studies *studies;       /* Of that dataset, while a document is being built. */
    const json_t *report; /* The sections so far, while it builds one of a report's. Else NULL. */
    wh_shelf *shelf;      /* Where a server keeps results for later requests, or NULL, */
    uint64_t revision;    /* and its store's revision. */
    int *exit_status;     /* A command that succeeds may still set this to other than 0. */
    bool on_terminal;
    bool served;   /* It writes no file, and its JSON is not indented. */
    bool embedded; /* It runs in another program, and writes no file that it is not told to. */
    wh_output_form form;
    size_t width;
    wh_status (*write)(wh_run *run, const wh_buffer *text);
    /* wh_fetch_urls, where an input may be a URL. */
    wh_status (*fetch)(const struct wh_job *job, wh_strings *paths, wh_load_options *options,
                       wh_fetched *out);
    void *user;               /* For a command that is not in the table. */
    const wh_builder *series; /* Samples in memory, which are read in place of paths. */
} wh_job;

typedef enum {
    WH_READS_NOTHING,
    WH_READS_ITS_OWN,    /* Its operands are not inputs. */
    WH_READS_ALL,        /* Its operands are inputs. */
    WH_READS_INTO_FIRST, /* The first is where it writes. */
} wh_command_input;

typedef struct {
    const char *name, *operands, *summary;
    wh_command_input input;
    bool input_is_optional;                      /* Without any, its dataset is empty. */
    const wh_option *options[WH_OWN_TABLES + 1]; /* Its own tables, and then NULL. */
    bool keeps_much; /* Its results need much memory for each entity: see wh_memory_check. */
    bool finds;      /* Its document counts `findings`, so it takes --fail-on-findings. */
    /* Refuses options that do not go together, before any input is read. May be NULL. */
    wh_status (*check)(wh_run *run, const wh_args *args);

    /* Tells the study what `build` will read, so that several analyses share a pass. May be NULL.
     */
    wh_status (*expect)(const wh_job *job);
    /* A command makes a document and has two ways to show it, */
    wh_status (*build)(const wh_job *job, json_t **document);
    void (*show)(wh_page *page, const json_t *document);
    void (*csv)(wh_page *page, const json_t *document);
    /* or writes as it goes. */
    wh_status (*stream)(const wh_job *job);
} wh_command;

extern const wh_command wh_report_command, wh_groups_command, wh_inspect_command, wh_export_command,
    wh_factors_command, wh_correlate_command, wh_dominant_command, wh_rules_command,
    wh_plan_command, wh_replay_command, wh_rightsize_command, wh_import_command,
    wh_simulate_command, wh_outliers_command, wh_explain_command, wh_phases_command,
    wh_anomalies_command, wh_learn_command, wh_identify_command, wh_watch_command,
    wh_collect_command, wh_attention_command, wh_describe_command, wh_verify_command,
    wh_prune_command, wh_compare_command, wh_profile_command;

/* Those that the library has too: all but watch, collect and serve. Ends with NULL. */
extern const wh_command *const wh_commands[];
/* NULL if there is none. */
const wh_command *wh_command_named(const char *name);
extern const wh_option wh_general_options[];

/* The option tables that the command takes, its own first, and then NULL. */
void wh_command_tables(const wh_command *command, const wh_option *tables[WH_MOST_TABLES]);

/* The command's document for an open dataset, without warnings. */
wh_status wh_command_build(const wh_command *command, const wh_job *job, json_t **document);
/* Takes the threads, the seed and the like from the flags that were given. */
void wh_command_settle(wh_run *run, const wh_args *args);
/* Opens the job's inputs as the command wants them. `fetched` must last as long as the dataset. */
wh_status wh_command_load(const wh_command *command, const wh_job *job, wh_fetched *fetched,
                          wh_dataset *dataset);
/* Opens the inputs, unless the job has a dataset, and runs the command. It leaves `document` NULL
 * if the command writes as it goes. */
wh_status wh_command_answer(const wh_command *command, wh_job job, json_t **document);
/* Adds the document to the page: its CSV, or its text for people. */
void wh_command_show(const wh_command *command, wh_page *page, const json_t *document);
/* Answers, and writes the answer. `job` needs no dataset or form. */
wh_status wh_command_run(const wh_command *command, wh_job job);

/* Of a team's ranks, only the leader makes the document, which can be large. The others call this.
 */
static inline wh_status wh_job_leave_document(json_t **document) {
    *document = json_null();
    return WH_OK;
}

/* Refuses an option that would make a store under a name that does not say so. */
wh_status wh_check_store_option(wh_run *run, const wh_args *args, const char *name);
/* For a command whose document has only a `summary` to show. */
void wh_show_summary(wh_page *page, const json_t *document);

#define WH_FILTER_OPTION                                                                           \
    {                                                                                              \
        "filter", WH_WHOLE, "0-4",                                                                 \
            "Drop system counters (1), extremes (2), spare rollups (3), instances (4, the "        \
            "default).",                                                                           \
            .most = 4                                                                              \
    }
