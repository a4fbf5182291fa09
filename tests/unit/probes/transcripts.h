/* Drives the reader of transcripts over a growing file. Its JSON is written with ' for ". */
#pragma once

#include "probes/readers/transcript.h"
#include "reader.h"

#define EVENT(members) "{" members "}\n"
#define INIT(id) EVENT("'type':'system','subtype':'init','session_id':'" id "'")
#define RESULT(subtype, more) EVENT("'type':'result','subtype':'" subtype "'" more)
#define CALL(command)                                                                                                     \
    EVENT(                                                                                                                \
        "'type':'assistant','message':{'content':[{'type':'tool_use','id':'t','name':'Bash','input':{'command':'" command \
        "'}}]}")
#define ANSWER(text)                                                                                   \
    EVENT(                                                                                             \
        "'type':'user','message':{'content':[{'type':'tool_result','tool_use_id':'t','content':'" text \
        "'}]}")

/* Before a case's settings, it makes the file a run's own. */
#define OWN_FILE "*"

typedef struct {
    Reader reader;
    GString *file;
    bool gets_tails;
} Transcript;

static inline Transcript transcript_new(const char *settings)
{
    bool is_own = settings && g_str_has_prefix(settings, OWN_FILE);
    Transcript transcript = {reader_new(&transcript_probe, is_own ? settings + 1 : settings),
                             g_string_new(""), true};
    transcript.reader.document.is_match = is_own;
    return transcript;
}

static inline void transcript_clear(Transcript *transcript)
{
    reader_clear(&transcript->reader);
    g_string_free(transcript->file, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Transcript, transcript_clear)

static inline void replace_file(Transcript *transcript)
{
    g_string_truncate(transcript->file, 0);
    transcript->reader.reading.resume_at = 0;
}

static inline bool read_after(Transcript *transcript, const char *added)
{
    Reader *reader = &transcript->reader;
    g_strdelimit(g_string_append(transcript->file, added)->str, "'", '"');
    reader->document.offset = transcript->gets_tails ? reader->reading.resume_at : 0;
    return reader_read(reader, transcript->file->str + reader->document.offset);
}

/* "07:00-07:10 failed +firm". A time that is only that of the read is left out. */
static inline void append_run(GString *out, const Sighting *sighting, Time now)
{
    if (sighting->start != now) {
        append_time(out, "", sighting->start);
        g_string_append_c(out, '-');
        append_time(out, "", sighting->flags & SIGHTING_UNDATED ? TIME_NONE : sighting->time);
        g_string_append_c(out, ' ');
    }
    g_string_append(out, outcome_name(sighting->outcome));
    g_string_append(out, sighting->flags & SIGHTING_FIRM ? " +firm" : "");
    g_string_append(out, sighting->flags & SIGHTING_CIRCLING ? " +circling" : "");
    g_string_append(out, sighting->flags & SIGHTING_NOTEWORTHY ? " +noteworthy" : "");
    g_string_append(out, sighting->flags & SIGHTING_NO_EVENTS ? " +text" : "");
    g_string_append(out, sighting->day_end ? " +day" : "");
}

static inline void expect_text(const Transcript *transcript, bool is_right, const char *got,
                               const char *expected)
{
    if (is_right)
        return;
    g_test_message("%s\n  gave %s\n  not  %s", transcript->file->str, got, expected);
    g_test_fail();
}

/* `expected` is the runs joined by "; ", or "!" and a part of the error. */
static inline void expect_after(Transcript *transcript, const char *added, const char *expected)
{
    const Reader *reader = &transcript->reader;
    g_autoptr(GString) got = g_string_new("");
    if (!read_after(transcript, added))
        g_string_printf(got, "!%s", reader->reading.error->message);
    for (guint i = 0; !reader->reading.error && i < reader->reading.sightings->len; i++)
        append_run(g_string_append(got, i ? "; " : ""), reader_sighting(reader, i),
                   reader->document.now);
    bool is_right = *expected == '!' ? *got->str == '!' && strstr(got->str, expected + 1)
                                     : g_str_equal(got->str, expected);
    expect_text(transcript, is_right, got->str, expected);
}

typedef struct {
    const char *file, *expected;
    const char *text; /* how that of the last run begins, or NULL */
    const char *settings;
    Usage usage; /* of the last run; checked if it states cost or tokens */
} Case;

static inline void expect_last_run(const Transcript *transcript, const Sighting *run,
                                   const Case *test)
{
    if (test->text)
        expect_text(transcript, g_str_has_prefix(run->text, test->text), run->text, test->text);
    if (test->usage.cost || test->usage.tokens)
        expect_text(transcript, memcmp(&run->usage, &test->usage, sizeof run->usage) == 0,
                    "another usage", "that of the case");
}

/* The last run must be the same if the file arrives a byte at a time, and only tails are read. */
static inline void expect_bytewise(const Case *test, const Sighting *whole)
{
    g_auto(Transcript) transcript = transcript_new(test->settings);
    Sighting last = {};
    for (const char *at = test->file; *at; at++) {
        uint64_t resume_at = transcript.reader.reading.resume_at;
        if (!read_after(&transcript, (char[]){*at, '\0'}))
            transcript.reader.reading.resume_at = resume_at;
        else if (transcript.reader.reading.sightings->len) {
            sighting_clear(&last);
            last =
                *reader_sighting(&transcript.reader, transcript.reader.reading.sightings->len - 1);
            last.text = g_strdup(last.text);
        }
    }
    expect_text(&transcript, last.outcome == whole->outcome, outcome_name(last.outcome),
                outcome_name(whole->outcome));
    expect_last_run(&transcript, &last, test);
    sighting_clear(&last);
}

static inline void expect_all(const Case *cases, size_t count)
{
    for (const Case *test = cases; test < cases + count; test++) {
        g_auto(Transcript) transcript = transcript_new(test->settings);
        expect_after(&transcript, test->file, test->expected);
        const Reading *reading = &transcript.reader.reading;
        if (reading->error || !reading->sightings->len)
            continue;
        const Sighting *last = reader_sighting(&transcript.reader, reading->sightings->len - 1);
        expect_last_run(&transcript, last, test);
        if (*test->file == '{')
            expect_bytewise(test, last);
    }
}
