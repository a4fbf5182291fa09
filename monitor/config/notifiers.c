/* The `notifiers` list. */
#include "monitor/config/loader.h"

#include "base/spelling.h"
#include "monitor/config/kinds.h"
#include "monitor/config/tables.h"

const Setting notifier_settings[] = {
    SETTING(Notifier, name, SETTING_TEXT),
    {.name = "type", .type = SETTING_NESTED},
    SETTING(Notifier, kinds, SETTING_TEXTS, .choices = kind_names),
    {.name = "ca_file", .type = SETTING_FILE, .offset = offsetof(Notifier, access.ca_file)},
    {.name = "timeout",
     .type = SETTING_DURATION_LIMIT,
     .offset = offsetof(Notifier, access.timeout)},
    {},
};

static const NotifierKind *find_kind(Loader *loader, const config_setting_t *group)
{
    const config_setting_t *node = config_setting_is_group(group) ? member(group, "type") : nullptr;
    const char *type = node ? config_setting_get_string(node) : nullptr;
    if (!type) {
        loader_fail(loader, group, "a notifier is a group with a type: { type = \"slack\"; … }");
        return nullptr;
    }

    Spelling spelling = {.typed = type};
    for (const NotifierKind *const *kind = notifier_kinds; *kind; kind++) {
        if (g_ascii_strcasecmp((*kind)->name, type) == 0)
            return *kind;
        spelling_consider(&spelling, (*kind)->name);
    }
    spelling_fail(&spelling, "notifier type", loader->error);
    loader_locate(loader, node);
    return nullptr;
}

static bool load_notifier(Loader *loader, const config_setting_t *group, Notifier *notifier)
{
    const NotifierKind *kind = find_kind(loader, group);
    if (!kind)
        return false;
    *notifier = (Notifier){.kind = kind,
                           .name = kind->name,
                           .access.ca_file = loader->config->ca_file,
                           .options = loader_allocate(loader, kind->options_size)};

    const Section sections[] = {
        {kind->settings, notifier->options}, {notifier_settings, notifier}, {}};
    loader->trouble = nullptr;
    if (!load_presets(loader, sections) || !load_group(loader, group, sections) ||
        !check_required(loader, group, sections))
        return false;
    if (config_notifier(loader->config, notifier->name, nullptr))
        return loader_fail(loader, group, "there is already a notifier named \"%s\"",
                           notifier->name);

    notifier->trouble = loader->trouble;
    return notifier->trouble || !kind->check || kind->check(notifier, loader->error) ||
           loader_locate(loader, group);
}

bool load_notifiers(Loader *loader, const config_setting_t *list)
{
    Config *config = loader->config;
    if (list && !config_setting_is_list(list))
        return loader_fail(loader, list, "notifiers must be a list: notifiers = ( { … } );");
    if (!list || config_setting_length(list) == 0) {
        config->notifiers = &stdout_notifier;
        config->notifier_count = 1;
        return true;
    }

    Notifier *notifiers = loader_allocate(loader, config_setting_length(list) * sizeof *notifiers);
    config->notifiers = notifiers;
    for (int i = 0; i < config_setting_length(list); i++, config->notifier_count++)
        if (!load_notifier(loader, config_setting_get_elem(list, i), &notifiers[i]))
            return false;
    return true;
}

bool check_notifier_names(Loader *loader, const config_setting_t *node, const char *const *names)
{
    for (; node && *names; names++)
        if (!config_notifier(loader->config, *names, loader->error))
            return loader_locate(loader, node);
    return true;
}
