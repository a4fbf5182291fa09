#include "monitor/config/loader.h"

#include "base/error.h"

const config_setting_t *member(const config_setting_t *group, const char *name)
{
    return group ? config_setting_get_member(group, name) : nullptr;
}

void *loader_allocate(Loader *loader, size_t size)
{
    void *block = g_malloc0(MAX(size, 1));
    g_ptr_array_add(loader->config->memory->blocks, block);
    return block;
}

const char *loader_keep(Loader *loader, const char *text)
{
    return g_string_chunk_insert(loader->config->memory->strings, text);
}

const char *absolute_path(Loader *loader, const char *path)
{
    bool in_home = g_str_has_prefix(path, "~/");
    g_autofree char *absolute = in_home ? g_canonicalize_filename(path + 2, g_get_home_dir())
                                        : g_canonicalize_filename(path, loader->folder);
    return loader_keep(loader, absolute);
}

char *loader_place(const Loader *loader, const config_setting_t *node)
{
    if (!loader->config->path)
        return g_strdup("");
    if (!node || !config_setting_source_line(node))
        return g_strdup_printf("%s: ", loader->config->path);
    return g_strdup_printf("%s:%u: ", loader->config->path, config_setting_source_line(node));
}

bool loader_locate(Loader *loader, const config_setting_t *node)
{
    g_autofree char *place = loader_place(loader, node);
    g_prefix_error(loader->error, "%s", place);
    return false;
}

bool loader_fail(Loader *loader, const config_setting_t *node, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(loader->error, g_error_new_valist(NOSHOW_ERROR, ERROR_USAGE, format, args));
    va_end(args);
    return loader_locate(loader, node);
}
