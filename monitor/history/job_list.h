/* The jobs that are watched: those of the config, with each fleet's members in its place. A fleet
 * stands there itself until it has one. */
#pragma once

#include "monitor/config/config.h"
#include "monitor/store/store.h"

typedef struct {
    const Config *config;
    GPtrArray *jobs;    /* of Job, in the config's order; members by name */
    GPtrArray *members; /* owns those that are not the config's */
} JobList;

void job_list_load(JobList *list, Store *store, const Config *config);
void job_list_clear(JobList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobList, job_list_clear)

/* Adds to `jobs` the job of that name, or all members of that fleet, unless it has them. Fails,
 * with the nearest name, if there is none. */
bool job_list_select(const JobList *list, const char *name, GPtrArray *jobs, GError **error);

const Job *job_list_first_member(const JobList *list, const Job *fleet);

/* Gives each job's `was` its effect in the database. Takes the write lock only if it must. */
void jobs_rename(Store *store, const Config *config);
