#include "probes/readers/words.h"

constexpr int LONGEST_TERM = 24;

/* A term may stand in several rows, and has the traits of them all. */
static const struct {
    Meaning meaning;
    const char *terms;
} vocabulary[] = {
    {{OUTCOME_OK}, "ok okay succeeded passed heartbeatok 成功"},
    {{OUTCOME_OK, WORD_NOUN}, "success successful successfully pass"},
    {{OUTCOME_OK, WORD_BARE}, "done completed finished ended 完成 ✅ ✔ ✓ ☑"},
    {{OUTCOME_OK, WORD_BARE | WORD_NOUN}, "complete finish end"},
    {{OUTCOME_OK, WORD_VALUE}, "healthy good green clean 🟢"},
    {{OUTCOME_OK, WORD_VALUE | WORD_NO_WORK},
     "noop nochange nochanges unchanged nowork nothingtodo nothingnew"},
    {{OUTCOME_FAILED},
     "failed errored fatal crashed killed timedout halted aborted panicked "
     "unsuccessful unsuccessfully notok partialfailure 失败 失敗 ❌ ✗ ✘ ✖"},
    {{OUTCOME_FAILED, WORD_NOUN},
     "error err fail failure timeout crash abort panic exception traceback critical"},
    {{OUTCOME_FAILED, WORD_NOUN | WORD_VALUE}, "errors failures"},
    {{OUTCOME_FAILED, WORD_VALUE},
     "failing cancelled canceled interrupted terminated dead died broken unhealthy nok ko red 🔴"},
    {{OUTCOME_FAILED, WORD_GIVES_UP}, "givingup gaveup"},
    {{OUTCOME_RUNNING}, "started starting triggered running executing inprogress"},
    {{OUTCOME_RUNNING, WORD_NOUN}, "start begin began launched"},
    {{OUTCOME_RUNNING, WORD_VALUE},
     "queued working busy processing initializing launching dispatched retrying retry 运行中 ⏳ 🔄"},
    {{OUTCOME_BLOCKED, WORD_NOUN}, "blocked"},
    {{OUTCOME_BLOCKED, WORD_VALUE},
     "stuck stalled hung needsinput needshuman needshelp needsapproval inputrequired awaitinginput "
     "awaitinghuman awaitingapproval waitinginput waitingforinput waitingforuser waitingforhuman "
     "waitingforapproval pendingapproval waitingonuser waitingonhuman"},
    {{OUTCOME_SKIPPED, WORD_NOUN}, "skipped skipping skip alreadyrunning 跳过 ⏭"},
    {{OUTCOME_STOPPED, WORD_NOUN | WORD_BARE}, "stopped"},
    {{OUTCOME_STOPPED, WORD_VALUE}, "stop paused disabled suspended 🛑"},

    {{.traits = WORD_RUN},
     "run job cycle loop session iteration tick heartbeat pulse routine task "
     "agent pipeline workflow cron execution attempt entry round batch"},
    {{.traits = WORD_STEP}, "step phase stage subtask"},
    {{.traits = WORD_LEVEL}, "info debug trace notice verbose"},
    {{.traits = WORD_LEVEL | WORD_WARNING}, "warn warning"},
    {{.traits = WORD_LINK},
     "at in on with after because due for to by and but while during from "
     "via as again today this occurred cleanly normally successfully"},
    {{.traits = WORD_NEGATION}, "no not never without zero non nothing none still if partial"},
    {{.traits = WORD_PROSE}, "a an the about why that which when previous prior last next"},
    {{.traits = WORD_OTHER_TIME},
     "next upcoming expires expiry expire expiration expired due deadline until till since last "
     "previous prev prior created exported reset resets eta example format template sample week "
     "baseline window period range journal logs valid"},
    {{.traits = WORD_POINTS_AWAY}, "for by before after from to through between than and"},
    {{.traits = WORD_TEMPLATE},
     "format formats template templates example examples schema legend sample samples"},
    {{.traits = WORD_NO_WORK}, "nonew nothingto"},
    {{.traits = WORD_STATUS}, "status outcome result runstatus lastresult 状态 结果 結果"},
    {{.traits = WORD_EXIT}, "exit exited exitcode exitstatus rc returncode"},
    {{.traits = WORD_FILLER}, "with code status"},
    {{.traits = WORD_RETRY}, "retry retries retrycount retried"},
    {{.traits = WORD_RETRYING}, "retrying"},
    {{.traits = WORD_ATTEMPT}, "attempt attempts tries"},
    {{.traits = WORD_TALLY}, "retries retrycount retried attempts tries"},
    {{.traits = WORD_GIVES_UP}, "exhausted"},
    {{.traits = WORD_SWITCH}, "killswitch stopfile"},
    {{.traits = WORD_SWITCH_ON},
     "on active present found detected exists engaged enabled set exiting stopping halting"},
    {{.traits = WORD_LOCK}, "lock locked lockfile flock pidfile alreadyrunning"},
    {{.traits = WORD_NOTHING}, "none null nil no false na"},
    {{.traits = WORD_IDLE}, "idle sleeping asleep standby ready scheduled"},
    {{.traits = WORD_JOINS},
     "timed in giving gave kill stop already not no retry nothing nothingto return partial"},
};

static GHashTable *make_dictionary()
{
    GHashTable *dictionary = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(vocabulary); i++) {
        g_auto(GStrv) terms = g_strsplit(vocabulary[i].terms, " ", -1);
        for (char **term = terms; *term; term++) {
            Meaning *meaning = g_hash_table_lookup(dictionary, *term);
            if (!meaning)
                g_hash_table_insert(dictionary, g_strdup(*term), meaning = g_new0(Meaning, 1));
            meaning->outcome = MAX(meaning->outcome, vocabulary[i].meaning.outcome);
            meaning->traits |= vocabulary[i].meaning.traits;
        }
    }
    return dictionary;
}

/* The ASCII letter whose full-width form, of three bytes, begins the text; else 0. */
static char wide_letter(Slice text)
{
    gunichar plain = 0;
    if (slice_peek(text, 0) == '\xEF')
        g_unichar_fully_decompose(g_utf8_get_char_validated(text.at, (gssize)slice_size(text)),
                                  TRUE, &plain, 1);
    return (char)(plain < 0x80 && g_ascii_isalpha(plain) ? plain : 0);
}

Meaning meaning_of(Slice text)
{
    static GHashTable *dictionary;
    dictionary = dictionary ? dictionary : make_dictionary();

    char term[LONGEST_TERM + 1];
    size_t size = 0;
    for (; text.at < text.end && size < LONGEST_TERM; text.at++) {
        char wide = wide_letter(text), byte = (char)(wide ? wide : *text.at);
        text.at += wide ? 2 : 0;
        if (g_ascii_isalnum(byte) || (byte & 0x80))
            term[size++] = g_ascii_tolower(byte);
    }
    term[size] = '\0';
    const Meaning *meaning = g_hash_table_lookup(dictionary, term);
    return meaning ? *meaning : (Meaning){};
}

/* The length of the punctuation mark or emoji that begins the text; 0 for ASCII and letters. */
static size_t symbol_length(Slice text)
{
    unsigned char lead = slice_peek(text, 0), second = slice_peek(text, 1);
    size_t length = 0;
    if (lead == 0xC2)
        length = 2;
    else if (lead == 0xE2 || (lead == 0xEF && !wide_letter(text)) ||
             (lead == 0xE3 && second == 0x80))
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

static bool join_next(Slice *text, Word *word)
{
    Slice rest = *text;
    if (!slice_take(&rest, " ") || !is_letter(rest))
        return false;
    skip_letters(&rest);
    Meaning meaning = meaning_of((Slice){word->text.at, rest.at});
    if (!meaning.outcome && !meaning.traits)
        return false;
    word->meaning = meaning;
    word->text.end = text->at = rest.at;
    return true;
}

/* "run_failed" and "job.started" mean what their last part does. */
static Meaning meaning_of_word(Slice text)
{
    Meaning meaning = meaning_of(text);
    const char *joint = text.at;
    while (joint < text.end && !is_one_of(*joint, "_."))
        joint++;
    if (!meaning.outcome && !meaning.traits && joint < text.end &&
        (meaning_of((Slice){text.at, joint}).traits & WORD_RUN)) {
        meaning = meaning_of((Slice){joint, text.end});
        meaning.traits &= WORD_BARE | WORD_VALUE;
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
    /* "KeyError: 'price'" reports an exception; with no colon, it is only named. */
    if (slice_begins(*text, ":") &&
        (slice_ends(word.text, "Error") || slice_ends(word.text, "Exception")))
        word.meaning = meaning_of(slice_of("error"));
    else if (!g_ascii_isdigit(slice_peek(digits, 0)))
        word.meaning = meaning_of_word(word.text);
    else if (!slice_take_number(&digits, 1, 9, &word.number) ||
             !(slice_is_empty(digits) || *digits.at == '/'))
        word.number = -1;
    if (symbol)
        word.meaning.traits = (word.meaning.traits | WORD_SYMBOL) & ~WORD_NOUN;
    while (word_is(&word, WORD_JOINS) && join_next(text, &word))
        continue;
    return word;
}
