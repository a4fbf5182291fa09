/* What the commands share. Each has a row in main.c. */
#pragma once

#include "monitor/history/job_list.h"
#include "monitor/report/table.h"
#include "monitor/store/store.h"

typedef enum {
    EXIT_FINE = 0,
    EXIT_INCIDENT = 1, /* `status` found one, or a stale last tick */
    EXIT_USAGE = 2,    /* or a bad config */
    EXIT_TROUBLE = 3,  /* noshow could not do its own job */
} ExitStatus;

typedef struct {
    char **arguments; /* after the command's name and options; never NULL */
    const char *config_path;
    Time now;
    bool pretending; /* --now was given */
    Format format;

    /* Set by the functions below, and freed when the command returns. */
    Config *config;
    Store *store;
    JobList jobs;

    ExitStatus status; /* for a command that succeeds; one that fails is judged by its error */
} Invocation;

#define ANY_NUMBER G_MAXUINT

typedef struct {
    const char *name, *usage, *summary;
    const GOptionEntry *options; /* its own; or NULL */
    bool is_listing;             /* takes --json and --csv */
    guint least_arguments, most_arguments;
    bool (*run)(Invocation *invocation, GError **error);
} Command;

extern const Command run_command, status_command, missed_command, slots_command, runs_command,
    explain_command, check_command, next_command, read_command, init_command, pause_command,
    resume_command, ack_command, reset_command, report_command, alarm_command;

/* Loads the config, and becomes the owner of its database. */
bool cli_load_config(Invocation *invocation, GError **error);

/* Also opens the database, begins a transaction, and lists the jobs. */
bool cli_open(Invocation *invocation, StoreMode mode, GError **error);

/* Root becomes the user who owns the file or else its folder, so that `sudo noshow` leaves nothing
 * that the service cannot write. */
bool cli_become_owner(const char *path, GError **error);

/* The jobs that the arguments name, or all of them if there are none. */
GPtrArray *cli_jobs(const Invocation *invocation, GError **error);

/* The --all of the commands that change jobs, which must be given if no job is named. */
extern gboolean cli_all;
#define ALL_OPTION {"all", 0, 0, G_OPTION_ARG_NONE, &cli_all, "Every job"}

/* Changes each job that the arguments name, all or none, and then prints the line that each added
 * to the report. */
typedef bool (*JobChange)(const Invocation *invocation, const Job *job, GString *report,
                          GError **error);
bool cli_change_jobs(Invocation *invocation, JobChange change, GError **error);

/* Whether the job is a member, and was named by its fleet or by --all. */
bool cli_names_whole_fleet(const Invocation *invocation, const Job *member);

/* Prints "noshow: …" on standard error, made harmless and redacted. */
[[gnu::format(printf, 1, 2)]]
void cli_complain(const char *format, ...);
void cli_complain_of_each(const GPtrArray *complaints);
