/* What is wrong with an agent and for how long. It is worked out from the manual and from the
 * truth, and uses nothing of the judge. Where the manual leaves room, so does this. */
#pragma once

#include "monitor/judge/states.h"
#include "tests/sim/host.h"

constexpr Seconds EARLY = 2 * MINUTE; /* the default of `early` */

typedef struct {
    Kind kind;
    TrueRun *run;     /* for a silence, the one before it */
    Time row;         /* its slot; with no schedule, its start or when the silence ran out */
    Time silent_from; /* TIME_NONE unless it is a silence */

    Time begins;      /* nothing can prove it before this */
    Time certain;     /* any evidence that can prove it does so by this */
    Time lasts_until; /* nothing can show that it is over before this */
    Time correctable; /* from then on, its own slot may no longer show it; or NEVER */

    /* What has become of it. */
    Time proven_at;
    Time due; /* when it must have been told by, if that is still to be checked */
    bool is_told;
} Problem;

/* Returns an array of Problem, by `begins`. */
GArray *problems_find(const Agent *agent);

/* Whether the reads so far prove it, all of the hosts having just been read. */
bool problem_is_proven(const Problem *problem, const Host *hosts, Time now);

/* Whether noshow may report this of the row at `row`, from what it had been shown by `seen_by`. */
bool accusation_is_fair(const Agent *agent, Kind kind, Time row, Time seen_by, Time now);

/* With no schedule: the times that its row may have. What another probe showed just before it joins
 * it, and so does anything within `grace` if its own start was lost. */
Span row_of_run(const TrueRun *run);

/* Whether the evidence allows that the slot's second run was this one, starting again. */
bool may_have_restarted(const TrueRun *run);

/* When a run that hangs or asks may, and must, count as stuck. */
Span stuck_between(const TrueRun *run);
