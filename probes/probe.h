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
    PROBE_COUNT,
} ProbeId;

/* How a kind's sightings relate to each other, which is all that the judge knows of it. */
typedef enum {
    EVIDENCE_COMMITS,  /* each stands alone */
    EVIDENCE_ENTRIES,  /* a start stays open until a later entry closes it */
    EVIDENCE_VERSIONS, /* each is a heartbeat, and overwrites the one before it in its file */
} EvidenceForm;

typedef struct ProbeKind ProbeKind;
typedef struct Probe Probe;

struct Probe {
    const ProbeKind *kind;
    const char *url;         /* with a scheme, or an absolute local path; NULL if `path` is set */
    const char *path;        /* a file in `repository` */
    const Probe *repository; /* the job's git probe, if `path` is set */
    const char *label;       /* where it reads, fit to show: no credentials or secret URL */
    bool optional;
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
} Document;

struct ProbeKind {
    const char *name;
    EvidenceForm form;
    const Setting *settings; /* its own, beside those of every probe */
    size_t options_size;
    int64_t max_size;

    /* Pure. Adds to the reading's sightings, and sets its `covers_from`, `cursor` and perhaps
     * `warning`. Errors name the cause; the caller adds the source. NULL for git, whose reader
     * takes commits. */
    bool (*read)(const Probe *probe, const Document *document, Reading *reading, GError **error);
};

extern const ProbeKind *const probe_kinds[PROBE_COUNT];

int64_t probe_max_size(const Probe *probe);
