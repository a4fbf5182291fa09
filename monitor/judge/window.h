/* One job's recent history, in memory. The store loads and saves it; all else in this folder is
 * pure, and works on it with `now` as an argument. window_rules.h says how much it must hold. */
#pragma once

#include "monitor/config/config.h"
#include "monitor/judge/states.h"

constexpr int MOST_PROBES = MOST_PROBES_OF_A_KIND * PROBE_KIND_COUNT;

/* A bit for each probe, by its number. */
typedef uint64_t ProbeSet;
#define PROBE_BIT(number) ((ProbeSet)1 << (number))

/* A sighting, and how noshow came by it. */
typedef struct {
    Sighting what;
    guint probe; /* its number */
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

/* How a run compares with those before it. Stored. */
typedef enum {
    LIKENESS_USUAL,
    LIKENESS_UNDECIDED, /* it has stated no success, and that is no news yet */
    LIKENESS_UNUSUAL,
    LIKENESS_COUNT,
} Likeness;

/* A run as it is stored. Times and usage are 0 unless the evidence states them. */
typedef struct {
    Time slot; /* with `ordinal`, its row */
    int64_t ordinal, number;
    Time first_seen, start, end;
    Outcome outcome; /* as stated */
    SlotState state; /* as judged, if it were alone: ok, running, unknown, failed, stuck, looping */
    Likeness likeness;
    int retries;
    Usage usage;        /* with the time from start to end, if no duration is stated */
    ProbeSet successes; /* the probes that stated one */
    bool had_no_work;
    bool had_unknown_status; /* on its way */
    char *link;
} RunRecord;

constexpr Seconds DELAY_NONE = -1;

/* From a slot to the time when its run could first be seen. */
typedef struct {
    Time slot;
    Seconds delay;
} Delay;

typedef enum {
    RETRIES_FINE,
    RETRIES_TOO_MANY,
    RETRIES_HABITUAL, /* some in each of HABITUAL_RETRIES runs in a row */
} RetryTrouble;

constexpr int HABITUAL_RETRIES = 5;

typedef struct {
    SlotState state;
    KindSet problems; /* the state's own, and those that it outranks or leaves alone */
    RetryTrouble retry_trouble;
    Time first_seen;
    Time last_start; /* of its last run */
    Time well_since; /* the beginning of its last run that proves the job well, or TIME_NONE */
    Time since;      /* when it took this state */
    Seconds delay;   /* what grace is learned from */
    int retries;
    bool going;   /* one of its runs is under way */
    bool settled; /* no probe has more to say; of a silence, that it has ended */
} Verdict;

/* What a row hands to the next, on behalf of all before it. This lets judging resume anywhere. */
typedef struct {
    Time reach;               /* evidence about any later time leaves these rows as they are */
    Time open_start;          /* the newest row with a start that its log has not closed */
    Time failed_at, stuck_at; /* only a run that began since then mends the one or the other */
    Time day;                 /* of the last run that had a cost, as a number of days */
    Cost day_cost;
    Seconds longest; /* of any run so far */
    int retry_streak, bad_streak;
    bool any_success; /* so the job is no daemon */
} Carry;

typedef struct {
    Time time;
    int64_t ordinal;
    Time opens, deadline;
    Verdict verdict;
    char *reason;    /* NULL if the state says it all: see slot_reason() */
    char *unusual;   /* what is unusual about one of its runs, or NULL */
    KindSet told;    /* the incidents that have taken this slot in */
    KindSet renewed; /* the problems that a further run has just added to it; not stored */
    Carry carry;
    uint64_t runs_digest; /* of its stored runs; 0 if it has none */
    GArray *new_runs;     /* of RunRecord: what the store is to put in their place; or NULL */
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
    Time not_before, token_expires; /* as in a Reading */
    Time says_ok_since;             /* these three are a log's habits: see log_habits.h */
    Time ends_runs_since;
    Time starts_only_until;
    char *error, *warning, *cause;
    bool changed;
} ProbeRecord;

/* window_rules.h says how its clocks relate. */
typedef struct {
    int64_t id;
    uint64_t fingerprint, schedule_fingerprint; /* as last judged; 0 for a new or removed job */
    Time horizon;                               /* nothing before this is expected */
    Time begin;                                 /* of expectations */
    Time final_before;   /* earlier rows are pruned, or of a job with(out) a schedule */
    Time schedule_since; /* new slots come at or after this */
    Time archived;       /* the store keeps what is older apart */
    Time judged, wake;
    Time overdue_at;    /* when a run will be overdue, unless it shows */
    Time unknown_since; /* when the newest due slot was first found unknown */
    int64_t serial;

    /* Of a member of a fleet. */
    int64_t fleet; /* the id of the fleet's own record */
    Time joined;
    Time retired; /* it is no member unless it runs after this */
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
    bool flapping;
    Time fine_since;                /* a flapping one stays open for `pace` after this */
    int64_t untold_runs;            /* further bad runs, which `pace` holds back */
    char *untold_reason;            /* of the last of them */
    ProbeSet blind_to;              /* the failing probes that have been told of */
    char *summary, *details, *link; /* as last told */
    char *audience;                 /* the notifiers that were told, a line each */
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
    GPtrArray *incidents; /* the open ones, and those resolved in the last `pace` */

    /* What the store is to delete. */
    GPtrArray *dropped_slots, *dropped_observations, *dropped_intervals;

    /* From before the window, oldest first, where the judge calls for them; else NULL. */
    Time last_sign;    /* the newest sighting that ends a silence */
    GArray *delays;    /* of Seconds */
    GArray *good_runs; /* of RunRecord, without links: those whose state is ok */
} Window;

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
/* Whether it names its run, by an id or by a file of its own. */
bool observation_names_run(const Observation *observation);
EvidenceForm observation_form(const Observation *observation);

/* The ordinal of the row of a run that this sighting opens. */
int64_t row_ordinal(const Observation *opener);

bool slot_has_problem(const Slot *slot, Kind kind);

/* An array of RunRecord that owns their links. */
GArray *run_records_new();

Slot *slot_copy(const Slot *slot);
void slot_free(Slot *slot);
void observation_free(Observation *observation);
void incident_free(Incident *incident);
void probe_record_clear(ProbeRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slot, slot_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observation, observation_free)
