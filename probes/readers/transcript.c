#include "probes/readers/transcript.h"

#include <zlib.h>

#include "base/error.h"
#include "base/text.h"
#include "probes/cursor.h"
#include "probes/readers/document.h"
#include "probes/readers/timestamp.h"
#include "probes/readers/transcripts/dialect.h"
#include "probes/readers/transcripts/json_lines.h"

#define CURSOR_TYPE "(tuy(txx)" AGENT_RUN_TYPE ")"
#define CURSOR_FORMAT "(tuy(txx)@*)"
constexpr int MOST_STRAYS = 20; /* lines around a fatal message; with more, the file is a log */
#define NOT_A_TRANSCRIPT "not the output of Claude Code, Codex, Gemini CLI, OpenCode or OpenClaw"

typedef struct {
    const Document *document;
    uint64_t size;      /* of the part of the file that need not be read again */
    uint32_t check_sum; /* of that part */
    const Dialect *dialect;
    Session session;
    AgentRun replaced;

    JsonLine foreign; /* the first line of this read that is JSON and no event; without its value */
    bool is_garbled;  /* an event cannot be parsed, and no other follows it */
    size_t strays;    /* lines of other text */
} Transcript;

static void transcript_clear(Transcript *transcript)
{
    session_clear(&transcript->session);
    agent_run_clear(&transcript->replaced);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Transcript, transcript_clear)

static GBytes *pack(const Transcript *transcript)
{
    const Session *session = &transcript->session;
    return cursor_pack(g_variant_new(
        CURSOR_FORMAT, transcript->size, transcript->check_sum, dialect_number(transcript->dialect),
        session->id, session->total.cost, session->total.tokens, agent_run_pack(&session->run)));
}

static bool unpack(Transcript *transcript)
{
    Session *session = &transcript->session;
    g_autoptr(GVariant) cursor = cursor_unpack(transcript->document->cursor, CURSOR_TYPE),
                        run = nullptr;
    guint8 dialect;
    if (!cursor)
        return false;
    g_variant_get(cursor, CURSOR_FORMAT, &transcript->size, &transcript->check_sum, &dialect,
                  &session->id, &session->total.cost, &session->total.tokens, &run);
    transcript->dialect = dialect_numbered(dialect);
    agent_run_unpack(&session->run, run);
    return true;
}

static uint32_t add_to_sum(uint32_t sum, const char *bytes, size_t size)
{
    return size ? (uint32_t)crc32_z(sum, (const Bytef *)bytes, size) : sum;
}

/* Takes up the last read if the file has only grown since. Of one that was replaced, it keeps the
 * session's totals, from which a resumed run's own cost is found. */
static bool resume(Transcript *transcript)
{
    const Document *document = transcript->document;
    Session *session = &transcript->session;
    bool is_known = unpack(transcript);
    if (is_known && (document->offset ? document->offset == transcript->size
                                      : transcript->size <= document->size &&
                                            add_to_sum(0, document->data, transcript->size) ==
                                                transcript->check_sum))
        return true;

    transcript->replaced = session->run;
    session->replaced = &transcript->replaced;
    session->run = (AgentRun){.offset = document->offset};
    transcript->size = document->offset;
    transcript->check_sum = 0;
    transcript->dialect = nullptr;
    return false;
}

static Time parse_time(const Session *session, const char *text)
{
    Time time;
    bool date_only;
    bool is_time = text && timestamp_parse(text, session->probe->timezone, session->document->now,
                                           &time, &date_only, nullptr);
    return is_time && !date_only ? time : TIME_NONE;
}

static Time event_time(const Session *session, const json_t *event)
{
    const json_t *stamp =
        value_at(event, value_at(event, "timestamp") ? "timestamp" : "written_at");
    g_autofree char *digits =
        json_is_number(stamp) ? g_strdup_printf("%.0f", json_number_value(stamp)) : nullptr;
    return parse_time(session, digits ? digits : json_string_value(stamp));
}

/* False if no dialect is known yet and this is no dialect's event. */
static bool add_event(Transcript *transcript, const json_t *event, Time labelled)
{
    Session *session = &transcript->session;
    if (!transcript->dialect && !(transcript->dialect = dialect_of(event)))
        return false;
    Time stated = event_time(session, event);
    session->time = stated ? stated : labelled;
    session->is_unique = session->time || value_at(event, "uuid");
    transcript->dialect->add(session, event);
    session->clues.heard = MAX(session->clues.heard, session->time);
    transcript->is_garbled = false;
    return true;
}

static bool add_value(Transcript *transcript, const json_t *value, Time labelled)
{
    if (!json_is_array(value))
        return add_event(transcript, value, labelled);
    /* The line is hashed for each run, so a list of many must not count in full. */
    transcript->session.line = slice_head(transcript->session.line, LONGEST_LINE);
    for (size_t i = 0; i < json_array_size(value); i++)
        add_event(transcript, json_array_get(value, i), labelled);
    return transcript->dialect;
}

/* JSON after other words is quoted by them, and no event. A time or a terminal's codes are none. */
static bool read_label(const Session *session, Slice label, Time *time)
{
    if (slice_is_empty(label))
        return true;
    g_autofree char *shown = text_excerpt(label.at, (gssize)slice_size(label), EXCERPT_LENGTH);
    g_strstrip(g_strdelimit(shown, "[]|", ' '));
    *time = *shown ? parse_time(session, shown) : TIME_NONE;
    return !*shown || *time;
}

static void add_line(Transcript *transcript, const JsonLine *line)
{
    Session *session = &transcript->session;
    Time labelled = TIME_NONE;
    session->line = line->text;
    session->time = TIME_NONE;
    bool is_text = line->type == LINE_TEXT || (line->type == LINE_BROKEN && !transcript->dialect);
    if (is_text || !read_label(session, line->label, &labelled)) {
        transcript->strays++;
        session_stray(session, line->text);
        return;
    }
    bool is_event = line->type == LINE_JSON && add_value(transcript, line->value, labelled);
    if (!is_event && !transcript->dialect && !transcript->foreign.text.at)
        transcript->foreign = (JsonLine){line->type, line->text};
    /* A line that breaks off only shows that the program was killed. */
    if (line->type == LINE_BROKEN && line->text.end[-1] == '}')
        transcript->is_garbled = true;
    if (session->run.phase != PHASE_NO_EVENTS)
        session_grow(session);
}

/* Returns how far the text need not be read again. That leaves out a line that is still being
 * written, and a message that is, since the user's patterns must see all of it. */
static const char *read_lines(Transcript *transcript, Slice rest)
{
    const Document *document = transcript->document;
    Session *session = &transcript->session;
    const char *done = rest.at;
    while (!slice_is_empty(rest) && !session->error) {
        session->offset = document->offset + (rest.at - document->data);
        JsonLine line =
            json_line_take(&rest, transcript->dialect ? transcript->dialect->filler : nullptr);
        /* A shell's last words may have no line ending. */
        bool is_final =
            !transcript->dialect && (line.type == LINE_TEXT || line.type == LINE_TOO_LARGE);
        if (line.is_partial && !is_final)
            break;
        if (!slice_is_empty(line.text))
            add_line(transcript, &line);
        json_decref(line.value);
        done = session->parts ? done : rest.at;
    }
    return done;
}

static bool refuse(const char *why, Slice text, GError **error)
{
    text = slice_trim(text, " \t\r\n");
    g_autofree char *shown = text_excerpt(text.at, (gssize)slice_size(text), EXCERPT_LENGTH / 4);
    return fail(error, "%s; it begins: %s", why, shown);
}

/* A file with no event is a transcript if it is empty so far, or has an agent program's fatal
 * message, or is a run's own, where a shell's error may stand in the place of events. */
static bool check_eventless(const Transcript *transcript, Slice text, GError **error)
{
    const AgentRun *run = &transcript->session.run;
    const JsonLine *foreign = &transcript->foreign;
    if (memchr(text.at, '\0', MIN(slice_size(text), LONGEST_LINE)))
        return fail(error, "not text; a compressed file or a database cannot be read");
    if (foreign->type == LINE_TOO_LARGE)
        return fail(error,
                    "one JSON value is over 8 MB or has too many parts; write `stream-json`");
    if (foreign->text.at && !(run->flags & RUN_FAILED))
        return refuse(
            NOT_A_TRANSCRIPT
            " (other JSON is read by `state`, or by `log` if it has a line for each entry)",
            foreign->text, error);
    bool is_log = !(run->flags & RUN_FAILED) || transcript->strays > MOST_STRAYS;
    if (run->error && is_log && !transcript->document->is_match)
        return refuse(NOT_A_TRANSCRIPT " as JSON (plain text is read by `log`)", text, error);
    return true;
}

/* An earlier version of the file may have held any run before its first that has a time. */
static Time first_known_time(const GArray *sightings, Time now)
{
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *sighting = &g_array_index(sightings, Sighting, i);
        if (!(sighting->flags & SIGHTING_UNDATED) && !sighting->day_end)
            return MIN(sighting->time, now);
    }
    return now;
}

static bool read_transcript(const Probe *probe, const Document *document, Reading *reading,
                            GError **error)
{
    g_auto(Transcript) transcript = {
        .document = document,
        .session = {.probe = probe, .document = document, .sightings = reading->sightings},
    };
    Session *session = &transcript.session;
    Slice text;
    if (!document_text(document, &text, error))
        return false;
    bool has_grown = resume(&transcript);
    /* A name dates only the first run that is written under it. */
    if (!session->run.start && !session->run.offset && !transcript.replaced.start)
        time_clues_from_name(&session->clues, document, probe->timezone);
    if (document->first_read && document->changed_at <= document->now)
        session->clues.changed = document->changed_at;

    size_t before = transcript.size - document->offset, after = before;
    if (before < document->size)
        after =
            read_lines(&transcript, (Slice){document->data + before, text.end}) - document->data;
    if (session->error)
        return fail(error, "%s", session->error->message);
    if (transcript.is_garbled)
        return fail(error, "the last event, which may hold the run's result, is not valid JSON");
    if (!transcript.dialect && !check_eventless(&transcript, text, error))
        return false;

    if (!transcript.dialect && document->is_match && !session->run.time && !session->news.at) {
        session->line = slice_of("");
        session_grow(session);
    }
    session_sight(session);
    date_by_order(reading->sightings);
    sightings_sort(reading->sightings);
    if (reading->sightings->len && (!has_grown || !transcript.size))
        reading->covers_from = first_known_time(reading->sightings, document->now);

    if (after > before)
        transcript.check_sum =
            add_to_sum(transcript.check_sum, document->data + before, after - before);
    reading->resume_at = transcript.size += after - before;
    /* A file that is emptied for the next run is not yet known to be another. */
    if (transcript.size || session->run.start)
        reading->cursor = pack(&transcript);
    return true;
}

static const Setting settings[] = {
    SETTING(TranscriptOptions, ok, SETTING_PATTERN),
    SETTING(TranscriptOptions, failed, SETTING_PATTERN),
    SETTING(TranscriptOptions, max_denials, SETTING_COUNT_LIMIT, .preset = "none"),
    {},
};

const ProbeKind transcript_probe = {
    .name = "transcript",
    .noun = "update",
    .form = EVIDENCE_VERSIONS,
    .settings = settings,
    .options_size = sizeof(TranscriptOptions),
    .max_size = 64 * MEGABYTE,
    .read = read_transcript,
};
