#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "monitor/cli/cli.h"
#include "monitor/report/page/page.h"
#include "monitor/report/prometheus.h"

static char *html_file, *prometheus_file;

static const GOptionEntry options[] = {
    {"html", 0, 0, G_OPTION_ARG_FILENAME, &html_file, "Write a web page; - for standard output",
     "FILE"},
    {"prometheus", 0, 0, G_OPTION_ARG_FILENAME, &prometheus_file, "Write metrics, likewise",
     "FILE"},
    {},
};

static char *compose(Invocation *invocation, GError **error)
{
    if (!cli_open(invocation, STORE_READ, error))
        return nullptr;
    g_auto(Overview) overview = {};
    overview_load(&overview, invocation->store, invocation->config, nullptr, TIME_NONE, REPORT_ROWS,
                  invocation->now);
    g_autofree char *text =
        (html_file ? page_report : prometheus_report)(&overview, invocation->store);
    return store_commit(invocation->store, error) ? g_steal_pointer(&text) : nullptr;
}

static bool print(Invocation *invocation, GError **error)
{
    g_autofree char *text = compose(invocation, error);
    if (text)
        fputs(text, stdout);
    return text;
}

static bool save(const char *path, const char *text, gssize size, GError **error)
{
    return g_file_set_contents_full(path, text, size, G_FILE_SET_CONTENTS_CONSISTENT, 0644, error);
}

/* Opening the database makes root its owner for good, who may have no right to `path`. So a child
 * does that and prints the report, and this process saves it as the owner of the folder. */
static bool save_as_root(Invocation *invocation, const char *path, GError **error)
{
    int status = 0, printed = memfd_create("report", MFD_CLOEXEC);
    pid_t child = printed < 0 ? -1 : fork();
    if (child == 0 && dup2(printed, STDOUT_FILENO) >= 0)
        return print(invocation, error);
    if (child <= 0 || waitpid(child, &status, 0) < 0)
        return fail(error, "cannot make the report: %s", g_strerror(errno));
    if (!WIFEXITED(status))
        return fail(error, "cannot make the report: %s", g_strsignal(WTERMSIG(status)));
    invocation->status = WEXITSTATUS(status);
    if (invocation->status != EXIT_FINE)
        return true; /* the child has said why */

    g_autoptr(GMappedFile) report = g_mapped_file_new_from_fd(printed, FALSE, error);
    g_autofree char *folder = g_path_get_dirname(path);
    return report && cli_become_owner(folder, error) &&
           save(path, g_mapped_file_get_contents(report), (gssize)g_mapped_file_get_length(report),
                error);
}

static bool run(Invocation *invocation, GError **error)
{
    if (!html_file == !prometheus_file)
        return fail_usage(error, "choose one of --html FILE and --prometheus FILE");
    const char *path = html_file ? html_file : prometheus_file;
    if (g_str_equal(path, "-"))
        return print(invocation, error);

    /* Saving replaces whatever has the name, which must not be the likes of /dev/stdout. */
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail_usage(error, "%s is not a plain file; use - for standard output", path);
    if (geteuid() == 0)
        return save_as_root(invocation, path, error);
    g_autofree char *text = compose(invocation, error);
    return text && save(path, text, -1, error);
}

const Command report_command = {
    .name = "report",
    .usage = "--html FILE | --prometheus FILE",
    .summary = "Write a web page, or metrics for Prometheus",
    .options = options,
    .run = run,
};
