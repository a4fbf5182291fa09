#include "probes/readers/status.h"

#define NEAR_WORDS 3   /* so close to the time, a status word need not stand alone */
#define RETRY_WORDS 16 /* further on, talk of retrying is prose */
#define VALUE_BYTES 48

/* The word under study, with its neighbours. */
typedef struct {
    Word earlier, previous, word, next, later;
    Slice rest;
} WordContext;

typedef struct {
    Status status;
    bool yields;   /* the outcome so far gives way to a later word */
    bool is_title; /* a heading names its topic: "Error page added" */
    bool gave_up;  /* so that a retry counter announces nothing */
    bool switch_named, switch_on, denied;
} Findings;

static WordContext context_over(Slice text)
{
    WordContext context = {.word.number = -1, .previous.number = -1, .rest = text};
    context.next = word_take(&context.rest);
    context.later = word_take(&context.rest);
    context.next.opens_field = true;
    return context;
}

static bool context_advance(WordContext *context)
{
    context->earlier = context->previous;
    context->previous = context->word;
    context->word = context->next;
    context->next = context->later;
    context->later = word_take(&context->rest);
    return word_exists(&context->word);
}

static bool is_shouted(const Word *word)
{
    return g_ascii_isupper(slice_peek(word->text, 0)) && g_ascii_isupper(slice_peek(word->text, 1));
}

static bool follows_closely(const Word *word)
{
    return !word->opens_field && !word->sign;
}

static bool ends_with(const Word *word, const char *ending)
{
    size_t size = strlen(ending);
    return slice_size(word->text) > size + 2 && memcmp(word->text.end - size, ending, size) == 0;
}

/* "0 failed", "no errors", "failed=0" and "error: none", but not "run 12 failed". */
static bool is_counted_or_denied(const WordContext *at)
{
    const Word *previous = &at->previous, *next = &at->next;
    if (follows_closely(&at->word)) {
        bool is_label = previous->sign || word_is(&at->earlier, WORD_RUN | WORD_STEP | WORD_RETRY);
        if (word_is(previous, WORD_NEGATION) ||
            (previous->number >= 0 && !is_label && (!previous->number || !is_shouted(&at->word))))
            return true;
    }
    if (next->sign != ':' && next->sign != '=')
        return false;
    bool ends_field = !follows_closely(&at->later);
    if (g_ascii_isdigit(slice_peek(next->text, 0)))
        return next->sign == '=' || (ends_field && !is_shouted(&at->word));
    return word_exists(next) && ends_field && word_is(next, WORD_NOTHING);
}

/* "fixed failed tests", "error handling improved", "step 2 done". With `may_be_cry`, the word
 * comes first, where "error disk full" is no phrase. */
static bool is_prose(const WordContext *at, bool may_be_cry)
{
    const Word *word = &at->word, *previous = &at->previous, *next = &at->next;
    bool leads_on = follows_closely(next) && next->number < 0 && !next->meaning.outcome &&
                    !word_is(next, WORD_LINK | WORD_RUN);
    bool governed = follows_closely(word) && word_exists(previous);
    bool of_a_step = word_is(previous, WORD_STEP) || word_is(&at->earlier, WORD_STEP) ||
                     (word_is(next, WORD_STEP) && follows_closely(next) && !is_shouted(word));
    if (of_a_step && word->meaning.outcome != OUTCOME_FAILED)
        return true;
    if (governed && word_is(previous, WORD_RUN) && word_is(&at->earlier, WORD_OTHER_TIME))
        return true;
    if (is_shouted(word) || word_is(word, WORD_SYMBOL))
        return false;
    if (word_is(word, WORD_NOUN) && leads_on)
        return !(may_be_cry && word->meaning.outcome == OUTCOME_FAILED &&
                 !slice_begins(next->text, "handl"));
    if (!governed || previous->meaning.outcome)
        return false;
    bool has_object = leads_on || (follows_closely(next) && word_is(next, WORD_RUN));
    return (has_object || word_is(word, WORD_NOUN)) &&
           (ends_with(previous, "ed") || word_is(previous, WORD_TAKES_OBJECT));
}

static bool stands_alone(const WordContext *at)
{
    bool after_symbol = word_is(&at->previous, WORD_SYMBOL) && at->previous.opens_field;
    bool before_status = word_is(&at->word, WORD_SYMBOL) && at->next.meaning.outcome;
    /* In "| 0 (skipped) |" the word only explains the number. */
    bool is_remark =
        at->previous.number >= 0 && at->previous.opens_field && at->word.text.at[-1] == '(';
    if ((!at->word.opens_field && !after_symbol) || is_remark)
        return false;
    return before_status || (at->next.opens_field && at->next.sign != ':') ||
           (is_shouted(&at->word) && at->next.sign != '=') || word_is(&at->next, WORD_SYMBOL);
}

static void consider_word(Findings *found, const WordContext *at, int position)
{
    const Word *word = &at->word;
    Outcome outcome = word->meaning.outcome, so_far = found->status.outcome;
    bool is_said_of_run = follows_closely(word) && word_is(&at->previous, WORD_RUN) &&
                          !word_is(&at->earlier, WORD_TAKES_OBJECT);
    bool near = position < NEAR_WORDS + (is_said_of_run ? 2 : 0);
    if (!outcome || word_is(word, WORD_VALUE) || found->status.labelled)
        return;
    if (so_far && (!found->yields || outcome == OUTCOME_RUNNING))
        return;
    if (!(near || stands_alone(at) || word_is(word, WORD_GIVES_UP)) || is_counted_or_denied(at) ||
        is_prose(at, position == 0 && !found->is_title))
        return;
    /* "Starting failed-job cleanup" and "completed with error count" end nothing. */
    if (so_far && !stands_alone(at) && word_is(word, WORD_NOUN) && !at->word.sign)
        return;
    found->status.outcome = outcome;
    found->yields = outcome == OUTCOME_RUNNING || word_is(word, WORD_YIELDS | WORD_SYMBOL);
}

/* The number after a label, as in "exit 1", "rc=0" and "exited with code 2"; else -1. */
static int labelled_number(const WordContext *at)
{
    WordContext ahead = *at;
    for (int i = 0; i < 2 && word_is(&ahead.next, WORD_FILLER); i++)
        context_advance(&ahead);
    return ahead.next.opens_field && !ahead.next.sign ? -1 : ahead.next.number;
}

static void consider_field(Findings *found, const WordContext *at)
{
    const Word *label = &at->word;
    Outcome outcome = OUTCOME_NONE;
    if (word_is(label, WORD_EXIT)) {
        int code = labelled_number(at);
        outcome = code < 0 ? OUTCOME_NONE : code ? OUTCOME_FAILED : OUTCOME_OK;
        if (outcome == OUTCOME_OK && found->status.outcome && !found->yields)
            return;
    } else if (label->meaning.outcome == OUTCOME_OK && !word_is(label, WORD_YIELDS) &&
               at->next.sign && slice_begins(at->next.text, "false")) {
        outcome = OUTCOME_FAILED;
    } else if (word_is(label, WORD_STATUS) && is_one_of(at->next.sign, ":=")) {
        /* "git status: clean" and "PR status: blocked" are about something else. */
        bool ours = at->next.sign == '=' || !follows_closely(label) || is_shouted(&at->next) ||
                    word_is(&at->previous, WORD_RUN | WORD_LEVEL) || at->previous.meaning.outcome ||
                    at->previous.number >= 0;
        Status value = status_of_value((Slice){at->next.text.at, at->rest.end});
        outcome = ours ? value.outcome : OUTCOME_NONE;
        found->status.retrying |= ours && value.retrying;
    }
    if (outcome && !found->status.labelled) {
        found->status.outcome = outcome;
        found->status.labelled = true;
    }
}

static void consider_retries(Findings *found, const WordContext *at, int position)
{
    const Word *word = &at->word;
    Status *status = &found->status;
    bool early = position < RETRY_WORDS || word->opens_field || at->next.sign == '=';
    if (!early || (follows_closely(word) && word_is(&at->previous, WORD_NEGATION)) ||
        slice_begins(at->previous.text, "max"))
        return;

    int count = labelled_number(at);
    bool plural = word_is(word, WORD_RETRIES | WORD_ATTEMPTS);
    bool counted = follows_closely(word) && at->previous.number >= 0 && !at->previous.sign;
    if (counted && (plural || count < 0))
        count = at->previous.number;
    if (word_is(word, WORD_RETRYING)) {
        status->retrying = true;
        /* "retrying (2/5)" counts; "retrying in 30 s" does not. */
        count = memchr(at->next.text.at, '/', slice_size(at->next.text)) ? at->next.number : -1;
    }
    if (count < 0)
        return;

    bool is_attempt = word_is(word, WORD_ATTEMPT | WORD_ATTEMPTS);
    status->retries = MAX(status->retries, MAX(count - is_attempt, 0));
    if (word_is(word, WORD_RETRY) && !counted)
        status->retrying |= count > 0;
    else if (word_is(word, WORD_ATTEMPT) && count > 1 && !counted)
        status->retrying |= !at->later.meaning.outcome && (!status->outcome || found->yields);
}

static void consider_switch(Findings *found, const Word *word)
{
    found->switch_named |= word_is(word, WORD_SWITCH);
    found->switch_on |= word_is(word, WORD_SWITCH_ON);
    found->denied |= word_is(word, WORD_NEGATION);
    found->gave_up |= word_is(word, WORD_GIVES_UP);
}

static void study(Findings *found, Slice text)
{
    int position = 0;
    const WordTraits retry_words =
        WORD_RETRY | WORD_RETRYING | WORD_RETRIES | WORD_ATTEMPT | WORD_ATTEMPTS;
    for (WordContext at = context_over(text); context_advance(&at);) {
        if (at.word.meaning.outcome || at.word.meaning.traits) {
            consider_field(found, &at);
            consider_word(found, &at, position);
            consider_switch(found, &at.word);
            if (word_is(&at.word, retry_words))
                consider_retries(found, &at, position);
        }
        /* The message begins after the logger's name and level; a=1 and 07:08 are one word each. */
        if (word_is(&at.word, WORD_LEVEL) && position < NEAR_WORDS)
            position = 0;
        else if (!at.word.sign || !g_ascii_isdigit(*at.word.text.at))
            position++;
    }
}

static Status conclude(const Findings *found)
{
    Status status = found->status;
    bool went_on = status.outcome == OUTCOME_OK || status.outcome == OUTCOME_RUNNING;
    if (found->switch_named && !went_on && !found->denied && (status.outcome || found->switch_on))
        status.outcome = OUTCOME_STOPPED;

    bool may_go_on =
        !status.outcome || status.outcome == OUTCOME_FAILED || status.outcome == OUTCOME_RUNNING;
    status.retrying &= may_go_on && !found->gave_up;
    if (status.retrying)
        status.outcome = OUTCOME_RUNNING;
    return status;
}

/* The meaning of the longest run of leading parts that has one: waiting_for_input, error_max. */
static Meaning leading_meaning(Slice value)
{
    Meaning best = {0};
    int parts = 0;
    value = slice_head(value, VALUE_BYTES);
    for (const char *at = value.at + 1; at <= value.end && parts < NEAR_WORDS; at++) {
        if (at < value.end && (g_ascii_isalnum(*at) || !g_ascii_isalnum(at[-1])))
            continue;
        Meaning meaning = meaning_of((Slice){value.at, at});
        best = meaning.outcome ? meaning : best;
        parts += at < value.end && is_one_of(*at, " _-") ? 1 : NEAR_WORDS;
    }
    return best;
}

/* A short value may name what ended before it says how: "push_failed", "Processing complete". */
static Meaning closing_meaning(Slice value)
{
    char spaced[VALUE_BYTES];
    size_t size = MIN(slice_size(value), sizeof spaced);
    for (size_t i = 0; i < size; i++)
        spaced[i] = (char)(value.at[i] == '_' ? ' ' : value.at[i]);

    WordContext at = context_over((Slice){spaced, spaced + size});
    if (!context_advance(&at) || at.word.number >= 0 ||
        word_is(&at.word, WORD_NEGATION | WORD_TAKES_OBJECT | WORD_OTHER_TIME))
        return (Meaning){0};
    for (int i = 1; i < NEAR_WORDS && context_advance(&at) && follows_closely(&at.word); i++) {
        bool closes = !follows_closely(&at.next) || word_is(&at.next, WORD_LINK);
        bool is_object = i > 1 && word_is(&at.word, WORD_NOUN);
        if (closes && !is_object && !word_is(&at.word, WORD_VALUE) && !is_counted_or_denied(&at) &&
            !is_prose(&at, false))
            return at.word.meaning;
    }
    return (Meaning){0};
}

Status status_of_value(Slice value)
{
    Slice rest = value = slice_head(value, LONGEST_LINE);
    Word first = word_take(&rest), second = word_take(&rest), third = word_take(&rest);
    Meaning meaning = first.meaning;
    if (!word_is(&first, WORD_SYMBOL) && g_ascii_isalpha(slice_peek(first.text, 0)))
        meaning = leading_meaning((Slice){first.text.at, value.end});
    bool gives_way = (meaning.traits & (WORD_SYMBOL | WORD_YIELDS)) ||
                     (!meaning.outcome && word_is(&first, WORD_RUN));
    if (gives_way && second.meaning.outcome && !(third.sign && third.number >= 0) &&
        !word_is(&second, WORD_VALUE))
        meaning = second.meaning;
    if (!meaning.outcome || meaning.outcome == OUTCOME_RUNNING) {
        /* "research_done" may be only a stage of the run. */
        Meaning closing = closing_meaning(value);
        if (closing.outcome == OUTCOME_FAILED || (meaning.outcome && closing.traits & WORD_YIELDS))
            meaning = closing;
    }

    Findings found = {STATUS_UNSTATED};
    found.status.outcome = meaning.outcome;
    found.status.labelled = meaning.outcome != OUTCOME_NONE;
    found.status.retrying = (meaning.traits & (WORD_RETRY | WORD_RETRYING)) != 0;
    return conclude(&found);
}

Status status_of_line(Slice before, Slice after)
{
    Findings found = {STATUS_UNSTATED, .is_title = slice_begins(before, "#")};
    if (!slice_is_empty(before))
        study(&found, before);
    study(&found, after);
    return conclude(&found);
}

bool status_is_conclusion(Slice line)
{
    WordContext at = context_over(line);
    while (context_advance(&at) && !word_is(&at.word, WORD_STEP | WORD_NEGATION)) {
        if (!word_is(&at.word, WORD_YIELDS) || word_is(&at.word, WORD_NOUN))
            continue;
        if (slice_begins(at.next.text, "successfully") && !word_exists(&at.later))
            return true;
        Slice rest = at.rest;
        Word beyond = word_take(&rest);
        if (slice_begins(at.next.text, "with") && at.later.meaning.outcome && !word_exists(&beyond))
            return true;
    }
    return false;
}
