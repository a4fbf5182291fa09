#include "monitor/store/incidents.h"

#include "monitor/store/query.h"

/* All but the last two serve for a plain Incident too, with which a JobIncident begins. */
static const Field incident_fields[] = {
    FIELD(Incident, id),
    FIELD(Incident, uid),
    ENUM_FIELD(Incident, kind, "kind", KIND_COUNT),
    FIELD(Incident, slot),
    FIELD(Incident, ordinal),
    FIELD(Incident, slots),
    FIELD(Incident, opened),
    FIELD(Incident, resolved),
    FIELD(Incident, told_at),
    FIELD(Incident, acked),
    FIELD(Incident, escalated),
    FIELD(Incident, reason),
    FIELD(Incident, summary),
    FIELD(Incident, details),
    FIELD(Incident, audience),
    FIELD(Incident, flapping),
    FIELD(Incident, fine_since),
    FIELD(Incident, untold_runs),
    FIELD(Incident, blind_to),
    FIELD(Incident, untold_reason),
    FIELD(Incident, link),
    FIELD_AS(JobIncident, job, "name"),
    FIELD_AS(JobIncident, job_id, "job_id"),
    {},
};

void store_load_incidents(Store *store, int64_t job, GPtrArray *incidents)
{
    Query *open =
        query(store, "SELECT * FROM incident WHERE resolved = 0 AND job = ?", incident_fields);
    query_collect(with_int(open, job), sizeof(Incident), incidents);
}

void store_load_resolved(Store *store, int64_t job, Time since, GPtrArray *incidents)
{
    Query *resolved =
        query(store, "SELECT * FROM incident WHERE job = ? AND resolved > ?", incident_fields);
    query_collect(with_int(with_int(resolved, job), MAX(since, 0)), sizeof(Incident), incidents);
}

void store_save_incident(Store *store, int64_t job, Incident *incident)
{
    Query *save = query(
        store,
        "REPLACE INTO incident VALUES (nullif(:id, 0), ?, :uid, :kind, :slot, :ordinal, :slots,"
        " :opened, :resolved, :told_at, :acked, :escalated, :reason, :summary, :details, :audience,"
        " :flapping, :fine_since, :untold_runs, :blind_to, :untold_reason, :link)"
        " RETURNING id",
        incident_fields);
    incident->id = query_run(with_fields(with_int(save, job), incident));
}

static void job_incident_free(JobIncident *item)
{
    g_free(item->job);
    incident_free(&item->incident);
}

GPtrArray *store_recent_incidents(Store *store, Time since)
{
    GPtrArray *incidents = g_ptr_array_new_with_free_func((GDestroyNotify)job_incident_free);
    Query *recent = query(store,
                          "SELECT incident.*, job.name, incident.job AS job_id"
                          " FROM incident LEFT JOIN job ON job.id = incident.job"
                          " WHERE resolved = 0 OR resolved >= ? ORDER BY +incident.id",
                          incident_fields);
    query_collect(with_int(recent, since), sizeof(JobIncident), incidents);
    return incidents;
}
