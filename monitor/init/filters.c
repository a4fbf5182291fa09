/* Chooses the settings of a job's git probe. Its commits have marks: the opening of the subject,
 * the paths, the author. A candidate is a few marks that its runs have and others' commits lack. */
#include "monitor/init/replay.h"

#include <string.h>

#include "monitor/init/paths.h"
#include "probes/sources/git/selection.h"

#define FAILURE "(?i)^.{0,30}\\b(failed|incomplete|aborted|crashed)\\b"
#define SHOUTED_FAILURE "(^|[-—:(\\[]) *(FAILED|ABORTED)\\b"
#define SERVICE "(?i)^(github.?action|claude|copilot|cursor|codex)"
constexpr int MOST_MARKS = 4; /* in one setting */
constexpr Seconds LONGEST_WAIT_FOR_MERGE = 3 * HOUR;

/* Adds a trace's marks, the best first. */
typedef void (*ListMarks)(const Trace *trace, GPtrArray *marks);

static void list_openings(const Trace *trace, GPtrArray *marks)
{
    const char *first = words_of(trace->words, 1);
    bool needs_more = is_common_word(first) || strlen(first) < strlen(" abc ") ||
                      matches("^\\PL*\\pL+-\\pL", trace->commit->subject);
    for (int depth = 1; depth <= OPENING_WORDS && trace->words[1]; depth++)
        g_ptr_array_add(
            marks, (void *)words_of(trace->words, needs_more ? depth % OPENING_WORDS + 1 : depth));
}

static void list_keywords(const Trace *trace, GPtrArray *marks)
{
    g_auto(GStrv) words = g_strsplit(trace->words, " ", 0);
    for (char **word = words; *word; word++)
        if (**word && !is_common_word(*word))
            g_ptr_array_add(marks, (void *)phrase(" %s ", *word));
}

/* Anyone may change a README. */
static void list_paths(const Trace *trace, GPtrArray *marks)
{
    for (char **path = trace->commit->paths; path && *path; path++) {
        const char *family = path_family(*path), *name = family ? strrchr(family, '/') : nullptr;
        if (family && (name ? name[1] : !g_str_has_prefix(family, "README")))
            g_ptr_array_add(marks, (void *)family);
        if (name && strchr(name, '.'))
            g_ptr_array_add(marks, (void *)phrase("%.*s/*%s", (int)(name - family), family,
                                                  strrchr(name, '.')));
        if (name && *family != '*')
            g_ptr_array_add(marks, (void *)phrase("%.*s", (int)strcspn(family, "/"), family));
    }
}

static void list_wording(const Trace *trace, GPtrArray *marks)
{
    g_ptr_array_add(marks, (void *)words_of(trace->words, 2));
}

static void list_author(const Trace *trace, GPtrArray *marks)
{
    g_ptr_array_add(marks, (void *)trace->who);
}

/* Where a mark occurs. A burst is known by its first trace. */
typedef struct {
    const char *text;
    GHashTable *bursts; /* of the wanted traces */
    int uses;           /* by them, in all */
    int others;         /* bursts of the other traces */
    const Trace *last_other;
} Mark;

static void mark_free(void *data)
{
    g_hash_table_unref(((Mark *)data)->bursts);
    g_free(data);
}

static GPtrArray *find_marks(const Traces *wanted, const Traces *others, ListMarks list)
{
    GPtrArray *marks = g_ptr_array_new_with_free_func(mark_free);
    g_autoptr(GHashTable) by_text = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    Trace *burst = nullptr;
    for (guint i = 0; i < wanted->len + others->len; i++) {
        bool is_wanted = i < wanted->len;
        Trace *trace = is_wanted ? trace_at(wanted, i) : trace_at(others, i - wanted->len);
        burst = i && i != wanted->len && trace->time - burst->time <= LONGEST_LULL ? burst : trace;
        g_ptr_array_set_size(texts, 0);
        list(trace, texts);
        for (guint t = 0; t < texts->len; t++) {
            Mark *mark = g_hash_table_lookup(by_text, texts->pdata[t]);
            if (!mark && is_wanted) {
                mark = g_memdup2(&(Mark){texts->pdata[t], g_hash_table_new(nullptr, nullptr)},
                                 sizeof *mark);
                g_hash_table_insert(by_text, texts->pdata[t], mark);
                g_ptr_array_add(marks, mark);
            }
            if (is_wanted) {
                g_hash_table_add(mark->bursts, burst);
                mark->uses++;
            } else if (mark && mark->last_other != burst) {
                mark->last_other = burst;
                mark->others++;
            }
        }
    }
    return marks;
}

/* A list of the marks that cover most of the wanted bursts and least of the others; or NULL. A
 * further mark that only one run has is an accident of its wording. Of equals, one that stands for
 * many files outlasts one that names a single file. */
static const char *choose_marks(const Traces *wanted, const Traces *others, ListMarks list)
{
    g_autoptr(GPtrArray) marks = find_marks(wanted, others, list);
    const char *chosen = nullptr;
    for (int count = 0; count < MOST_MARKS; count++) {
        Mark *best = nullptr;
        int most = chosen ? 1 : G_MININT;
        for (guint i = 0; i < marks->len; i++) {
            Mark *mark = marks->pdata[i];
            int gain = (int)g_hash_table_size(mark->bursts) - mark->others -
                       2 * is_common_word(mark->text);
            if (gain > most || (best && gain == most && mark->uses > 2 * best->uses)) {
                best = mark;
                most = gain;
            }
        }
        if (!best)
            break;
        chosen = list_add(chosen, best->text);
        g_autoptr(GList) covered = g_hash_table_get_keys(best->bursts);
        for (guint i = 0; i < marks->len; i++)
            for (const GList *at = covered; at; at = at->next)
                g_hash_table_remove(((Mark *)marks->pdata[i])->bursts, at->data);
    }
    return chosen;
}

/* As loose as the subjects need: between words there may be any signs, or dates too. */
static const char *opening_pattern(const char *opening, const Traces *traces)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(opening));
    g_auto(GStrv) words = g_strsplit(trimmed, " ", 0);
    static const char *const forms[][3] = {{"", "\\W+", "\\b"},
                                           {"\\W*", "\\W+", "\\b"},
                                           {"", "\\PL+", "(?!\\pL)"},
                                           {"\\PL*", "\\PL+", "(?!\\pL)"}};
    const char *pattern = nullptr;
    bool fits = false;
    for (size_t f = 0; f < G_N_ELEMENTS(forms) && !fits; f++) {
        g_autofree char *joined = g_strjoinv(forms[f][1], words);
        pattern = phrase("%s%s%s", forms[f][0], joined, forms[f][2]);
        const char *whole = phrase("(?i)^%s", pattern);
        fits = true;
        for (guint i = 0; i < traces->len; i++)
            if (g_str_has_prefix(trace_at(traces, i)->words, opening))
                fits &= matches(whole, trace_at(traces, i)->commit->subject);
    }
    return pattern;
}

static const char *name_pattern(const char *name)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *harmless =
        g_regex_replace_literal(regex_of("\\pC"), escaped, -1, 0, ".", 0, nullptr);
    return intern(harmless);
}

typedef struct {
    Traces *own, *others, *authors_others;
    const char *routine; /* the words of its name, if a model may begin a subject with them */
} Commits;

/* What a job's subjects are like, for the filters that suit only some. */
typedef enum {
    ANY_WORDING,
    MOVING_NAME,  /* a model's, which may put other words before the job's name */
    CHANGING_VERB /* a script's, which may say "feat:" after a good run and "chore:" after a bad */
} Wording;

typedef struct {
    const char *key;
    ListMarks list;
    const char *form; /* of its pattern, around the marks; NULL if it is a list */
    double cost;      /* what it must gain to be preferred to the simplest */
    const char *reason;
    bool with_author;
    Wording wording;
} Filter;

static const char *pattern_of(const char *marks, const Filter *filter, const Traces *traces)
{
    g_auto(GStrv) each = g_strsplit(marks, "\n", 0);
    const char *any = nullptr;
    for (char **mark = each; *mark; mark++) {
        const char *one = filter->list == list_openings ? opening_pattern(*mark, traces)
                                                        : name_pattern(g_strstrip(*mark));
        any = any ? phrase("%s|%s", any, one) : one;
    }
    g_auto(GStrv) sides = g_strsplit(filter->form, "@", 2);
    return phrase(each[1] ? "%s(%s)%s" : "%s%s%s", sides[0], any, sides[1]);
}

static guint count_wordings(const Traces *own)
{
    g_autoptr(GHashTable) forms = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < own->len; i++)
        g_hash_table_add(forms, (void *)trace_at(own, i)->words);
    return g_hash_table_size(forms);
}

/* By a template, the first few words are nearly always the same. */
static bool is_worded_freely(const Traces *own)
{
    return count_wordings(own) > CLAMP(own->len / 5, 3, 10);
}

static Wording wording_of(const Commits *commits)
{
    const Traces *own = commits->own;
    bool begins_commonly = is_common_word(words_of(trace_at(own, own->len - 1)->words, 1));
    if (is_worded_freely(own))
        return begins_commonly ? ANY_WORDING : MOVING_NAME;
    return begins_commonly && is_machines(own) && commits->authors_others->len ? CHANGING_VERB
                                                                               : ANY_WORDING;
}

/* A model may reword its subjects or change its name, so the paths are its best mark. */
static const Filter filters[] = {
    {"author", list_author, "^@ <", 0.2, "The author of its commits."},
    {"paths", list_paths, nullptr, 0, "Its runs change this, and other commits seldom do."},
    {"subject", list_openings, "(?i)^([^:(—]{0,30}\\W)?@", 0.05,
     "Its subjects are worded freely, but have this near their start.", .wording = MOVING_NAME},
    {"subject", list_keywords, "(?i)^.{0,30}\\b@\\b", 0.05,
     "The word by which it differs from that author's other jobs.", .with_author = true,
     .wording = CHANGING_VERB},
    {"subject", list_openings, "(?i)^@", 0.1, "Its subjects begin so."},
    {"subject", list_openings, "(?i)^@", 1.3, "That author's other commits are not this job's.",
     .with_author = true},
    {"ignore", list_openings, "(?i)^@", 1.5, "That author's commits that are not this job's.",
     .with_author = true},
};

#define AUTHOR_FILTER (&filters[0])
/* Of a run that it misses, or a slot that the dead job would have filled. */
constexpr double COST_OF_FAULT = 2.0;
constexpr double COST_OF_FRAILTY = 0.5;

/* Returns 0 if there is no such filter, 1 for a firm one, and more the likelier it is to break. */
static int set_filter(Guesses *guesses, const Filter *filter, const Commits *commits)
{
    const Traces *others = filter->with_author ? commits->authors_others : commits->others;
    bool is_inverse = g_str_equal(filter->key, "ignore");
    const Traces *wanted = is_inverse ? others : commits->own;
    const char *marks = choose_marks(wanted, is_inverse ? commits->own : others, filter->list);
    if (!marks || (filter->with_author && !set_filter(guesses, AUTHOR_FILTER, commits)))
        return 0;
    g_auto(GStrv) each = g_strsplit(marks, "\n", 0);
    bool is_named = commits->routine && filter->list == list_openings && !is_inverse &&
                    !strstr(marks, words_of(commits->routine, 1));
    const char *all = is_named ? list_add(marks, commits->routine) : marks;
    guesses_set(guesses, PROBE_GIT, filter->key,
                filter->form ? pattern_of(all, filter, wanted) : all, filter->reason);
    /* A verb alone, such as "feat", is as likely to give way to another. */
    return is_inverse ? 1 : (int)g_strv_length(each) + 2 * is_common_word(marks);
}

/* A branch that is one of several with its stem, or looks so, was made for one run. */
static const char *branch_pattern(const Traces *commits, const char *name)
{
    const char *stem = capture("^([\\w.-]+/|[\\w.]+[-_]|[\\w.]+?(?=\\d\\d))", name);
    bool is_one_of_many = stem && matches("/|\\d\\d", name);
    for (guint i = 0; stem && !is_one_of_many && i < commits->len; i++) {
        const char *other = trace_at(commits, i)->commit->branch;
        is_one_of_many = g_str_has_prefix(other, stem) && !g_str_equal(other, name);
    }
    return is_one_of_many ? phrase("%s*", stem) : matches("^[\\w.-]+$", name) ? name : nullptr;
}

/* Work that is seldom left on another branch is better reported when it is. */
static void choose_branches(const Sources *sources, Proposal *job, const Traces *own)
{
    Traces *merged = array_new();
    const char *branches = sources->default_branch;
    for (guint i = 0; i < own->len; i++) {
        const Commit *commit = trace_at(own, i)->commit;
        const char *pattern =
            commit->on_first_branch ? nullptr : branch_pattern(sources->commits, commit->branch);
        branches = pattern ? list_add(branches, pattern) : branches;
        if (commit->on_first_branch && commit->merged_at - commit->time <= LONGEST_WAIT_FOR_MERGE)
            g_ptr_array_add(merged, trace_at(own, i));
    }
    const Traces *runs = job->commits->runs;
    guint stranded = 0;
    for (guint i = 0; i < runs->len; i++)
        stranded += traces_distance(merged, trace_at(runs, i)->time) > LONGEST_WAIT_FOR_MERGE;
    if (branches != sources->default_branch && 5 * stranded >= runs->len &&
        !guesses_get(sources->overrides, PROBE_GIT, "branch"))
        guesses_set(job->guesses, PROBE_GIT, "branch", branches,
                    phrase("%u of the last %u runs reached %s late or never.", stranded, runs->len,
                           sources->default_branch));
}

static void sort_commits(const Sources *sources, const Proposal *job, Commits *commits)
{
    const Series *series = job->commits;
    const Traces *all = sources->commits;
    guint first = traces_find(all, trace_at(series->runs, 0)->time);
    g_autoptr(GHashTable) authors = g_hash_table_new(nullptr, nullptr);
    for (guint i = first; i < all->len; i++) {
        if (trace_at(all, i)->owner == series) {
            g_ptr_array_add(commits->own, trace_at(all, i));
            g_hash_table_add(authors, (void *)trace_at(all, i)->who);
        }
    }
    for (guint i = first; i < all->len; i++) {
        Trace *trace = trace_at(all, i);
        if (trace->owner != series)
            g_ptr_array_add(commits->others, trace);
        if (trace->owner != series && g_hash_table_contains(authors, trace->who))
            g_ptr_array_add(commits->authors_others, trace);
    }
}

static void set_side_settings(const Sources *sources, Proposal *job, const Traces *commits)
{
    const Declared *declared = job->declared;
    const char *own =
        declared ? paths_mentioned_stop_file(sources->sample.paths, declared->text) : nullptr;
    /* A switch that only another job's workflow tests for would excuse this job's real outages. */
    if (own || sources->stop_file.value)
        guesses_set(job->guesses, PROBE_GIT, "stop_file", own ? own : sources->stop_file.value,
                    own ? phrase("A kill switch, by %s.", declared->path)
                        : sources->stop_file.reason);
    const char *subject = guesses_get(job->guesses, PROBE_GIT, "subject");
    bool is_shouted = false, is_stated = subject && strstr(subject, "{0,30}");
    for (guint i = 0; i < commits->len; i++) {
        is_shouted |= matches(SHOUTED_FAILURE, trace_at(commits, i)->commit->subject);
        is_stated |= matches(FAILURE, trace_at(commits, i)->commit->subject);
    }
    /* Only a template's words can be relied on: a model may as well write "fix failed test". */
    if (is_shouted || (is_stated && !is_worded_freely(commits)))
        guesses_set(job->guesses, PROBE_GIT, "failed", is_shouted ? SHOUTED_FAILURE : FAILURE,
                    "A commit that records a failure is no good run.");
}

/* Two wordings that each come with nearly every run are its steps, or two jobs at one time. */
static void note_twins(Proposal *job, const Traces *own)
{
    Guesses *named = guesses_copy(job->guesses);
    guesses_set(named, IN_JOB, "name", "candidate", nullptr);
    g_autoptr(Config) config = guessed_config(&named, 1, guesses_new(), nullptr);
    if (!config)
        return;
    const GitOptions *options = config->jobs->probes[0]->options;
    Traces *passed = array_new();
    for (guint i = 0; i < own->len; i++)
        if (commit_counts(options, trace_at(own, i)->commit, nullptr) &&
            selects_paths(options, trace_at(own, i)->commit))
            g_ptr_array_add(passed, trace_at(own, i));

    g_autoptr(GPtrArray) marks = find_marks(passed, array_new(), list_wording);
    guint runs = 0;
    for (guint i = 0; i < passed->len; i++)
        runs += !i || trace_at(passed, i)->time - trace_at(passed, i - 1)->time > LONGEST_LULL;
    const char *first = nullptr;
    for (guint i = 0; i < marks->len && runs >= FEWEST_RUNS; i++) {
        const Mark *mark = marks->pdata[i];
        if (4 * g_hash_table_size(mark->bursts) < 3 * runs)
            continue;
        if (first) {
            job->notes = list_add(
                job->notes,
                phrase("It takes in both \"%s\" and \"%s\". If those are two jobs, one may hide "
                       "the other's death: run init for each, with --set subject=PATTERN.",
                       capture("(.*)", first), capture("(.*)", mark->text)));
            return;
        }
        first = mark->text;
    }
}

void choose_filters(const Sources *sources, Proposal *job)
{
    Traces *own = array_new(), *others = array_new(), *authors_others = array_new();
    Commits commits = {own, others, authors_others};
    sort_commits(sources, job, &commits);
    choose_branches(sources, job, own);

    /* A script or a prompt dictates the subject, whatever files a run changes. And a run or two
     * cannot show which paths are the job's alone. */
    const Timetable *declared = &job->commits->declared;
    bool is_scripted = declared->declared && declared->declared->is_scripted &&
                       (declared->tie >= TIE_SUBJECT || !is_worded_freely(own));
    bool prefers_subject = is_scripted || declared->tie >= TIE_SUBJECT ||
                           (!declared->declared && count_wordings(own) == 1) ||
                           job->commits->runs->len < FEWEST_RUNS;
    /* A name that only this job uses outlasts its wording, unless it is a service's. */
    bool has_own_name = !authors_others->len && job->commits->runs->len >= FEWEST_RUNS &&
                        !matches(SERVICE, main_author(job->commits));
    /* A model whose prompt does not dictate them may give up its favourite words any day. */
    bool is_reworded = declared->tie < TIE_NAME && is_worded_freely(own);
    if (declared->declared && declared->tie >= TIE_SUBJECT && !declared->declared->is_workflow &&
        !declared->declared->is_command && is_worded_freely(own))
        commits.routine = words_of(declared->declared->name, OPENING_WORDS);
    Wording wording = is_scripted ? ANY_WORDING : wording_of(&commits);
    Replay perfect = replay(sources, job, nullptr, OWN_COMMITS);
    int hidden = 0;
    Guesses *best = guesses_new();
    double least = G_MAXDOUBLE;
    for (const Filter *filter = filters; filter < filters + G_N_ELEMENTS(filters); filter++) {
        bool is_subject = g_str_equal(filter->key, "subject");
        double cost =
            filter->cost + (is_subject ? is_reworded * COST_OF_FRAILTY : prefers_subject * 0.15);
        cost = filter == AUTHOR_FILTER && has_own_name ? 0.05 : cost;
        Guesses *tried = guesses_new();
        int frailty = cost < least && (!filter->wording || filter->wording == wording)
                          ? set_filter(tried, filter, &commits)
                          : 0;
        if (!frailty)
            continue;
        cost += (frailty - 1) * COST_OF_FRAILTY;
        guesses_take(tried, sources->overrides, PROBE_GIT);
        Replay alive = replay(sources, job, tried, ALL_COMMITS);
        /* A wording that was once used may come again, so old misses count too. */
        cost += MAX(COST_OF_FAULT * (perfect.recent_runs - alive.recent_runs), 0) +
                MAX(alive.alarms - perfect.alarms, 0) / 2.0 +
                MAX(alive.recent_late - perfect.recent_late, 0);
        if (cost >= least)
            continue;
        /* A commit that comes after the deadline ends the alarm, but does not prevent it. */
        Guesses *after = guesses_copy(tried);
        guesses_set(after, IN_JOB, "grace", phrase("%ds", (int)MAX(perfect.grace, MINUTE)),
                    nullptr);
        Replay dead = replay(sources, job, after, OTHERS_COMMITS);
        cost += COST_OF_FAULT * (dead.recent_runs - 0.8 * dead.recent_late);
        if (cost < least) {
            least = cost;
            hidden = dead.runs - dead.states[SLOT_LATE];
            best = tried;
        }
    }
    guesses_take(job->guesses, best, IN_ANY);
    set_side_settings(sources, job, own);
    if (!is_scripted && !guesses_get(sources->overrides, PROBE_GIT, "subject"))
        note_twins(job, own);
    if (10 * hidden > perfect.runs)
        job->notes = list_add(
            job->notes,
            phrase(
                "Other commits pass its filters, and would have hidden its death %d times in %d runs. Give its subjects an opening of their own.",
                hidden, perfect.runs));
}
