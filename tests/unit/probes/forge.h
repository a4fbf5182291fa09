/* Drives a workflow's plan as its source would. */
#pragma once

#include "probes/readers/forge/plan.h"
#include "probes/readers/workflow.h"

#define FORGE_HOST "forge.example"
constexpr Time FORGE_NOW = 1790856000; /* 2026-10-01T12:00:00Z */

typedef struct {
    WorkflowOptions options;
    Time now, horizon;
    GBytes *cursor;
    Reading reading; /* of the last read */
    int questions;   /* in it */
} Follower;

/* The body must last until the next call. */
typedef Answer (*Answerer)(const Question *question, void *context);

static inline Follower follower_new(const char *forge)
{
    return (Follower){{"nightly.yml", forge}, FORGE_NOW, FORGE_NOW - 7 * DAY};
}

static inline void follower_clear(Follower *follower)
{
    reading_clear(&follower->reading);
    g_bytes_unref(follower->cursor);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Follower, follower_clear)

static inline bool follower_read(Follower *follower, Answerer answerer, void *context)
{
    Probe probe = {.kind = &workflow_probe, .options = &follower->options};
    Reading *reading = &follower->reading;
    reading_clear(reading);
    reading_init(reading);
    g_autoptr(ForgePlan) plan =
        forge_plan_new(&probe, FORGE_HOST, follower->cursor, follower->now, follower->horizon);
    follower->questions = 0;
    for (const Question *question; (question = forge_plan_next(plan)); follower->questions++) {
        Answer answer = answerer(question, context);
        answer.as_of = follower->now;
        if (!forge_plan_record(plan, &answer, &reading->error))
            return false;
    }
    GBytes *cursor = forge_plan_finish(plan, reading, &reading->error);
    if (!cursor)
        return false;
    g_bytes_unref(follower->cursor);
    follower->cursor = cursor;
    return true;
}

static inline const Sighting *follower_sighting(const Follower *follower, guint index)
{
    g_assert_cmpuint(index, <, follower->reading.sightings->len);
    return &g_array_index(follower->reading.sightings, Sighting, index);
}
