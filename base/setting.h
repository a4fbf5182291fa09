/* Tables of settings. Probes and notifiers declare theirs; monitor/config fills the structs that
 * they describe, and owns every value put there. A setting that is not given stays zero. */
#pragma once

#include <stddef.h>

typedef enum {
    SETTING_TEXT,           /* const char *; one of `choices`, if there are any */
    SETTING_TEXTS,          /* const char *const *, ending in NULL; from one string or a list */
    SETTING_HEADERS,        /* as TEXTS: "Name: value" lines, whose values are secrets */
    SETTING_SECRET,         /* const char *; may be given as NAME_file or NAME_env */
    SETTING_SECRET_URL,     /* as SECRET, with a scheme that is one of `choices` */
    SETTING_URL,            /* const char *: an https or http URL that is shown to people */
    SETTING_LOCATION,       /* const char *: a URL or absolute path; secret if NAME_file or _env */
    SETTING_FILE,           /* const char *: an absolute path */
    SETTING_FLAG,           /* bool */
    SETTING_COUNT,          /* int64_t, at least 1 */
    SETTING_COUNT_LIMIT,    /* int64_t, at least 0; NEVER for "none" */
    SETTING_DURATION,       /* Seconds */
    SETTING_DURATION_LIMIT, /* Seconds, above 0; NEVER for "none" */
    SETTING_COST_LIMIT,     /* int64_t millionths of a dollar; NEVER for "none" */
    SETTING_SIZE,           /* int64_t bytes, from "64MB" */
    SETTING_PATTERN,        /* const GRegex *, for base/pattern.h */
    SETTING_ZONE,           /* GTimeZone * */
    SETTING_NESTED,         /* a group or list that the table's owner reads itself */
} SettingType;

/* A table ends with a row that has no name. */
typedef struct {
    const char *name;
    size_t offset;
    const char *const *choices;
    const char *preset; /* read as if the user had written it, when the setting is not given */
    SettingType type;
    bool required;
} Setting;

/* A row for the field of the same name: SETTING(Probe, url, SETTING_LOCATION, .required = true) */
#define SETTING(Struct, field, ...)                                                                \
    {.name = #field, .offset = offsetof(Struct, field), .type = __VA_ARGS__}
