#include "monitor/cli/cli.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "monitor/config/file.h"

constexpr int LONGEST_COMPLAINT = 2000;
constexpr int MOST_REPORTED = 20;

gboolean cli_all;

bool cli_load_config(Invocation *invocation, GError **error)
{
    if (!invocation->config)
        invocation->config = config_load(invocation->config_path, error);
    return invocation->config && cli_become_owner(invocation->config->database, error);
}

bool cli_become_owner(const char *path, GError **error)
{
    struct stat status;
    g_autofree char *folder = g_path_get_dirname(path);
    if (geteuid() != 0 || (stat(path, &status) != 0 && stat(folder, &status) != 0) ||
        status.st_uid == 0)
        return true;

    const struct passwd *user = getpwuid(status.st_uid);
    gid_t group = user ? user->pw_gid : status.st_gid;
    if ((user ? initgroups(user->pw_name, group) : setgroups(0, nullptr)) != 0 ||
        setgid(group) != 0 || setuid(status.st_uid) != 0)
        return fail(error, "cannot become the owner of %s: %s", path, g_strerror(errno));
    return true;
}

bool cli_open(Invocation *invocation, StoreMode mode, GError **error)
{
    if (!cli_load_config(invocation, error))
        return false;
    invocation->store =
        store_open(invocation->config->database, mode, invocation->pretending, error);
    if (!invocation->store)
        return false;
    (mode == STORE_READ ? store_begin_reading : store_begin)(invocation->store);
    if (mode != STORE_READ)
        jobs_rename(invocation->store, invocation->config);
    job_list_load(&invocation->jobs, invocation->store, invocation->config);
    return store_check(invocation->store, error);
}

GPtrArray *cli_jobs(const Invocation *invocation, GError **error)
{
    if (!*invocation->arguments)
        return g_ptr_array_ref(invocation->jobs.jobs);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    for (char **name = invocation->arguments; *name; name++)
        if (!job_list_select(&invocation->jobs, *name, jobs, error))
            return nullptr;
    return g_steal_pointer(&jobs);
}

bool cli_names_whole_fleet(const Invocation *invocation, const Job *member)
{
    return member->fleet && (cli_all || g_strv_contains((const char *const *)invocation->arguments,
                                                        member->fleet->name));
}

bool cli_change_jobs(Invocation *invocation, JobChange change, GError **error)
{
    if (!cli_all == !*invocation->arguments)
        return fail_usage(error, "either name the jobs, or give --all");
    g_autoptr(GPtrArray) jobs =
        cli_open(invocation, STORE_WRITE, error) ? cli_jobs(invocation, error) : nullptr;
    g_autoptr(GString) report = g_string_new(nullptr);
    for (guint i = 0; jobs && i < jobs->len; i++)
        if (!change(invocation, jobs->pdata[i], report, error))
            return false;
    if (!jobs || !store_commit(invocation->store, error))
        return false;
    const char *line = report->str;
    for (int shown = 0; *line && shown < MOST_REPORTED; shown++, line = strchr(line, '\n') + 1)
        printf("%.*s\n", (int)strcspn(line, "\n"), line);
    if (*line)
        printf("And so for %u more.\n", jobs->len - MOST_REPORTED);
    return true;
}

void cli_complain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *raw = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *message = text_excerpt(raw, -1, LONGEST_COMPLAINT);
    fflush(stdout);
    fprintf(stderr, "noshow: %s\n", message);
}

void cli_complain_of_each(const GPtrArray *complaints)
{
    for (guint i = 0; i < complaints->len; i++)
        cli_complain("%s", (char *)complaints->pdata[i]);
}
