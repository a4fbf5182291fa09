/* A probe is one kind of evidence at one place. */
#pragma once

#include "base/setting.h"
#include "base/transfer.h"
#include "probes/sighting.h"

/* The rows of probe_kinds[]. Stored in the database, so new ones go at the end. */
typedef enum {
    PROBE_GIT,
    PROBE_LOG,
    PROBE_STATE,
    PROBE_TRANSCRIPT,
    PROBE_WORKFLOW,
    PROBE_KIND_COUNT,
} ProbeKindId;

/* How a kind's sightings relate to each other, which is all that the judge knows of it. */
typedef enum {
    EVIDENCE_COMMITS,  /* each stands alone */
    EVIDENCE_ENTRIES,  /* a start stays open until a later entry closes it */
    EVIDENCE_VERSIONS, /* each is a heartbeat, and overwrites the one before it in its file */
    EVIDENCE_RUNS,     /* each is the present state of the run that its `run_id` names */
} EvidenceForm;

/* What a kind's `url` names. */
typedef enum {
    PLACE_FILE, /* which may lie in the job's repository instead, at `path` */
    PLACE_REPOSITORY,
    PLACE_FORGE, /* a repository's web address; by default that of the job's repository */
} PlaceType;

typedef struct ProbeKind ProbeKind;
typedef struct Probe Probe;

struct Probe {
    const ProbeKind *kind;
    const char *name; /* the kind's, and a number if the job has several of it: "log 2" */
    const char *url; /* with a scheme, user@host:path, or an absolute path; NULL if `path` is set */
    const char *path;        /* a file in `repository` */
    const Probe *repository; /* the job's git probe, if `path` is set */
    const char *label;       /* where it reads, fit to show: no credentials or secret URL */
    bool optional;
    const GRegex *each; /* its first group names a member of a fleet; or NULL */
    Access access;
    int64_t max_size;    /* of one file or reply; 0 for the kind's own */
    GTimeZone *timezone; /* of times written with none */
    void *options;       /* the struct that the kind's settings describe */

    uint64_t fingerprint; /* of all that decides what it sees; credentials are no part of it */
    const char *trouble;  /* why it cannot be read at all, as when a token file is missing */
};

/* A file's bytes, as a reader gets them. */
typedef struct {
    const char *name; /* its path or URL path, which may hold a date */
    const char *data; /* untrusted: any bytes, with no NUL promised after them */
    size_t size;

    Time now;
    Time horizon;    /* of the sightings older than this, only the newest is wanted */
    GBytes *cursor;  /* what the reader returned for this file last time, or NULL */
    bool first_read; /* of the probe: what is there may have been there for any length of time */
    uint64_t offset; /* of `data` in the file: 0, or the `resume_at` of the last read */
    bool is_match;   /* of a pattern with `*`: a run's own file, or one part of a log */
    Time changed_at; /* of the commit that made this version, if the source knows it */
} Document;

struct ProbeKind {
    const char *name;
    EvidenceForm form;
    PlaceType place;
    const char *noun;        /* for one sighting, in messages */
    const Setting *settings; /* its own, beside those of every probe */
    size_t options_size;
    int64_t max_size;

    /* Pure. Adds to the reading's sightings, and sets its `covers_from`, `cursor` and perhaps
     * `warning`. Errors name the cause; the caller adds the source. NULL unless its place is a
     * file. */
    bool (*read)(const Probe *probe, const Document *document, Reading *reading, GError **error);

    /* Appends a sentence for each failure that the probe would miss if the job had no other; or
     * NULL. */
    void (*advise)(const Probe *probe, bool expects_runs, GPtrArray *sentences);
};

extern const ProbeKind *const probe_kinds[PROBE_KIND_COUNT];

/* The first kind that reads such a place. */
const ProbeKind *probe_kind_at(PlaceType place);

int64_t probe_max_size(const Probe *probe);

/* The member of a fleet that a path, an opening line or a subject names, as harmless text; or NULL.
 * `text` is any bytes. Sets the error as pattern_matches() does. Free the result. */
char *probe_member(const Probe *probe, const char *text, size_t size, GError **error);
