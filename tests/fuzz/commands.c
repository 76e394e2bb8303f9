/* The parsers of files and of options' values, each inside a command that uses what it read. */
#include "commands/command.h"
#include "store/models.h"
#include "target.h"
#include "watch/store.h"

#include <archive.h>
#include <archive_entry.h>

enum { MOST_WORDS = 24 };

/* Asked before it has a format, libarchive reads past its own memory, where ASan does not look. */
__typeof__(archive_read_has_encrypted_entries) __real_archive_read_has_encrypted_entries,
    __wrap_archive_read_has_encrypted_entries;
int __wrap_archive_read_has_encrypted_entries(struct archive *archive) {
    EXPECT(archive_format(archive));
    return __real_archive_read_has_encrypted_entries(archive);
}

static wh_status discard(wh_run *run, const wh_buffer *text) {
    (void)run;
    return wh_buffer_status(text);
}

/* Each word $ stands for the next line of `values`. */
static wh_status run_line(wh_run *run, const char *line, wh_slice values) {
    WH_AUTO(wh_args_free) wh_args args = {0};
    const wh_option *tables[WH_MOST_TABLES];
    const char *words[MOST_WORDS] = {"--threads=1"};
    const wh_command *const *command = wh_commands;
    wh_slice rest = wh_slice_of(line);
    int exit_status = 0;
    for (const char *name = take_text(run, &rest, ' '); strcmp((*command)->name, name) != 0;)
        command++;
    for (size_t i = 1; rest.data; i++) {
        words[i] = take_text(run, &rest, ' ');
        if (strcmp(words[i], "$") == 0)
            words[i] = take_text(run, &values, '\n');
    }
    wh_command_tables(*command, tables);
    WH_TRY(wh_args_parse(run, tables, words, &args));
    return wh_command_run(*command, (wh_job){.run = run,
                                             .args = &args,
                                             .exit_status = &exit_status,
                                             .width = 100,
                                             .write = discard});
}

static wh_status as_values(wh_run *run, const target *self, wh_slice input) {
    return run_line(run, self->detail, input);
}

static wh_status as_file(wh_run *run, const target *self, wh_slice input) {
    write_file("input", input);
    return run_line(run, self->detail, input);
}

/* Form feeds cut the input into names and parts. A changed zip file would only fail its checksum.
 */
static wh_status as_workbook(wh_run *run, const target *self, wh_slice input) {
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    EXPECT(archive_write_open_filename(zip, "input") == ARCHIVE_OK);
    for (wh_slice rest = input; rest.data;) {
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, take_text(run, &rest, '\f'));
        archive_entry_set_filetype(entry, AE_IFREG);
        const char *part = take_text(run, &rest, '\f');
        if (*archive_entry_pathname(entry) && archive_write_header(zip, entry) == ARCHIVE_OK)
            archive_write_data(zip, part, strlen(part));
        archive_entry_free(entry);
    }
    archive_write_free(zip);
    return run_line(run, self->detail, input);
}

static wh_status as_zone(wh_run *run, const target *self, wh_slice input) {
    setenv("TZDIR", ".", 1);
    return as_file(run, self, input);
}

/* The C library's regcomp can take any time and memory over repeats, and is not on trial. */
static wh_status as_pattern(wh_run *run, const target *self, wh_slice input) {
    size_t repeats = 0;
    for (const char *at = input.data; *at; at++)
        repeats += *at == '{' || (*at == '\\' && wh_is_digit(at[1])) ? 9 : *at == '+' || *at == '*';
    WH_TRY(VERDICT(run, repeats < 4 && input.length < 100));
    return as_values(run, self, input);
}

/* The first line names the model. It is saved with a sound checksum, so that it gets read. */
static wh_status save_model(wh_run *run, wh_slice input) {
    const char *name = take_text(run, &input, '\n');
    WH_TRY(VERDICT(run, input.length));
    return wh_model_save(run, "models.whorl", name, 1, input);
}

static wh_status as_model(wh_run *run, const target *self, wh_slice input) {
    WH_TRY(VERDICT(run, strncmp(input.data, self->detail, strcspn(self->detail, "\n") + 1) == 0));
    WH_TRY(save_model(run, input));
    return run_line(run, strchr(self->detail, '\n') + 1, input);
}

static wh_status as_catalog(wh_run *run, const target *self, wh_slice input) {
    WH_AUTO(wh_phase_catalog_free) wh_phase_catalog catalog = {0};
    (void)self;
    WH_TRY(save_model(run, input));
    WH_TRY(wh_phase_catalog_load(run, "models.whorl", "x", &catalog));
    return wh_phase_catalog_save(run, "models.whorl", "x", &catalog);
}

/* The store has the counters of the process that the model is named after. */
static wh_status as_profiles(wh_run *run, const target *self, wh_slice input) {
    (void)self;
    WH_TRY(VERDICT(run, input.length));
    WH_TRY(wh_model_save(run, "watched.whorl", "watched profiles of redis", 1, input));
    WH_TRY(run_line(run, "report watched.whorl --only phases", input));
    WH_TRY(run_line(run, "profile watched.whorl", input));
    return run_line(run, "profile watched.whorl watched.whorl --folded --pprof cpu.pb.gz", input);
}

#define FORMAT(name)                                                                               \
    { name, as_file, "inspect input --start 2024-03-01 --input-format " name }

const target command_targets[] = {
    FORMAT("table"),
    FORMAT("esxtop"),
    FORMAT("perfmon"),
    FORMAT("powercli"),
    FORMAT("rvtools"),
    FORMAT("grafana"),
    FORMAT("cloudwatch"),
    FORMAT("datadog"),
    FORMAT("influx-csv"),
    FORMAT("influx"),
    FORMAT("sadf"),
    FORMAT("sar"),
    FORMAT("pidstat"),
    FORMAT("nmon"),
    FORMAT("dstat"),
    FORMAT("vmstat"),
    FORMAT("kubectl-top"),
    {"column", as_file, "inspect input --start 2024-03-01 --step 1m --input-format column"},
    FORMAT("perf"),
    FORMAT("alibaba"),
    FORMAT("thesis"),
    FORMAT("prometheus"),
    FORMAT("prometheus-json"),
    FORMAT("json"),
    FORMAT("cloudwatch-json"),
    FORMAT("azure"),
    FORMAT("zabbix"),
    FORMAT("pandas"),
    {"workbook", as_workbook, "inspect input"},
    {"any-format", as_file, "export input --tz Europe/Berlin"},
    {"encoding", as_file, "export input --input-format table"},
    {"archive", as_file, "inspect input"},
    {"zone", as_zone, "export local.csv --tz input"},
    {"labels", as_file, "inspect tiny.csv -o json --labels input"},
    {"hosts", as_file, "replay tiny.csv --current current.csv --hosts input"},
    {"current", as_file, "replay tiny.csv --hosts hosts.csv --current input"},
    {"plan", as_file, "replay tiny.csv --plan input"},
    {"rules", as_file, "plan tiny.csv --hosts hosts.csv --spare 0 --rules input"},
    {"selection", as_values, "inspect tiny.csv --from $ --to $ --role $ --labels labels.csv -l $"},
    {"columns", as_values, "inspect bare.csv --columns $"},
    {"span", as_values, "explain tiny.csv --during $ --baseline $"},
    {"shape", as_values, "plan tiny.csv --host-shape $ --growth $"},
    {"percentiles", as_values, "groups tiny.csv -k 2 --percentiles $"},
    {"pattern", as_pattern, "inspect tiny.csv -o json --name-pattern $"},
    {"saved-groups", as_model, "groups\ngroups tiny.csv --model models.whorl"},
    {"saved-phases", as_model, "phases of v2\nphases fleet.csv -e v2 --store models.whorl"},
    {"saved-workloads", as_model, "workloads\nidentify tiny.csv --library models.whorl"},
    {"saved-watch", as_catalog},
    {"saved-profiles", as_profiles},
    {0},
};
