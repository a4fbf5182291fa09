#include "monitor/report/html.h"

#include "base/text.h"
#include "base/zone.h"
#include "monitor/alerts/wording.h"
#include "monitor/report/html_parts.h"

/* Jobs come worst first, so what these leave out matters least. */
#define MOST_INCIDENTS 50
#define MOST_FULL_JOBS 20
#define MOST_JOBS 1000
#define MOST_SLOTS 20000 /* shared among the jobs shown in full */

static const unsigned char style[] = {
#include "page.css.inc"
    0};

static const unsigned char script[] = {
#include "page.js.inc"
    0};

/* The policy lets the page load nothing, and run no script but its own. */
static void append_head(GString *page, const char *headline)
{
    guint8 digest[32];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, script, -1);
    g_checksum_get_digest(checksum, digest, &size);
    g_autofree char *hash = g_base64_encode(digest, size);

    html_append(page,
                "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
                "<meta name=robots content=noindex>\n"
                "<meta http-equiv=Content-Security-Policy content=\"default-src 'none';"
                " img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
                "<link rel=icon href='data:,'>\n<title>noshow: %s</title>\n",
                hash, headline);
    g_string_append_printf(page, "<style>\n%s</style>\n", style);
}

static const JobView *view_at(const Overview *overview, guint index)
{
    return overview->jobs->pdata[index];
}

static guint count_incidents(const Overview *overview)
{
    guint count = overview->incidents->len;
    for (guint i = 0; i < overview->jobs->len; i++)
        count += view_at(overview, i)->incidents->len;
    return count;
}

static char *headline_of(const Overview *overview)
{
    guint incidents = count_incidents(overview);
    if (overview->is_stale)
        return g_strdup("Nothing is being watched");
    return incidents ? g_strdup_printf("%u open incident%s", incidents, plural(incidents))
                     : g_strdup("No open incidents");
}

/* The zone that the jobs share, if they do. */
static GTimeZone *common_zone(const Config *config)
{
    for (size_t i = 1; i < config->job_count; i++)
        if (config->jobs[i].timezone != config->jobs[0].timezone)
            return zone_utc();
    return config->jobs[0].timezone;
}

static void append_warnings(GString *page, const Overview *overview, GTimeZone *zone)
{
    html_append(page,
                "<p class=warning id=old role=alert style='animation-delay:%ds'>This page is over"
                " %s old, and things may have changed. If reloading does not renew it, noshow may"
                " have stopped.</p>\n",
                (int)STALE_AFTER, duration_text(STALE_AFTER).text);
    if (!overview->last_tick)
        html_append(page, "<p class=warning>No tick has run yet. Start with"
                          " <code>noshow run</code>.</p>\n");
    else if (overview->is_stale)
        html_append(page,
                    "<p class=warning>The last tick was %s. See"
                    " <code>systemctl status noshow.timer</code>.</p>\n",
                    time_ago(overview->last_tick, overview->now).text);
    if (overview->waiting)
        html_append(page,
                    "<p class=warning>%u alert%s not yet delivered, the oldest from %s. See"
                    " <code>noshow check --notify</code>.</p>\n",
                    overview->waiting, plural(overview->waiting),
                    time_local(overview->waiting_since, zone).text);
}

static void append_header(GString *page, const Overview *overview, const char *headline)
{
    GTimeZone *zone = common_zone(overview->config);
    bool is_calm = overview_is_calm(overview);
    html_append(page,
                "<header><p class=brand>noshow</p>\n"
                "<h1 class=%s><i aria-hidden=true>%s</i>%s</h1>\n"
                "<p>%u job%s · as of <time id=made datetime=%s data-stale=%d>%s</time>"
                "<span id=age></span></p></header>\n",
                is_calm ? "calm" : "alarmed", is_calm ? "✓" : "!", headline, overview->jobs->len,
                plural(overview->jobs->len), time_iso(overview->now).text, (int)STALE_AFTER,
                time_format(overview->now, zone, "%a %-d %b %Y %H:%M %Z").text);
    append_warnings(page, overview, zone);
}

/* `job` is NULL for an incident of noshow's own. */
static void append_incident(GString *page, const Incident *incident, const Job *job, guint number,
                            Time now)
{
    g_autofree char *headline = job ? wording_headline(job, incident) : g_strdup(incident->summary);
    html_append(page,
                "<details class='incident %s'><summary><b>%s</b><span>%s</span>"
                "<small>opened %s%s</small></summary>",
                kind_names[incident->kind], kind_names[incident->kind], headline,
                time_ago(incident->opened, now).text,
                incident->acked     ? ", acknowledged"
                : incident->told_at ? ""
                                    : ", held back by a pause");
    if (incident->details && incident->told_at)
        html_append(page, "<p><small>As told on %s:</small>\n%s</p>",
                    time_local(incident->told_at, job ? job->timezone : zone_utc()).text,
                    incident->details);
    if (job && number < MOST_JOBS)
        html_append(page, "<p><a href=#job%u>Go to %s</a></p>", number, job->name);
    g_string_append(page, "</details>\n");
}

static void append_incidents(GString *page, const Overview *overview)
{
    guint count = count_incidents(overview), shown = 0;
    if (!count)
        return;
    g_string_append(page, "<section id=incidents class=card aria-label='Open incidents'>\n");
    for (; shown < overview->incidents->len; shown++)
        append_incident(page, overview->incidents->pdata[shown], NULL, 0, overview->now);
    for (guint i = 0; i < overview->jobs->len; i++) {
        const JobView *view = view_at(overview, i);
        for (guint j = 0; j < view->incidents->len && shown < MOST_INCIDENTS; j++, shown++)
            append_incident(page, view->incidents->pdata[j], view->job, i, overview->now);
    }
    if (shown < count)
        html_append(page, "<p class=more>And %u more: see <code>noshow status</code>.</p>\n",
                    count - shown);
    g_string_append(page, "</section>\n");
}

static void append_other_jobs(GString *page, const Overview *overview)
{
    guint count = overview->jobs->len;
    html_append(page,
                "<section id=others class=card><h2>%u more job%s</h2><table class=list>\n"
                "<tr><th>Job<th>State<th>Newest slot\n",
                count - MOST_FULL_JOBS, plural(count - MOST_FULL_JOBS));
    for (guint i = MOST_FULL_JOBS; i < MIN(count, MOST_JOBS); i++) {
        const JobView *view = view_at(overview, i);
        html_append(page, "<tr id=job%u><td>%s<td>", i, view->job->name);
        if (view->newest)
            html_state(page, view->newest->verdict.state);
        html_append(page, "<td>%s%s\n",
                    view->newest ? time_local(view->newest->time, view->job->timezone).text
                                 : "no runs yet",
                    view->incidents->len ? "; an incident is open" : "");
    }
    g_string_append(page, "</table>");
    if (count > MOST_JOBS)
        html_append(page, "<p class=more>For the last %u, see <code>noshow status</code>.</p>",
                    count - MOST_JOBS);
    g_string_append(page, "</section>\n");
}

static void append_footer(GString *page, const Overview *overview)
{
    g_string_append(page, "<footer><p class=legend>");
    for (SlotState state = 0; state < SLOT_STATE_COUNT; state++)
        html_state(page, state);
    g_string_append(page, "</p><p>A square that holds several slots shows the worst."
                          " Last tick: ");
    html_moment(page, overview->last_tick, common_zone(overview->config), overview->now);
    g_string_append_printf(page, ". noshow " NOSHOW_VERSION "</p></footer>\n<script>%s</script>\n",
                           script);
}

char *html_report(const Overview *overview, Store *store)
{
    GString *page = g_string_new(NULL);
    g_autofree char *headline = headline_of(overview);
    append_head(page, headline);
    append_header(page, overview, headline);
    g_string_append(page, "<main>\n");
    append_incidents(page, overview);

    guint in_full = MIN(overview->jobs->len, MOST_FULL_JOBS);
    for (guint i = 0; i < in_full; i++)
        html_job(page, view_at(overview, i), i, store, MOST_SLOTS / in_full, overview->now);
    if (overview->jobs->len > in_full)
        append_other_jobs(page, overview);
    g_string_append(page, "</main>\n");
    append_footer(page, overview);
    return g_string_free(page, FALSE);
}
