#include "monitor/report/page/page.h"

#include "base/text.h"
#include "base/zone.h"
#include "monitor/alerts/anchor.h"
#include "monitor/report/page/job.h"
#include "monitor/report/page/jobs.h"
#include "monitor/report/page/markup.h"

constexpr int MOST_BYTES = 950000; /* before the footer and the script */

/* In the list at the top. Jobs come worst first, and each shows its own incidents too. */
constexpr int UNFOLDED_INCIDENTS = 6;
constexpr int MOST_INCIDENTS = 50;

static const unsigned char style[] = {
#embed "page.css" suffix(, 0)
};

static const unsigned char script[] = {
#embed "page.js" suffix(, 0)
};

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
                "<meta name=robots content=noindex>\n<meta name=referrer content=no-referrer>\n"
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

/* It stays in view wherever a link leads. */
static void append_bar(GString *page, const Overview *overview, GTimeZone *zone)
{
    html_append(page,
                "<div id=bar%s style='--stale:%ds'><p><a class=brand href=#top>noshow</a><span>"
                "<b id=old>This page is old. </b>%sAs of <time id=made datetime=%s"
                " data-stale=%d>%s</time></span></p></div>\n",
                overview->is_stale ? " class=unwatched" : "", (int)STALE_AFTER,
                overview->is_stale ? "Nothing is being watched. " : "",
                time_iso(overview->now).text, (int)STALE_AFTER,
                time_format(overview->now, zone, "%a %-d %b %Y %H:%M %Z").text);
}

static void append_warnings(GString *page, const Overview *overview, GTimeZone *zone)
{
    g_string_append(page, "<p class=warning id=renew>Things may have changed since this page was"
                          " made. If reloading does not renew it, noshow may have stopped.</p>\n"
                          "<noscript><p class=more id=astray>If a link to a job or a slot led"
                          " here, that is no longer on the page.</p></noscript>\n");
    if (!overview->last_tick) {
        g_string_append(page, "<p class=warning>No tick has run yet. Start with"
                              " <code>noshow run</code>.</p>\n");
    } else if (overview->is_stale) {
        g_string_append(page, "<p class=warning>The last tick was on ");
        html_moment(page, overview->last_tick, zone);
        g_string_append(page, ". See <code>systemctl status noshow.timer</code>.</p>\n");
    }
    if (overview->config->notifiers == &stdout_notifier)
        g_string_append(page,
                        "<p class=note>Alerts reach nobody: the config has no notifiers.</p>\n");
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
    append_bar(page, overview, zone);
    html_append(page,
                "<main><header><h1 class=%s><i aria-hidden=true>%s</i>%s</h1><p>%u job%s</p>"
                "</header>\n",
                is_calm ? "calm" : "alarmed", is_calm ? "✓" : "!", headline, overview->jobs->len,
                plural(overview->jobs->len));
    append_warnings(page, overview, zone);
}

static void append_incident_link(GString *page, const Job *job, const Incident *incident)
{
    g_autofree char *problem = incident_problem(job, incident),
                    *anchor = page_anchor(job->name, TIME_NONE);
    html_append(page, "<a class=incident href=#%s>", anchor);
    html_badge(page, incident->kind);
    html_append(page, "<span><b>%s</b>: %s%s</span></a>\n", job->name, problem,
                incident_status(incident));
}

static void append_incidents(GString *page, const Overview *overview)
{
    guint count = count_incidents(overview) - overview->incidents->len, shown = 0;
    if (!count && !overview->incidents->len)
        return;
    g_string_append(page, "<nav id=incidents class=card aria-label='Open incidents'>\n");
    for (guint i = 0; i < overview->incidents->len; i++) {
        const Incident *own = overview->incidents->pdata[i];
        html_incident(page, own, own->summary, common_zone(overview->config));
    }
    for (guint i = 0; i < overview->jobs->len; i++) {
        const JobView *view = view_at(overview, i);
        for (guint j = 0; j < view->incidents->len && shown < MOST_INCIDENTS; j++) {
            if (shown++ == UNFOLDED_INCIDENTS)
                html_append(page, "<details class=fold><summary>%u more</summary>",
                            count - UNFOLDED_INCIDENTS);
            append_incident_link(page, view->job, view->incidents->pdata[j]);
        }
    }
    if (shown < count)
        html_append(page, "<p class=more>The other %u stand with their jobs below.</p>\n",
                    count - shown);
    g_string_append(page, shown > UNFOLDED_INCIDENTS ? "</details></nav>\n" : "</nav>\n");
}

static void append_footer(GString *page, const Overview *overview)
{
    g_string_append(page, "<footer><p class=legend>");
    for (SlotState state = 0; state < SLOT_STATE_COUNT; state++)
        html_mark(page, mark_of_state(state));
    html_mark(page, mark_of_warning(KIND_RETRIES));
    html_mark(page, mark_of_warning(KIND_UNUSUAL));
    g_string_append(page, "</p><p>A square that holds several slots shows the worst. ");
    if (overview->last_tick) {
        g_string_append(page, "Last tick: ");
        html_moment(page, overview->last_tick, common_zone(overview->config));
        g_string_append(page, ". ");
    }
    g_string_append_printf(page, "noshow " NOSHOW_VERSION "</p></footer>\n<script>%s</script>\n",
                           script);
}

char *page_report(const Overview *overview, Store *store)
{
    GString *page = g_string_new(nullptr);
    g_autofree char *headline = headline_of(overview);
    append_head(page, headline);
    append_header(page, overview, headline);
    append_incidents(page, overview);
    html_jobs(page, overview, store, MOST_BYTES);
    g_string_append(page, "</main>\n");
    append_footer(page, overview);
    return g_string_free(page, FALSE);
}
