#include "probes/sources/git/ssh_process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "probes/sources/git/scratch.h"

constexpr int64_t LARGEST_FILE = 16 * MEGABYTE;

/* No file of the user's has a say (-F none), and nothing is asked or learned. */
static const char *const options[] = {
    "BatchMode=yes",
    "IdentityFile=key",
    "IdentitiesOnly=yes",
    "IdentityAgent=none",
    "PreferredAuthentications=publickey",
    "StrictHostKeyChecking=yes",
    "UserKnownHostsFile=known_hosts",
    "GlobalKnownHostsFile=none",
    "UpdateHostKeys=no",
    "LogLevel=ERROR",
    "SetEnv=GIT_PROTOCOL=version=2",
};

static char *file_or_usual(const char *path, const char *usual)
{
    return path ? g_strdup(path) : g_build_filename(g_get_home_dir(), ".ssh", usual, nullptr);
}

static char *known_hosts_of(const Access *access)
{
    return file_or_usual(access->known_hosts, "known_hosts");
}

/* ssh refuses a key that its group may read, that has CRLF or that lacks its last newline, and it
 * expands what it finds in a file's name. A copy has none of those. Sets errno. */
static bool copy_text(const char *path, const char *folder, const char *name)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    char buffer[16384];
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t count = -1;
    while (file >= 0 && text->len < LARGEST_FILE && (count = read(file, buffer, sizeof buffer)) > 0)
        for (ssize_t i = 0; i < count; i++)
            if (buffer[i] != '\r')
                g_string_append_c(text, buffer[i]);
    int cause = count > 0 ? EFBIG : errno;
    if (file >= 0)
        close(file);
    errno = cause;

    g_string_append_c(text, '\n');
    g_autofree char *copy = g_build_filename(folder, name, nullptr);
    const char *start = text->str + (g_str_has_prefix(text->str, "\xEF\xBB\xBF") ? 3 : 0);
    return count == 0 &&
           g_file_set_contents_full(copy, start, -1, G_FILE_SET_CONTENTS_NONE, 0600, nullptr);
}

static bool copy_keys(const Access *access, const char *folder, GError **error)
{
    g_autofree char *key = file_or_usual(access->key_file, "id_ed25519");
    g_autofree char *hosts = known_hosts_of(access);
    if (!copy_text(key, folder, "key"))
        return fail(error,
                    "cannot read %s: %s; set key_file to a private key that may read the "
                    "repository",
                    key, g_strerror(errno));
    /* If there is no such file, ssh's refusal leads to the advice on how to make it. */
    return copy_text(hosts, folder, "known_hosts") || errno == ENOENT ||
           fail(error, "cannot read %s (known_hosts): %s", hosts, g_strerror(errno));
}

static GStrv command_line(const GitAddress *address, const Access *access)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "ssh", "-F", "none", "-T", nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        g_strv_builder_add_many(words, "-o", options[i], nullptr);

    const char *user = access->user ? access->user : address->user;
    g_autofree char *port = g_strdup_printf("%d", address->port);
    if (user)
        g_strv_builder_add_many(words, "-l", user, nullptr);
    if (address->port >= 0)
        g_strv_builder_add_many(words, "-p", port, nullptr);

    /* The server's shell reads this. */
    g_autofree char *path = g_shell_quote(address->path);
    g_autofree char *command = g_strconcat("git-upload-pack ", path, nullptr);
    g_strv_builder_add_many(words, "--", address->host, command, nullptr);
    return g_strv_builder_end(words);
}

static bool spawn(SshProcess *process, const GitAddress *address, const Access *access,
                  GError **error)
{
    g_auto(GStrv) words = command_line(address, access);
    g_autoptr(GError) cause = nullptr;
    char *no_environment[] = {nullptr};
    if (!g_spawn_async_with_pipes(process->folder, words, no_environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, nullptr, nullptr,
                                  &process->pid, &process->input, &process->output,
                                  &process->errors, &cause))
        return g_error_matches(cause, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT)
                   ? fail(error, "there is no ssh program; install OpenSSH's client")
                   : fail(error, "cannot start ssh: %s", cause->message);
    g_unix_set_fd_nonblocking(process->input, TRUE, nullptr);
    g_unix_set_fd_nonblocking(process->output, TRUE, nullptr);
    g_unix_set_fd_nonblocking(process->errors, TRUE, nullptr);
    return true;
}

SshProcess *ssh_process_start(const GitAddress *address, const Access *access, GError **error)
{
    SshProcess *process = g_new(SshProcess, 1);
    *process = (SshProcess){.input = -1, .output = -1, .errors = -1, .folder = scratch_make(error)};
    if (process->folder && copy_keys(access, process->folder, error) &&
        spawn(process, address, access, error))
        return process;
    ssh_process_free(process);
    return nullptr;
}

void ssh_process_forget_keys(SshProcess *process)
{
    if (process->folder)
        scratch_remove(process->folder);
    g_clear_pointer(&process->folder, g_free);
}

void ssh_close_pipe(int *pipe)
{
    if (*pipe >= 0)
        close(*pipe);
    *pipe = -1;
}

void ssh_process_free(SshProcess *process)
{
    if (!process)
        return;
    ssh_close_pipe(&process->input);
    ssh_close_pipe(&process->output);
    ssh_close_pipe(&process->errors);
    if (process->pid > 0) {
        kill(process->pid, SIGKILL);
        waitpid(process->pid, nullptr, 0);
    }
    ssh_process_forget_keys(process);
    g_free(process);
}

static char *explain_host_key(const GitAddress *address, const Access *access, const char *said)
{
    g_autofree char *hosts = known_hosts_of(access);
    if (strstr(said, "HAS CHANGED") || strstr(said, "REVOKED"))
        return g_strdup_printf("the host key is not the one in %s (known_hosts); replace that line "
                               "only if the server's owner confirms the new key",
                               hosts);
    g_autofree char *port =
        address->port < 0 ? g_strdup("") : g_strdup_printf("-p %d ", address->port);
    return g_strdup_printf("the host key is not in known_hosts; add it with `ssh-keyscan %s%s >> "
                           "%s`, and compare its fingerprint with the one that the host publishes",
                           port, address->host, hosts);
}

char *ssh_explain(const GitAddress *address, const Access *access, const char *said)
{
    if (strstr(said, "Host key verification failed"))
        return explain_host_key(address, access, said);
    if (strstr(said, "Load key"))
        return g_strdup("key_file holds no private key; name the file without .pub");
    if (strstr(said, "Permission denied ("))
        return g_strdup("the server refused the key; check the user name, that key_file has no "
                        "passphrase, and that its public half is a deploy key of the repository");

    g_autofree char *words = text_excerpt(said, -1, EXCERPT_LENGTH);
    if (!*words)
        return g_strdup("the server hung up without a reason; it may be turning away logins");
    bool is_ssh = g_str_has_prefix(said, "ssh") || g_str_has_prefix(said, "kex_");
    return g_strdup_printf("%s%s; check %s", is_ssh ? "" : "the server says: ", words,
                           is_ssh ? "the host and the port"
                                  : "the path, and that the key may read it");
}
