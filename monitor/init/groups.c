#include "monitor/init/groups.h"

#include <string.h>

#include "base/text.h"
#include "monitor/init/job_split.h"

#define MOST_AUTHORS 12 /* the busiest, which are looked at */
#define RETIREMENT (30 * DAY)
#define FEWEST_FREE_RUNS 30 /* that make an unscheduled job worth a place beside scheduled ones */

#define MACHINE_NAME                                                                               \
    "\\[bot\\]|(\\b|_)(bot|agent|actions?|cron|ci|automation|claude|codex|openclaw|routine)(\\b|_)"
#define UPKEEP_BOT "^(dependabot|renovate|pre-commit-ci|imgbot|snyk|allcontributors|mergify)"
#define SAFETY_NET                                                                                 \
    "safety[- ]?net|uncommitted (changes|work|files)|^(\\S+ )?\\W*\\Kauto[- ]?(commit|save)"

typedef struct {
    const char *author;
    GArray *commits; /* but for merges and the safety net's */
    GArray *rescues; /* the safety net's */
    GPtrArray *topics;
    bool is_machine;
} Author;

/* Some of an author's topics that may be a job. */
typedef struct {
    const Author *author;
    int job;
    bool is_scheduled;
    Span life;
    guint commit_count, run_count;
} SplitJob;

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

static void author_free(void *data)
{
    Author *author = data;
    g_array_unref(author->commits);
    g_array_unref(author->rescues);
    g_clear_pointer(&author->topics, g_ptr_array_unref);
    g_free(author);
}

static int compare_authors(const void *a, const void *b)
{
    return (int)(*(Author *const *)b)->commits->len - (int)(*(Author *const *)a)->commits->len;
}

static GPtrArray *sort_by_author(const GArray *commits)
{
    GPtrArray *authors = g_ptr_array_new_with_free_func(author_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GRegex) safety_net = g_regex_new(SAFETY_NET, G_REGEX_CASELESS, 0, NULL);
    for (guint i = 0; i < commits->len; i++) {
        const Trace *commit = &g_array_index(commits, Trace, i);
        if (commit->is_merge)
            continue;
        Author *author = g_hash_table_lookup(by_name, commit->author);
        if (!author) {
            author =
                g_memdup2(&(Author){commit->author, traces_new(), traces_new()}, sizeof *author);
            g_hash_table_insert(by_name, (char *)commit->author, author);
            g_ptr_array_add(authors, author);
        }
        bool is_rescue = g_regex_match(safety_net, commit->subject, 0, NULL);
        g_array_append_vals(is_rescue ? author->rescues : author->commits, commit, 1);
    }

    for (guint i = 0; i < authors->len; i++) {
        Author *author = authors->pdata[i];
        /* Where the wrapper does the committing, its commits are the runs. */
        if (author->rescues->len > 2 * author->commits->len) {
            g_array_append_vals(author->commits, author->rescues->data, author->rescues->len);
            g_array_set_size(author->rescues, 0);
            times_sort(author->commits);
        }
    }
    g_ptr_array_sort(authors, compare_authors);
    return authors;
}

static SplitJob strand_of(const Author *author, int job)
{
    g_autoptr(GArray) times = strand_times(author->topics, job), runs = runs_find(times_of(times));
    Span life = {times_first_from(times_of(times), 0), times_last(times_of(times))};
    return (SplitJob){author, job, false, life, times->len, runs->len};
}

/* People have habits too, but are neither punctual nor tireless. */
static bool is_inhuman(const Regime *regime)
{
    Tally tally = regime->score.tally;
    bool is_punctual = rhythm_widest(&regime->rhythm) <= 45 * MINUTE;
    return is_punctual ? tally.filled >= 6 : tally.filled >= 12 && tally.filled >= 0.9 * tally.due;
}

static bool is_scheduled(const SplitJob *part, const Regime *regime)
{
    /* What is left over beside an author's main job has to show more. */
    Tally tally = regime->score.tally;
    bool is_minor = 4 * part->commit_count < part->author->commits->len;
    if (is_minor && (tally.filled < 0.7 * tally.due || tally.filled < 0.5 * part->run_count))
        return false;
    return part->author->is_machine || is_inhuman(regime);
}

static void add_strands(GArray *parts, Author *author, GTimeZone *zone)
{
    author->is_machine = matches(MACHINE_NAME, author->author);
    author->topics = topics_find(author->commits);
    g_autoptr(GArray) regimes = job_split_separate(author->topics, zone);
    for (guint job = 0; job <= regimes->len; job++) {
        SplitJob part = strand_of(author, (int)job);
        part.is_scheduled = job && is_scheduled(&part, &g_array_index(regimes, Regime, job - 1));
        if (part.run_count)
            g_array_append_val(parts, part);
    }
}

static int compare_strands(const void *a, const void *b)
{
    return (int)((const SplitJob *)b)->run_count - (int)((const SplitJob *)a)->run_count;
}

/* Whether `part` ended long ago while `other` went on, or ended as `other` took its place. */
static bool is_outlived(const SplitJob *part, const SplitJob *other)
{
    Seconds spacing = (part->life.until - part->life.from) / part->run_count;
    Seconds outlived = other->life.until - part->life.until;
    return outlived > MAX(RETIREMENT, 3 * spacing) ||
           (outlived > 3 * spacing && ABS(other->life.from - part->life.until) < 2 * spacing + DAY);
}

static bool is_job(const GArray *parts, const SplitJob *part)
{
    bool has_scheduled = false, is_busiest = true;
    for (guint i = 0; i < parts->len; i++) {
        const SplitJob *other = &g_array_index(parts, SplitJob, i);
        if (other == part || !other->is_scheduled)
            continue;
        if (is_outlived(part, other))
            return false;
        has_scheduled = true;
        is_busiest &= part->run_count > other->run_count;
    }
    return part->is_scheduled || (has_scheduled && is_busiest && part->author->is_machine &&
                                  part->run_count >= FEWEST_FREE_RUNS);
}

/* With no schedule to go by: the busiest author with a machine's name, else the busiest. */
static const SplitJob *likeliest(const GArray *parts)
{
    for (guint i = 0; i < parts->len; i++)
        if (g_array_index(parts, SplitJob, i).author->is_machine)
            return &g_array_index(parts, SplitJob, i);
    return &g_array_index(parts, SplitJob, 0);
}

/* By name alone, since an address is more often changed; in full if the name is shared. */
static void guess_author(GPtrArray *filters, const SplitJob *part, const GPtrArray *authors)
{
    const char *author = part->author->author;
    g_autofree char *name = g_strndup(author, strcspn(author, "<") + 1);
    size_t size = strlen(name);
    for (guint i = 0; i < authors->len; i++) {
        const Author *other = authors->pdata[i];
        if (other != part->author && g_str_has_prefix(other->author, name))
            size = strlen(author);
    }
    g_autoptr(GString) pattern = g_string_new("^");
    pattern_append_literal(pattern, author, size);
    guesses_add(filters, "author", pattern->str, "%s; %u commit%s in %u run%s.",
                part->is_scheduled         ? "This author commits like clockwork"
                : part->author->is_machine ? "The busiest author with a machine's name"
                                           : "The busiest author, who may be a person",
                part->commit_count, plural(part->commit_count), part->run_count,
                plural(part->run_count));
}

/* The words by which the safety net's commits were known. */
static void append_rescues(GString *pattern, const GArray *rescues)
{
    g_autoptr(GRegex) safety_net = g_regex_new(SAFETY_NET, G_REGEX_CASELESS, 0, NULL);
    for (guint i = 0; i < rescues->len; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        g_regex_match(safety_net, g_array_index(rescues, Trace, i).subject, 0, &match);
        g_autofree char *words = g_match_info_fetch(match, 0);
        if (!strstr(pattern->str, words))
            g_string_append_printf(pattern, "%s%s", pattern->len ? "|" : "", words);
    }
}

static void guess_subjects(GPtrArray *filters, const SplitJob *part)
{
    const Author *author = part->author;
    guint others = author->commits->len - part->commit_count;
    g_autofree char *subject = others ? topics_subject_pattern(author->topics, part->job) : NULL;
    if (subject)
        guesses_add(filters, "subject", subject,
                    "The same author made %u other commit%s, at other times.", others,
                    plural(others));

    g_autofree char *topics = topics_ignore_pattern(author->topics, part->job);
    g_autoptr(GString) ignore = g_string_new(topics);
    append_rescues(ignore, author->rescues);
    if (ignore->len)
        guesses_add(filters, "ignore", ignore->str, "%s%s%s",
                    topics ? "These commits come at other times than the runs." : "",
                    topics && author->rescues->len ? " " : "",
                    author->rescues->len ? "A safety net commits even when the agent failed." : "");
}

static void group_free(void *data)
{
    Group *group = data;
    g_free(group->title);
    g_ptr_array_unref(group->filters);
    g_free(group);
}

static void add_group(GPtrArray *groups, const SplitJob *part, const GPtrArray *authors)
{
    Group group = {.filters = guesses_new()};
    const GPtrArray *topics = part->author->topics;
    for (guint i = 0; i < topics->len && !group.title; i++) {
        const Topic *topic = topics->pdata[i];
        if (topic->job == part->job && *topic->opening)
            group.title = g_strdup(topic->opening);
    }
    if (!group.title)
        group.title = g_strndup(part->author->author, strcspn(part->author->author, "<"));
    guess_author(group.filters, part, authors);
    guess_subjects(group.filters, part);
    g_ptr_array_add(groups, g_memdup2(&group, sizeof group));
}

GPtrArray *groups_find(const GArray *commits, GTimeZone *zone)
{
    g_autoptr(GPtrArray) authors = sort_by_author(commits);
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(SplitJob));
    for (guint i = 0; i < MIN(authors->len, MOST_AUTHORS); i++)
        if (authors->len == 1 || !matches(UPKEEP_BOT, ((Author *)authors->pdata[i])->author))
            add_strands(parts, authors->pdata[i], zone);
    g_array_sort(parts, compare_strands);

    GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
    for (guint i = 0; i < parts->len; i++)
        if (is_job(parts, &g_array_index(parts, SplitJob, i)))
            add_group(groups, &g_array_index(parts, SplitJob, i), authors);
    if (!groups->len && parts->len)
        add_group(groups, likeliest(parts), authors);
    return groups;
}
