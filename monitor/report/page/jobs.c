#include "monitor/report/page/jobs.h"

#include "base/text.h"
#include "monitor/alerts/anchor.h"
#include "monitor/report/page/history.h"
#include "monitor/report/page/job.h"
#include "monitor/report/page/markup.h"

constexpr int MOST_CARDS = 20;
constexpr int MOST_CHARTED = 100;
constexpr int MOST_SLOTS = 20000; /* in all charts; it bounds the time that a page takes */

/* There is this much room for detail even if the names of the jobs alone fill the page. */
constexpr gssize LEAST_ROOM = 200000;
constexpr int GROUP_BYTES = 500; /* set aside for the heading of each */

typedef struct {
    const JobView *view;
    JobForm form;
    GString *text;
} Part;

typedef struct {
    Part *parts;
    guint count;
    Store *store;
    Time now;
    gssize room; /* in bytes */
    guint slots_read;
} Layout;

/* From 0, for a job with nothing to tell, to 2, for one with an open incident. */
static int urgency(const JobView *view)
{
    bool has_news = view->pause.until;
    for (guint i = 0; i < view->slots->len; i++)
        has_news |= slot_had_trouble(view->slots->pdata[i]);
    for (guint i = 0; i < view->probe_count; i++)
        has_news |= view->probes[i].error || view->probes[i].warning;
    return view->incidents->len ? 2 : has_news;
}

static int most_urgent_first(const void *left, const void *right)
{
    const Part *a = *(Part *const *)left, *b = *(Part *const *)right;
    int order = urgency(b->view) - urgency(a->view);
    return order ? order : a->form.is_row - b->form.is_row;
}

/* Writes the part anew in more detail, unless that would leave less room than `reserve`. */
static bool enlarge(Layout *layout, Part *part, guint most_slots, bool with_charts, gssize reserve)
{
    JobForm form = {most_slots, with_charts, part->form.is_row};
    g_autoptr(GString) text = g_string_new(nullptr);
    layout->slots_read += html_job(text, part->view, form, layout->store, layout->now);
    gssize room = layout->room - (gssize)text->len + (gssize)part->text->len;
    if (room < reserve)
        return false;
    layout->room = room;
    part->form = form;
    g_string_assign(part->text, text->str);
    return true;
}

/* Gives the reasons of their newest slots to the first `count` jobs, as far as there is room. */
static void add_reasons(Layout *layout, const GPtrArray *queue, guint count, gssize reserve)
{
    for (guint i = 0; i < MIN(count, queue->len); i++) {
        Part *part = queue->pdata[i];
        if (!part->form.most_slots && !enlarge(layout, part, REPORT_ROWS, false, reserve))
            return;
    }
}

static void add_charts(Layout *layout, const GPtrArray *queue, gssize reserve)
{
    guint share = MOST_SLOTS / CLAMP(layout->count, 1, MOST_CARDS);
    layout->slots_read = 0;
    for (guint i = 0; i < MIN(queue->len, MOST_CHARTED) && layout->slots_read < MOST_SLOTS; i++)
        if (!enlarge(layout, queue->pdata[i], share, true, reserve))
            return;
}

/* Why each job is in trouble matters more than the charts of a few, but must leave them room. */
static void add_detail(Layout *layout)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    guint urgent = 0;
    for (guint i = 0; i < layout->count; i++) {
        g_ptr_array_add(queue, &layout->parts[i]);
        urgent += urgency(layout->parts[i].view) > 0;
    }
    g_ptr_array_sort(queue, most_urgent_first);

    gssize room = layout->room;
    add_reasons(layout, queue, urgent, room / 3);
    add_charts(layout, queue, room / 10);
    add_reasons(layout, queue, MAX(urgent, MOST_CHARTED), 0);
}

/* Returns the index after its last member. */
static guint append_fleet(GString *page, const Layout *layout, guint first)
{
    const Job *fleet = layout->parts[first].view->job->fleet;
    guint end = first, troubled = 0;
    for (; end < layout->count && layout->parts[end].view->job->fleet == fleet; end++)
        troubled += layout->parts[end].view->incidents->len > 0;

    g_autofree char *anchor = page_anchor(fleet->name, TIME_NONE);
    g_string_append(page, "<section class='card group'");
    html_job_id(page, fleet);
    html_append(page, "><div class=title><h2><a href=#%s>%s</a></h2><small>%u member%s", anchor,
                fleet->name, end - first, plural(end - first));
    if (troubled)
        html_append(page, ", <b class=alarmed>%u in trouble</b>", troubled);
    g_string_append(page, "</small></div><p class=timing>");
    html_job_timing(page, fleet);
    g_string_append(page, "</p>\n");
    for (guint i = first; i < end; i++)
        g_string_append(page, layout->parts[i].text->str);
    g_string_append(page, "</section>\n");
    return end;
}

static void append_parts(GString *page, const Layout *layout)
{
    g_autoptr(GString) others = g_string_new(nullptr);
    guint other_count = 0;
    for (guint i = 0; i < layout->count;) {
        const Part *part = &layout->parts[i];
        if (part->view->job->fleet) {
            i = append_fleet(page, layout, i);
        } else {
            g_string_append(part->form.is_row ? others : page, part->text->str);
            other_count += part->form.is_row;
            i++;
        }
    }
    if (other_count)
        g_string_append_printf(page,
                               "<section class='card group'><div class=title><h2>%u more job%s</h2>"
                               "</div>\n%s</section>\n",
                               other_count, plural(other_count), others->str);
}

void html_jobs(GString *page, const Overview *overview, Store *store, size_t most_bytes)
{
    g_autofree Part *parts = g_new(Part, overview->jobs->len);
    Layout layout = {parts, overview->jobs->len, store, overview->now,
                     (gssize)most_bytes - (gssize)page->len - GROUP_BYTES};
    guint cards = 0;
    for (guint i = 0; i < layout.count; i++) {
        const JobView *view = overview->jobs->pdata[i];
        const Job *fleet = view->job->fleet;
        parts[i] = (Part){view, {.is_row = fleet || cards++ >= MOST_CARDS}, g_string_new(nullptr)};
        html_job(parts[i].text, view, parts[i].form, store, overview->now);
        bool opens_group = fleet && (i == 0 || parts[i - 1].view->job->fleet != fleet);
        layout.room -= (gssize)parts[i].text->len + (opens_group ? GROUP_BYTES : 0);
    }
    layout.room = MAX(layout.room, LEAST_ROOM);
    add_detail(&layout);
    append_parts(page, &layout);
    for (guint i = 0; i < layout.count; i++)
        g_string_free(parts[i].text, TRUE);
}
