/* Private to this folder: reads libconfig's tree into structs, by tables of settings. */
#pragma once

#include <libconfig.h>

#include "monitor/config/config.h"

struct ConfigMemory {
    GStringChunk *strings;
    GPtrArray *blocks;
    GHashTable *patterns, *schedules; /* by their text, since many jobs share them */
    GHashTable *jobs;                 /* by name */
};

typedef struct {
    Config *config;
    const char *folder;       /* anchors relative paths */
    GHashTable *secret_files; /* name to content, so that each is read once */
    const char *trouble;      /* the last secret that could not be had */
    const char *hidden;       /* the last value that came from a file or the environment */
    PlaceType place;          /* of the probe that is being read */
    GError **error;
} Loader;

/* A table of settings, and the struct that it describes. */
typedef struct {
    const Setting *settings;
    void *target;
    uint64_t *fingerprint; /* takes in every value given; may be NULL */
} Section;

/* `sections` ends with one that has no settings. A member of `group` that none of them lists is an
 * error. `group` may be NULL. */
bool load_group(Loader *loader, const config_setting_t *group, const Section *sections);
bool load_presets(Loader *loader, const Section *section);
bool check_required(Loader *loader, const config_setting_t *group, const Section *section);

/* `node` is a string or a list of them. Returns NULL on error. */
const char *const *load_texts(Loader *loader, const config_setting_t *node);
const Schedule *load_schedule(Loader *loader, const config_setting_t *node, GTimeZone *zone,
                              const char **text);
bool check_notifier_names(Loader *loader, const config_setting_t *node, const char *const *names);

bool load_notifiers(Loader *loader, const config_setting_t *list);
bool load_jobs(Loader *loader, const config_setting_t *list, const config_setting_t *defaults);
bool load_probes(Loader *loader, const config_setting_t *group, const config_setting_t *defaults,
                 Job *job);
bool check_probe_defaults(Loader *loader, const config_setting_t *defaults);

/* NAME_file and NAME_env. They return NULL and set `trouble` if the secret cannot be had. */
const char *secret_from_file(Loader *loader, const config_setting_t *node, const char *name);
const char *secret_from_environment(Loader *loader, const config_setting_t *node, const char *name);
/* A key among the secrets is read now, while it can be, and named anew for this process alone. */
const char *secret_key_file(const char *path);
void remember_url(const char *url, bool whole);
void remember_header(const char *line);

/* The member of a group that may be NULL. */
const config_setting_t *member(const config_setting_t *group, const char *name);
const char *absolute_path(Loader *loader, const char *path);

/* Both last as long as the config. */
void *loader_allocate(Loader *loader, size_t size);
const char *loader_keep(Loader *loader, const char *text);

/* Set the loader's error, with the file and line of `node`, and return false. The second is for an
 * error that a callee has already put there. */
[[gnu::format(printf, 3, 4)]]
bool loader_fail(Loader *loader, const config_setting_t *node, const char *format, ...);
bool loader_locate(Loader *loader, const config_setting_t *node);
char *loader_place(const Loader *loader, const config_setting_t *node);
