/* Secrets from files, systemd's credentials and the environment. */
#include "monitor/config/loader.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/redact.h"
#include "base/url.h"
#include "monitor/config/file.h"

constexpr int LARGEST_SECRET = 64 * 1024;

static const char *note_trouble(Loader *loader, const config_setting_t *node, const char *cause)
{
    g_autofree char *place = loader_place(loader, node);
    g_autofree char *trouble = g_strdup_printf("%s%s: %s", place, config_setting_name(node), cause);
    loader->trouble = loader_keep(loader, trouble);
    g_ptr_array_add(loader->config->troubles, (char *)loader->trouble);
    return nullptr;
}

/* A line break would let the value add a header to a request. */
static const char *accept_secret(Loader *loader, const config_setting_t *node, char *value)
{
    g_strstrip(value);
    if (!*value)
        return note_trouble(loader, node, "it is empty");
    if (strpbrk(value, "\r\n"))
        return note_trouble(loader, node, "it holds more than one line");
    return loader_keep(loader, value);
}

/* systemd names the files of a credential folder FOLDER_FILE. */
static char *find_credential(const char *name)
{
    const char *folder = g_getenv("CREDENTIALS_DIRECTORY");
    if (!folder)
        return nullptr;
    g_autofree char *id = g_strdelimit(g_strdup(name), "/", '_');
    g_autofree char *path = g_build_filename(folder, id, nullptr);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : nullptr;
}

const char *secret_from_file(Loader *loader, const config_setting_t *node, const char *name)
{
    const char *secret = g_hash_table_lookup(loader->secret_files, name);
    if (secret)
        return secret;

    const char *own_path = absolute_path(loader, name);
    /* The unit hands these to the service as credentials, so only root need read them. */
    bool is_handed_over = g_str_has_prefix(own_path, SYSTEM_FOLDER "secrets/");
    g_autofree char *credential =
        find_credential(is_handed_over ? own_path + strlen(SYSTEM_FOLDER) : name);
    const char *path = credential ? credential : own_path;
    g_autoptr(GError) cause = nullptr;
    g_autofree char *content = read_text_file(path, LARGEST_SECRET, &cause);
    if (!content)
        return note_trouble(loader, node, cause->message);
    if (!credential && !is_handed_over)
        g_ptr_array_add(loader->config->files, (char *)path);

    secret = accept_secret(loader, node, content);
    g_hash_table_insert(loader->secret_files, (char *)name, (char *)secret);
    return secret;
}

const char *secret_key_file(const char *path)
{
    /* They are kept as long as the process lives, which may load its config many times. */
    static GHashTable *copies;
    if (!path || !g_str_has_prefix(path, SYSTEM_FOLDER "secrets/"))
        return path;
    if (!copies)
        copies = g_hash_table_new(g_str_hash, g_str_equal);
    if (g_hash_table_contains(copies, path))
        return g_hash_table_lookup(copies, path);

    g_autofree char *credential = find_credential(path + strlen(SYSTEM_FOLDER));
    g_autofree char *key = read_text_file(credential ? credential : path, LARGEST_SECRET, nullptr);
    int copy = key ? memfd_create("key", MFD_CLOEXEC) : -1;
    if (copy < 0 || write(copy, key, strlen(key)) < 0)
        return path;
    char *name = g_strdup_printf("/proc/self/fd/%d", copy);
    g_hash_table_insert(copies, g_strdup(path), name);
    return name;
}

const char *secret_from_environment(Loader *loader, const config_setting_t *node, const char *name)
{
    g_autofree char *value = g_strdup(g_getenv(name));
    g_autofree char *cause = value ? nullptr : g_strdup_printf("$%s is not set", name);
    return value ? accept_secret(loader, node, value) : note_trouble(loader, node, cause);
}

/* A service may echo just the part of a URL that is the key. Plain words are left alone. */
static void remember_keys(const char *text)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "/?&=#", -1);
    for (char **part = parts; *part; part++)
        if (strlen(*part) >= 16 || (strlen(*part) >= 6 && strpbrk(*part, G_CSET_DIGITS)))
            redact_remember(*part);
}

void remember_url(const char *url, bool whole)
{
    UrlParts parts = url_parts(url);
    g_autofree char *login = g_strndup(parts.login, MAX(parts.host - parts.login, 1) - 1);
    const char *colon = strchr(login, ':');
    /* On the web, a name with no password is a token. */
    if (colon && colon[1])
        redact_remember(colon + 1);
    else if (parts.login != url && !g_str_has_prefix(url, "sftp://") &&
             !g_str_has_prefix(url, "ssh://"))
        redact_remember(login);

    if (whole)
        redact_remember(url);
    remember_keys(whole ? parts.path : parts.query);
}

void remember_header(const char *line)
{
    static const char *const harmless[] = {"Accept", "Content-", "User-Agent:", "Cache-Control:"};
    for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
        if (g_ascii_strncasecmp(line, harmless[i], strlen(harmless[i])) == 0)
            return;

    const char *value = strchr(line, ':') + 1;
    value += strspn(value, " ");
    redact_remember(value);
    if (strchr(value, ' '))
        redact_remember(strrchr(value, ' ') + 1);
}
