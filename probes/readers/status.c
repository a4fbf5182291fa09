#include "probes/readers/status.h"

constexpr int NEAR_WORDS = 3;    /* so close to the time, a status word need not stand alone */
constexpr int SUBJECT_WORDS = 2; /* and so much further, if it has a subject */
constexpr int PROSE_WORDS =
    16; /* further on, a line is prose, but for its cells, its end and a failure */
constexpr int VALUE_WORDS = 4;
constexpr int VALUE_BYTES = 48;

/* The word under study, with its neighbours. */
typedef struct {
    Word earlier, previous, word, next, later;
    Slice rest;
    int position;
    bool in_sentence; /* its field is one, or is a count: "2 feeds failed" */
} WordContext;

typedef struct {
    Status status;
    bool is_heading;  /* which names a topic: "Running costs" */
    bool gave_up;     /* so that a retry counter announces nothing */
    bool has_subject; /* other than the run, so that it may speak of a step: "git push ok" */
    bool has_object;  /* likewise: "Starting upload" */
    bool in_summary;  /* after an opening "done" or "failed:" */
    bool warns, names_lock;
    bool switch_named, switch_on, denied;
} Findings;

static WordContext context_over(Slice text)
{
    WordContext context = {.word.number = -1, .previous.number = -1, .rest = text, .position = -1};
    context.next = word_take(&context.rest);
    context.later = word_take(&context.rest);
    context.next.opens_field = true;
    return context;
}

static bool follows_closely(const Word *word)
{
    return !word->opens_field && !word->sign;
}

static bool context_advance(WordContext *at)
{
    const Word *word = &at->word;
    bool is_article = word->opens_field && slice_begins(word->text, "the");
    at->in_sentence |= (word_is(word, WORD_PROSE | WORD_NEGATION) && !is_article) ||
                       (word->number >= 0 && word->opens_field);
    at->in_sentence &= follows_closely(&at->next);
    /* The message begins after the logger's name and level; a=1, 07:08 and main:run:12 are one
     * word each. */
    if (word_is(word, WORD_LEVEL) && at->position < NEAR_WORDS)
        at->position = 0;
    else if (!word->sign || !(g_ascii_isdigit(slice_peek(word->text, 0)) ||
                              (word->sign == ':' && word->text.at[-1] == ':')))
        at->position++;

    at->earlier = at->previous;
    at->previous = at->word;
    at->word = at->next;
    at->next = at->later;
    at->later = word_take(&at->rest);
    return word_exists(word);
}

static bool is_shouted(const Word *word)
{
    return g_ascii_isupper(slice_peek(word->text, 0)) && g_ascii_isupper(slice_peek(word->text, 1));
}

/* "0 failed", "no errors", "failed=0", "failed(new)=0" and "error: none"; not "run 12 failed". */
static bool is_counted_or_denied(const WordContext *at)
{
    const Word *previous = &at->previous, *next = &at->next;
    bool is_label =
        previous->sign || word_is(&at->earlier, WORD_RUN | WORD_STEP | WORD_RETRY | WORD_ATTEMPT);
    if (follows_closely(&at->word) &&
        (word_is(previous, WORD_NEGATION) ||
         (previous->number >= 0 && !is_label && (!previous->number || !is_shouted(&at->word)))))
        return true;
    if (word_exists(next) && *at->word.text.end == '(' &&
        slice_begins((Slice){next->text.end, at->rest.end}, ")"))
        return at->later.sign && at->later.number >= 0;
    bool ends_field = !follows_closely(&at->later);
    if (!is_one_of(next->sign, ":="))
        return false;
    if (g_ascii_isdigit(slice_peek(next->text, 0)))
        return next->sign == '=' || (ends_field && !is_shouted(&at->word));
    return ends_field && word_is(next, WORD_NOTHING);
}

static bool stands_alone(const WordContext *at)
{
    const Word *word = &at->word, *previous = &at->previous, *next = &at->next;
    if (!word->opens_field && !(word_is(previous, WORD_SYMBOL) && previous->opens_field))
        return false;
    Slice gap = slice_trim((Slice){word->text.end, next->text.at}, " *`");
    bool is_failure = word->meaning.outcome == OUTCOME_FAILED &&
                      !(word_is(word, WORD_NOUN) && follows_closely(next));
    if (at->position >= PROSE_WORDS && !is_failure && word_exists(next) && !slice_begins(gap, "|"))
        return false;
    return (next->opens_field && next->sign != ':') || (is_shouted(word) && next->sign != '=') ||
           word_is(next, WORD_SYMBOL) || (word_is(word, WORD_SYMBOL) && next->meaning.outcome);
}

/* "API error 500" has a code and no count. "Error fetching feeds" says what failed, but "Error
 * handling improved" has a verb of its own. */
static bool names_fault(const WordContext *at)
{
    const Word *next = &at->next;
    if (at->word.meaning.outcome != OUTCOME_FAILED || !word_is(&at->word, WORD_NOUN) ||
        word_is(&at->word, WORD_VALUE) || next->opens_field)
        return false;
    return (slice_begins(at->word.text, "err") && next->number >= 400 && next->number < 600) ||
           (!follows_closely(&at->word) && slice_ends(next->text, "ing") &&
            !slice_ends(at->later.text, "ed"));
}

/* Near the time, a status word may have a subject or a complement: "push failed: rejected",
 * "Starting daily run". A noun with another word on it is a topic: "Error page redesigned". */
static bool heads_message(const WordContext *at, bool is_heading)
{
    const Word *word = &at->word, *previous = &at->previous, *next = &at->next;
    bool is_first = !at->position || !follows_closely(word) || previous->meaning.outcome;
    if (at->position >= NEAR_WORDS + (follows_closely(word) ? SUBJECT_WORDS : 0))
        return false;
    if (is_shouted(word) || word_is(word, WORD_SYMBOL))
        return !at->in_sentence;
    bool is_of_run = word_is(previous, WORD_RUN);
    bool is_closed = !follows_closely(next) || next->meaning.outcome || word_is(next, WORD_LINK) ||
                     word_is(next, WORD_RUN) ||
                     (next->number >= 0 && word->meaning.outcome != OUTCOME_SKIPPED);
    if (!is_first && (at->in_sentence || word_is(previous, WORD_LINK)))
        return false;
    if (word_is(word, WORD_NOUN) && word->meaning.outcome == OUTCOME_FAILED)
        return names_fault(at) || (is_closed && (is_first || is_of_run || next->sign == ':'));
    bool may_lead_on = !word_is(word, WORD_NOUN) && (is_of_run || (is_first && !is_heading));
    return may_lead_on ||
           (is_closed && (is_first || !word_is(next, WORD_RUN) || !follows_closely(next)));
}

/* "completed with errors", "stopped with 2 failures": `at` is on the word that ends the run. */
static bool ends_with_errors(const WordContext *at)
{
    WordContext ahead = *at;
    if (!context_advance(&ahead) || !slice_begins(ahead.word.text, "with") ||
        !word_is(&ahead.word, WORD_LINK))
        return false;
    for (int i = 1; i < VALUE_WORDS && context_advance(&ahead); i++) {
        const Word *word = &ahead.word;
        if (!word->number || word_is(word, WORD_NEGATION))
            return false;
        if (word->meaning.outcome == OUTCOME_FAILED && word_is(word, WORD_NOUN))
            return ahead.next.number &&
                   (!follows_closely(&ahead.next) || word_is(&ahead.next, WORD_LINK | WORD_FILLER));
    }
    return false;
}

/* "3 errors" or "3 failed", as a field of its own. */
static bool counts_failures(const WordContext *at)
{
    return at->word.meaning.outcome == OUTCOME_FAILED && !word_is(&at->word, WORD_SYMBOL) &&
           follows_closely(&at->word) && at->previous.number > 0 &&
           !follows_closely(&at->previous) && at->next.opens_field && !at->next.sign;
}

void status_overrule(Status *status, Outcome outcome, SightingFlags flags)
{
    status->outcome = outcome;
    status->flags = flags | (outcome == OUTCOME_FAILED ? 0 : status->flags & SIGHTING_NO_WORK);
}

static void consider_word(Findings *found, const WordContext *at)
{
    const Word *word = &at->word, *next = &at->next;
    Status *status = &found->status;
    Outcome outcome = word->meaning.outcome;
    if ((outcome == OUTCOME_OK || outcome == OUTCOME_STOPPED) && !at->in_sentence &&
        ends_with_errors(at))
        status_overrule(status, OUTCOME_FAILED, 0);
    if (status->outcome == OUTCOME_OK && !status->labelled &&
        (found->has_subject || (status->flags & SIGHTING_BARE)) && counts_failures(at))
        status_overrule(status, OUTCOME_FAILED, 0);
    if (word_is(word, WORD_NO_WORK) && !follows_closely(word))
        status->flags |= SIGHTING_NO_WORK;

    bool is_all = word_is(word, WORD_NO_WORK) && !at->position && !word_exists(next);
    bool yields = status->outcome == OUTCOME_RUNNING || (status->flags & SIGHTING_BARE) ||
                  (status->outcome == OUTCOME_OK && outcome == OUTCOME_FAILED && stands_alone(at));
    if (!outcome || (word_is(word, WORD_VALUE) && !is_all) || status->labelled ||
        (status->outcome && (!yields || outcome == OUTCOME_RUNNING)))
        return;
    bool is_of_step = word_is(&at->previous, WORD_STEP) || word_is(&at->earlier, WORD_STEP) ||
                      (word_is(next, WORD_STEP) && follows_closely(next) && !is_shouted(word));
    bool decides = status->outcome == OUTCOME_STOPPED
                       ? outcome == OUTCOME_FAILED
                       : stands_alone(at) || heads_message(at, found->is_heading) ||
                             word_is(word, WORD_GIVES_UP);
    if (!decides || (is_of_step && outcome != OUTCOME_FAILED) ||
        (is_counted_or_denied(at) && !names_fault(at)))
        return;
    status_overrule(status, outcome,
                    (status->flags & SIGHTING_RETRY) |
                        (word_is(word, WORD_BARE) ? SIGHTING_BARE : 0));
    found->has_subject |= !word->opens_field && !at->previous.meaning.outcome &&
                          !word_is(&at->previous, WORD_RUN | WORD_LEVEL) &&
                          !word_is(&at->earlier, WORD_RUN);
    found->has_object = word->opens_field && word_exists(next) && follows_closely(next) &&
                        next->number < 0 && !word_is(next, WORD_RUN | WORD_LINK) &&
                        !word_is(&at->later, WORD_RUN);
}

/* The number after a label, as in "exit 1", "rc=0" and "exited with code 2"; else -1. */
static int labelled_number(const WordContext *at)
{
    WordContext ahead = *at;
    for (int i = 0; i < 2 && word_is(&ahead.next, WORD_FILLER); i++)
        context_advance(&ahead);
    return ahead.next.opens_field && !ahead.next.sign ? -1 : ahead.next.number;
}

static Status status_of_exit_code(int code)
{
    return (Status){code ? OUTCOME_FAILED : OUTCOME_OK, 0, true, RETRIES_UNSTATED};
}

static Status status_of_field(const WordContext *at)
{
    const Word *label = &at->word, *value = &at->next, *previous = &at->previous;
    /* In "finished with status 200" the number is HTTP's. */
    bool is_code = word_is(label, WORD_FILLER) && slice_begins(previous->text, "with") &&
                   word_is(&at->earlier, WORD_BARE) && value->number / 100 != 2;
    if ((word_is(label, WORD_EXIT) || is_code) && labelled_number(at) >= 0)
        return status_of_exit_code(labelled_number(at));
    if (label->meaning.outcome == OUTCOME_OK && !word_is(label, WORD_BARE | WORD_VALUE) &&
        value->sign && slice_begins(value->text, "false"))
        return status_of_exit_code(1);

    /* "git status: clean" and "PR status: blocked" are about something else. */
    bool is_ours = value->sign == '=' || !follows_closely(label) || is_shouted(value) ||
                   word_is(previous, WORD_RUN | WORD_LEVEL) || previous->meaning.outcome ||
                   previous->number >= 0;
    if (!word_is(label, WORD_STATUS) || !is_one_of(value->sign, ":=") || !is_ours)
        return STATUS_UNSTATED;
    Slice text = {value->text.at, value->sign == '=' ? value->text.end : at->rest.end};
    Status status = status_of_value(text);
    bool is_name = g_ascii_isalpha(slice_peek(text, 0)) &&
                   (value->sign == '=' || !follows_closely(&at->later));
    return status.outcome || is_name ? status : STATUS_UNSTATED;
}

/* A field outweighs a word, but good news does not outweigh bad. */
static void consider_field(Status *status, const WordContext *at)
{
    Status field = status_of_field(at);
    Outcome so_far = status->outcome;
    bool has_ended = so_far == OUTCOME_OK && (status->flags & SIGHTING_BARE);
    bool outweighs = field.outcome == OUTCOME_OK ? so_far <= OUTCOME_OK || so_far == OUTCOME_RUNNING
                                                 : field.outcome || !so_far || has_ended;
    if (!field.labelled || !outweighs ||
        (status->labelled && so_far && field.outcome != OUTCOME_FAILED))
        return;
    if (field.outcome == OUTCOME_OK)
        field.flags &= ~SIGHTING_BARE;
    if (!field.outcome && has_ended)
        field.flags |= SIGHTING_ENDS_RUN;
    status_overrule(status, field.outcome, field.flags | (status->flags & SIGHTING_RETRY));
    status->labelled = true;
}

static void consider_retries(Status *status, const WordContext *at)
{
    const Word *word = &at->word, *previous = &at->previous;
    bool is_early = at->position < PROSE_WORDS || word->opens_field || at->next.sign == '=';
    if (!is_early || (follows_closely(word) && word_is(previous, WORD_NEGATION)) ||
        slice_begins(previous->text, "max"))
        return;

    int count = labelled_number(at);
    bool is_counted = follows_closely(word) && previous->number >= 0 && !previous->sign;
    if (is_counted && (word_is(word, WORD_TALLY) || count < 0))
        count = previous->number;
    /* "retrying (2/5)" counts; "retrying in 30 s" does not. */
    if (word_is(word, WORD_RETRYING))
        count = memchr(at->next.text.at, '/', slice_size(at->next.text)) ? at->next.number : -1;
    int retries = count < 0 ? RETRIES_UNSTATED : MAX(count - word_is(word, WORD_ATTEMPT), 0);
    status->retries = MAX(status->retries, retries);

    bool is_over = word_is(word, WORD_ATTEMPT) &&
                   (at->later.meaning.outcome || status->outcome == OUTCOME_FAILED);
    if (word_is(word, WORD_RETRYING) ||
        (retries > 0 && !is_counted && !is_over && !word_is(word, WORD_TALLY)))
        status->flags |= SIGHTING_RETRY;
}

/* A summary may talk about a label: "done: handled exit code 2 in the parser". One that gives a
 * count or a circumstance is meant: "after 2 retries", "with exit code 2". */
static bool is_only_mentioned(const WordContext *at)
{
    const Word *word = &at->word;
    if (!follows_closely(word) || at->next.sign || at->previous.number >= 0)
        return false;
    if (word_is(word, WORD_RETRYING | WORD_GIVES_UP))
        return true;
    if (!word_is(word, WORD_EXIT | WORD_RETRY) || slice_ends(word->text, "ed") ||
        word_is(&at->previous, WORD_LINK))
        return false;
    WordContext ahead = *at;
    while (word_is(&ahead.next, WORD_FILLER))
        context_advance(&ahead);
    return follows_closely(&ahead.later);
}

static void study(Findings *found, Slice text)
{
    for (WordContext at = context_over(text); context_advance(&at);) {
        const Word *word = &at.word;
        if ((!word->meaning.outcome && !word->meaning.traits) ||
            (found->in_summary && is_only_mentioned(&at)))
            continue;
        consider_field(&found->status, &at);
        consider_word(found, &at);
        found->in_summary |= !at.position && found->status.outcome &&
                             (at.next.sign == ':' || found->status.outcome == OUTCOME_OK);
        if (word_is(word, WORD_RETRY | WORD_RETRYING | WORD_ATTEMPT))
            consider_retries(&found->status, &at);
        found->switch_named |= word_is(word, WORD_SWITCH);
        found->switch_on |= word_is(word, WORD_SWITCH_ON);
        found->warns |= word_is(word, WORD_WARNING) && !found->status.outcome;
        found->denied |= word_is(word, WORD_NEGATION);
        found->names_lock |= word_is(word, WORD_LOCK);
        found->gave_up |= word_is(word, WORD_GIVES_UP);
    }
}

Status status_of_line(Slice before, Slice after)
{
    Findings found = {STATUS_UNSTATED, .is_heading = slice_begins(before, "#")};
    if (!slice_is_empty(before))
        study(&found, before);
    study(&found, after);

    Status status = found.status;
    bool is_of_step = status.outcome == OUTCOME_OK
                          ? found.has_subject && status.retries <= 0
                          : status.outcome == OUTCOME_FAILED && found.warns;
    if (is_of_step && !status.labelled)
        status.flags |= SIGHTING_BARE;
    if (!status.labelled &&
        (status.outcome == OUTCOME_OK
             ? is_of_step
             : status.outcome == OUTCOME_RUNNING && (found.has_subject || found.has_object)))
        status.flags |= SIGHTING_HAS_SUBJECT;
    if (status.outcome == OUTCOME_SKIPPED && found.names_lock)
        status.flags |= SIGHTING_FIRM;
    bool went_on = status.outcome == OUTCOME_OK || status.outcome == OUTCOME_RUNNING;
    if (found.switch_named && !went_on && !found.denied && (status.outcome || found.switch_on))
        status_overrule(&status, OUTCOME_STOPPED, 0);
    bool may_go_on =
        !status.outcome || status.outcome == OUTCOME_FAILED || status.outcome == OUTCOME_RUNNING;
    if ((status.flags & SIGHTING_RETRY) && may_go_on && !found.gave_up)
        status_overrule(&status, OUTCOME_RUNNING, SIGHTING_RETRY);
    else
        status.flags &= ~SIGHTING_RETRY;
    return status;
}

/* The meaning of the first few words as one term, if they make one: "waiting for input". */
static Meaning meaning_of_phrase(WordContext *at)
{
    Meaning meaning = at->word.meaning;
    WordContext ahead = *at;
    const char *from = at->word.text.at;
    for (int i = 1; i < VALUE_WORDS && context_advance(&ahead) && follows_closely(&ahead.word);
         i++) {
        Meaning longer = meaning_of((Slice){from, ahead.word.text.end});
        if (longer.outcome) {
            meaning = longer;
            *at = ahead;
        }
    }
    return meaning;
}

/* A failure decides wherever it stands, and else the last word does: "busy_skip". */
static Meaning meaning_of_value(Slice value)
{
    char spaced[VALUE_BYTES];
    size_t size = MIN(slice_size(value), sizeof spaced);
    for (size_t i = 0; i < size; i++) {
        bool joins = i && is_one_of(value.at[i], "_-") && g_ascii_isalnum(value.at[i - 1]);
        spaced[i] = (char)(joins ? ' ' : value.at[i]);
    }
    WordContext at = context_over((Slice){spaced, spaced + size});
    context_advance(&at);
    Meaning meaning = meaning_of_phrase(&at);
    for (int i = 0; i < VALUE_WORDS && meaning.outcome != OUTCOME_FAILED; i++) {
        if (meaning.outcome && meaning.outcome != OUTCOME_RUNNING && ends_with_errors(&at))
            return (Meaning){OUTCOME_FAILED};
        bool is_open = meaning.traits & (WORD_BARE | WORD_SYMBOL);
        if (!context_advance(&at) || !(follows_closely(&at.word) || (is_open && !i)))
            break;
        Meaning part = at.word.meaning;
        meaning.traits |= part.traits & WORD_NO_WORK;
        bool is_last = !follows_closely(&at.next) || word_is(&at.next, WORD_LINK) ||
                       word_is(&at.previous, WORD_SYMBOL);
        if (part.outcome && is_last && !word_is(&at.word, WORD_VALUE) && !at.in_sentence &&
            !word_is(&at.previous, WORD_LINK) && !is_counted_or_denied(&at) &&
            (part.outcome != OUTCOME_RUNNING || !meaning.outcome))
            meaning = part;
    }
    return meaning;
}

Status status_of_value(Slice value)
{
    Meaning meaning = meaning_of_value(value);
    Status status = {meaning.outcome, 0, true, RETRIES_UNSTATED};
    if (!meaning.outcome)
        status.flags = meaning.traits & WORD_IDLE ? SIGHTING_ENDS_RUN : SIGHTING_UNKNOWN_STATUS;
    else if (meaning.traits & WORD_BARE)
        status.flags = SIGHTING_BARE;
    else if (meaning.outcome == OUTCOME_RUNNING && (meaning.traits & (WORD_RETRY | WORD_RETRYING)))
        status.flags = SIGHTING_RETRY;
    status.flags |= meaning.traits & WORD_NO_WORK ? SIGHTING_NO_WORK : 0;
    return status;
}
