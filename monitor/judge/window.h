/* One job's recent history, in memory. The store loads and saves it; all else in this folder is
 * pure, and works on it with `now` as an argument.
 *
 * A window is a window that always ends at the present. Slots from `judged_from` on are judged
 * again. Those before them are context: their runs may still claim a sighting. */
#pragma once

#include "monitor/config/config.h"
#include "monitor/judge/states.h"

/* A sighting, and how noshow came by it. */
typedef struct {
    Sighting what;
    guint probe; /* its place among the window's probes */
    const ProbeKind *kind;
    int64_t serial;     /* orders sightings of the same second */
    Time seen;          /* the read that first showed it */
    Time unseen_until;  /* the last good read that did not, or TIME_NONE */
    Time beating_since; /* the first of the like heartbeats that it stands for, or TIME_NONE */
    bool changed;
} Observation;

/* An interval is coverage, whose kind is the probe's number, or one of these. */
enum {
    INTERVAL_PAUSE = -1,
    INTERVAL_STOP = -2, /* the stop_file was there */
    INTERVAL_HALT = -3, /* the state file said "stopped"; a timeline counts it as the former */
};

typedef struct {
    int kind;
    Time from, until;
    bool changed;
} Interval;

/* A row is a slot of the schedule, a silence that ran out, or, with no schedule, a run. Runs have
 * ordinals from ROW_RUN up, which tell apart those of the same second. */
enum {
    ROW_SLOT = 0,
    ROW_SILENCE = 1,
    ROW_RUN = 2,
};

#define DELAY_NONE ((Seconds)-1)

typedef enum {
    RETRIES_FINE,
    RETRIES_TOO_MANY,
    RETRIES_HABITUAL, /* some in each of HABITUAL_RETRIES runs in a row */
} RetryTrouble;

#define HABITUAL_RETRIES 5

typedef struct {
    SlotState state;
    RetryTrouble retry_trouble;
    Time first_seen;
    Time last_start; /* of its last run */
    Time since;      /* when it took this state */
    Seconds delay;   /* what grace is learned from */
    int retries;
    bool settled; /* no probe has more to say; of a silence, that it has ended */
} Verdict;

/* What a row hands to the next, on behalf of all before it. This lets judging resume anywhere. */
typedef struct {
    Time reach;      /* evidence about any later time leaves these rows as they are */
    Time open_start; /* the newest row with a start that its log has not closed */
    Time stuck_at;
    int retry_streak, bad_streak;
} Carry;

typedef struct {
    Time time;
    int64_t ordinal;
    Time opens, deadline;
    Verdict verdict;
    char *reason;  /* NULL if the state says it all: see slot_reason() */
    unsigned told; /* a bit for each kind of incident that has taken this slot in */
    Carry carry;
    bool changed;
} Slot;

/* A job's probes are numbered as they first appear, and one that is removed keeps its record. */
typedef struct {
    ProbeKindId kind;     /* PROBE_KIND_COUNT for a number that is free */
    const Probe *probe;   /* NULL if it is not in the config */
    uint64_t fingerprint; /* of the settings that `cursor` was made with */
    GBytes *cursor;
    Time covers_from, covers_until; /* the coverage that the next read may prolong */
    Time read_at, tried_at, failing_since;
    Time idle_change; /* when it last changed without yielding a sighting, unless it has since */
    char *error, *warning;
    bool changed;
} ProbeRecord;

typedef struct {
    int64_t id;
    uint64_t fingerprint, schedule_fingerprint; /* as last judged; 0 for a new or removed job */
    Time horizon;                               /* nothing before this is expected */
    Time begin;                                 /* of expectations */
    Time era;            /* earlier rows are final: pruned, or of a job with(out) a schedule */
    Time schedule_since; /* new slots come at or after this */
    Time archived;       /* the store keeps what is older apart */
    Time judged, wake;
    Time unknown_since; /* when the newest due slot was first found unknown */
    int64_t serial;
} JobRecord;

typedef struct {
    int64_t id; /* 0 until stored */
    char *uid;
    Kind kind;
    Time slot; /* its first */
    int64_t ordinal;
    int64_t slots; /* how many still have the problem */
    char *reason;  /* of that first slot; for `watcher`, what is in trouble */
    Time opened, resolved;
    Time told_at; /* TIME_NONE while a pause holds it back */
    bool acked, escalated;
    char *summary, *details; /* as last told */
    char *audience;          /* the notifiers that were told, a line each */
    bool changed;
} Incident;

typedef struct {
    const Job *job;
    JobRecord record;
    ProbeRecord *probes;
    guint probe_count;

    Time loaded_from; /* rows and observations from here on are present */
    Time judged_from;
    Carry before; /* of the last row before `judged_from` */

    GPtrArray *slots;        /* by time and ordinal */
    GPtrArray *observations; /* by time and serial */
    GPtrArray *intervals;
    GPtrArray *incidents; /* the open ones, and those that this tick resolved */

    /* What the store is to delete. */
    GPtrArray *dropped_slots, *dropped_observations, *dropped_intervals;

    /* From before the window, where the job's settings call for them. */
    Time last_sign; /* the newest sighting that ends a silence */
    GArray *delays; /* of Seconds, oldest first; or NULL */
} Window;

#define MOST_PROBES (MOST_PROBES_OF_A_KIND * PROBE_KIND_COUNT)

/* Starts empty, with nothing loaded. */
void window_init(Window *window, const Job *job, const JobRecord *record);
void window_clear(Window *window);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Window, window_clear)

/* The record with this number, which is made if need be. */
ProbeRecord *window_probe(Window *window, guint number);

/* Gives each of the job's probes a record: the one that was made with its settings, else one of its
 * kind that is left over, else a new one. */
void window_match_probes(Window *window);
const char *window_probe_name(const Window *window, guint number);

void window_sort(Window *window);
Incident *window_open_incident(const Window *window, Kind kind);

/* Each moves the items for which `unwanted` holds to the window's dropped ones. */
typedef bool (*Unwanted)(const void *item, const void *context);
void window_drop(GPtrArray *items, GPtrArray *dropped, Unwanted unwanted, const void *context);

/* Whether it says anything about the job's runs, as a future time or another branch does not. */
bool observation_counts(const Observation *observation);
/* Whether it shows a run, as a skip or a stop does not. */
bool observation_shows_run(const Observation *observation);
EvidenceForm observation_form(const Observation *observation);

/* The ordinal of the row of a run that this sighting opens. */
int64_t row_ordinal(const Observation *opener);

bool slot_has_problem(const Slot *slot, Kind kind);

void slot_free(Slot *slot);
void observation_free(Observation *observation);
void incident_free(Incident *incident);
void probe_record_clear(ProbeRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slot, slot_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observation, observation_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Incident, incident_free)
