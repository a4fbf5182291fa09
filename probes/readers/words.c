#include "probes/readers/words.h"

#include <stdint.h>

#define LONGEST_TERM 24
#define DICTIONARY_SLOTS 2048 /* a power of two, several times the number of terms */

/* A term may stand in several rows, and has the traits of them all. */
static const struct {
    Meaning meaning;
    const char *terms;
} vocabulary[] = {
    {{OUTCOME_OK}, "ok okay succeeded successfully passed heartbeatok 成功 ✅ ✔ ✓ ☑"},
    {{OUTCOME_OK, WORD_NOUN}, "success successful pass"},
    {{OUTCOME_OK, WORD_YIELDS}, "done completed finished ended 完成"},
    {{OUTCOME_OK, WORD_YIELDS | WORD_NOUN}, "complete finish end"},
    {{OUTCOME_OK, WORD_VALUE}, "healthy good green clean noop nochange nochanges unchanged 🟢"},
    {{OUTCOME_FAILED},
     "failed errored fatal crashed killed timedout halted aborted panicked "
     "unsuccessful notok 失败 失敗 ❌ ✗ ✘ ✖"},
    {{OUTCOME_FAILED, WORD_NOUN}, "error err fail failure timeout crash abort panic exception"},
    {{OUTCOME_FAILED, WORD_VALUE},
     "failing errors cancelled canceled interrupted terminated dead "
     "died broken unhealthy nok ko red circuitopen 🔴"},
    {{OUTCOME_RUNNING}, "started starting triggered running executing inprogress"},
    {{OUTCOME_RUNNING, WORD_NOUN}, "start begin began launched"},
    {{OUTCOME_RUNNING, WORD_VALUE},
     "working busy processing initializing launching dispatched "
     "retrying retry 运行中 ⏳ 🔄"},
    {{OUTCOME_BLOCKED, WORD_NOUN}, "blocked"},
    {{OUTCOME_BLOCKED, WORD_VALUE},
     "stuck stalled hung needsinput needshuman needshelp needsapproval inputrequired awaitinginput "
     "awaitinghuman awaitingapproval waitinginput waitingforinput waitingforuser waitingforhuman "
     "waitingforapproval pendingapproval waitingonuser waitingonhuman"},
    {{OUTCOME_SKIPPED, WORD_NOUN}, "skipped skipping skip alreadyrunning 跳过 ⏭"},
    {{OUTCOME_STOPPED, WORD_NOUN}, "stopped"},
    {{OUTCOME_STOPPED, WORD_VALUE}, "stop paused disabled suspended 🛑"},

    {{.traits = WORD_RUN},
     "run job cycle loop session iteration tick heartbeat pulse routine task "
     "agent pipeline workflow cron execution attempt entry round batch"},
    {{.traits = WORD_STEP}, "step phase stage subtask"},
    {{.traits = WORD_LEVEL}, "info debug trace notice warn warning verbose"},
    {{.traits = WORD_LINK},
     "at in on with after because due for to by and but while during from "
     "via as again today this occurred cleanly normally successfully"},
    {{.traits = WORD_NEGATION}, "no not never without zero non nothing none still if"},
    {{.traits = WORD_TAKES_OBJECT},
     "the a an of for to on about fix fixes add adds handle improve remove "
     "investigate get getting set keep wrote found made"},
    {{.traits = WORD_OTHER_TIME},
     "next upcoming expires expiry expire expiration expired due deadline until till since last "
     "previous prev prior created exported reset resets eta example format template sample week baseline "
     "window period range journal logs valid"},
    {{.traits = WORD_POINTS_AWAY}, "for by before after from to through between than and"},
    {{.traits = WORD_POINTS_AT}, "at on of"},
    {{.traits = WORD_STATUS}, "status outcome result runstatus lastresult 状态 结果 結果"},
    {{.traits = WORD_EXIT}, "exit exited exitcode exitstatus rc returncode"},
    {{.traits = WORD_FILLER}, "with code status count"},
    {{.traits = WORD_RETRY}, "retry"},
    {{.traits = WORD_RETRYING}, "retrying retryin"},
    {{.traits = WORD_RETRIES}, "retries retrycount retried"},
    {{.traits = WORD_ATTEMPT}, "attempt"},
    {{.traits = WORD_ATTEMPTS}, "attempts tries"},
    {{OUTCOME_FAILED, WORD_GIVES_UP}, "givingup gaveup"},
    {{.traits = WORD_GIVES_UP}, "exhausted"},
    {{.traits = WORD_SWITCH}, "killswitch stopfile"},
    {{.traits = WORD_SWITCH_ON},
     "on active present found detected exists engaged enabled set exiting stopping halting"},
    {{.traits = WORD_NOTHING}, "none null nil no false na"},
    {{.traits = WORD_IDLE}, "idle sleeping asleep standby ready scheduled"},
    {{.traits = WORD_PAIRS}, "timed in giving gave kill stop already retry not"},
};

typedef struct {
    char text[LONGEST_TERM];
    uint32_t size;
    Meaning meaning;
} Term;

/* Every word of a log is looked up, so the table is open and hashes while it folds the case.
 * Returns the term's slot, which is empty if it is unknown; NULL if it is too long for any. */
static Term *find_term(Slice text, Term *key)
{
    static Term dictionary[DICTIONARY_SLOTS];
    uint32_t hash = 0;
    *key = (Term){0};
    for (; text.at < text.end; text.at++) {
        char byte = *text.at;
        if (g_ascii_isalnum(byte))
            byte |= ' ';
        else if (!(byte & 0x80))
            continue;
        if (key->size == LONGEST_TERM)
            return NULL;
        key->text[key->size++] = byte;
        hash = hash * 31 + (unsigned char)byte;
    }
    for (;; hash++) {
        Term *slot = &dictionary[hash % DICTIONARY_SLOTS];
        if (!slot->size || memcmp(slot->text, key->text, LONGEST_TERM) == 0)
            return slot;
    }
}

static void learn(const char *terms, Meaning meaning)
{
    for (const char *at = terms; *at; at += strspn(at, " ")) {
        Slice text = {at, at + strcspn(at, " ")};
        Term key, *term = find_term(text, &key);
        g_assert(term);
        key.meaning.outcome = MAX(term->meaning.outcome, meaning.outcome);
        key.meaning.traits = term->meaning.traits | meaning.traits;
        *term = key;
        at = text.end;
    }
}

Meaning meaning_of(Slice text)
{
    static bool learned;
    for (size_t i = 0; !learned && i < G_N_ELEMENTS(vocabulary); i++)
        learn(vocabulary[i].terms, vocabulary[i].meaning);
    learned = true;

    Term key;
    const Term *term = find_term(text, &key);
    return term ? term->meaning : (Meaning){0};
}

/* The length of the punctuation mark or emoji that begins the text; 0 for ASCII and letters. */
static size_t symbol_length(Slice text)
{
    unsigned char lead = slice_peek(text, 0), second = slice_peek(text, 1);
    size_t length = 0;
    if (lead == 0xC2)
        length = 2;
    else if (lead == 0xE2 || lead == 0xEF || (lead == 0xE3 && second == 0x80))
        length = 3;
    else if (lead == 0xF0)
        length = 4;
    return MIN(length, slice_size(text));
}

static bool is_letter(Slice text)
{
    char byte = slice_peek(text, 0);
    return g_ascii_isalnum(byte) || ((byte & 0x80) && !symbol_length(text));
}

static void note_symbol(Slice symbol, Word *word)
{
    static const char *const separators[] = {"—", "–", "·", "•", "→", "│", "，", "；", "（", "）"};
    if (slice_begins(symbol, "："))
        word->sign = ':';
    for (size_t i = 0; i < G_N_ELEMENTS(separators); i++)
        word->opens_field |= slice_begins(symbol, separators[i]);
}

/* Steps up to the next word or meaningful emoji, and notes what lies before it. */
static void take_gap(Slice *text, Word *word)
{
    while (!slice_is_empty(*text) && !is_letter(*text)) {
        char byte = *text->at;
        Slice symbol = slice_head(*text, byte == ' ' ? 0 : symbol_length(*text));
        if (!slice_is_empty(symbol)) {
            if (meaning_of(symbol).outcome)
                return;
            note_symbol(symbol, word);
            text->at = symbol.end;
            continue;
        }
        text->at++;
        if (byte == ' ')
            continue;
        if (is_one_of(byte, ":=#") && !word->sign && slice_peek(*text, 0) != byte)
            word->sign = byte;
        else if (byte != '-' || !g_ascii_isdigit(slice_peek(*text, 0)))
            word->opens_field |= is_one_of(byte, "|,;()[]{}\t->.!=");
    }
}

/* Hyphens, dots and slashes bind, so that "fail-fast" and "error.log" are words of their own. */
static void skip_letters(Slice *text)
{
    for (; !slice_is_empty(*text); text->at++) {
        if (g_ascii_isalnum(*text->at) || is_letter(*text))
            continue;
        if (!is_one_of(*text->at, "-_./'") || !g_ascii_isalnum(slice_peek(*text, 1)))
            return;
    }
}

static void join_pair(Slice *text, Word *word)
{
    Slice rest = *text;
    if (!slice_take(&rest, " ") || !is_letter(rest))
        return;
    skip_letters(&rest);
    Meaning meaning = meaning_of((Slice){word->text.at, rest.at});
    if (meaning.outcome || meaning.traits) {
        word->meaning = meaning;
        word->text.end = text->at = rest.at;
    }
}

/* "run_failed" and "job.started" mean what their last part does. */
static Meaning meaning_of_word(Slice text)
{
    Meaning meaning = meaning_of(text);
    if (meaning.outcome || meaning.traits)
        return meaning;
    for (const char *at = text.at; at < text.end; at++) {
        if (*at != '_' && *at != '.')
            continue;
        if (meaning_of((Slice){text.at, at}).traits & WORD_RUN) {
            meaning = meaning_of((Slice){at, text.end});
            meaning.traits &= WORD_YIELDS | WORD_VALUE;
        }
        break;
    }
    return meaning;
}

Word word_take(Slice *text)
{
    Word word = {.number = -1};
    take_gap(text, &word);
    word.text.at = text->at;
    size_t symbol = symbol_length(*text);
    text->at += symbol;
    if (!symbol)
        skip_letters(text);
    word.text.end = text->at;
    word.opens_field |= !word_exists(&word);

    Slice digits = word.text;
    if (!g_ascii_isdigit(slice_peek(digits, 0)))
        word.meaning = meaning_of_word(word.text);
    else if (!slice_take_number(&digits, 1, 9, &word.number) ||
             !(slice_is_empty(digits) || *digits.at == '/'))
        word.number = -1;
    if (symbol)
        word.meaning.traits = (word.meaning.traits | WORD_SYMBOL) & ~WORD_NOUN;
    if (word_is(&word, WORD_PAIRS))
        join_pair(text, &word);
    return word;
}
