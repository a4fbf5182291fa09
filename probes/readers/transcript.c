#include "probes/readers/transcript.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "probes/readers/document.h"
#include "probes/readers/session.h"

#define MEMO_KIND "transcript 1"
#define LONGEST_EVENT (8 << 20)

/* Where the last read stopped, and what it said of the run that it stopped in. */
typedef struct {
    uint64_t size, hash; /* of the text that was read */
    int64_t earlier_runs;
    Time start, time;
    Progress progress;
} Memo;

typedef struct {
    const Document *document;
    const TranscriptOptions *options;
    TimeContext context;
    Slice text;
    Memo old, memo;
    bool grew;    /* the old text is still there */
    bool garbled; /* the last event is a result that cannot be parsed */
    Session session;
    GArray *sightings;
} Transcript;

static bool is_remembered_run(const Transcript *transcript)
{
    const Progress *old = &transcript->old.progress, *now = &transcript->session.progress;
    if (transcript->grew)
        return old->events && transcript->memo.earlier_runs == transcript->old.earlier_runs;
    return old->events && now->identity == old->identity &&
           (!old->oldest || now->oldest == old->oldest);
}

/* A name dates only the first run that is written under it. */
static Time time_in_name(const Transcript *transcript)
{
    Stamp stamp;
    Time time;
    bool usable = !transcript->memo.earlier_runs && !transcript->old.progress.events &&
                  stamp_find_in_name(transcript->document->name, &stamp) && stamp.has_clock &&
                  timestamp_resolve(&stamp, &transcript->context, &time, NULL);
    return usable && time <= transcript->document->now + CLOCK_TOLERANCE ? time : TIME_NONE;
}

/* Most events bear no time, so a run that has grown without a newer one is alive now. */
static void place_in_time(const Transcript *transcript, Sighting *sighting)
{
    const Progress *progress = &transcript->session.progress;
    const Memo *old = &transcript->old;
    Time now = transcript->document->now;
    Seconds duration = session_duration(&transcript->session);
    if (is_remembered_run(transcript)) {
        sighting->start = old->start;
        sighting->time = progress->newest > old->progress.newest ? progress->newest : now;
        sighting->time = MAX(sighting->time, MIN(old->time, now));
    } else if (progress->newest) {
        sighting->start = progress->oldest;
        sighting->time = progress->newest;
    } else {
        Time named = time_in_name(transcript);
        sighting->start = named ? named : now;
        sighting->time = duration ? MIN(sighting->start + duration, now) : now;
    }
    sighting->time = sighting_moment(sighting);
}

/* `is_last` is false for a run that a later one in the same file has ended. */
static void sight_run(Transcript *transcript, bool is_last)
{
    const Progress *progress = &transcript->session.progress;
    const Memo *old = &transcript->old;
    bool remembered = is_remembered_run(transcript);
    if (remembered && progress->events == old->progress.events &&
        (progress->finished || !is_last)) {
        transcript->memo.start = old->start;
        transcript->memo.time = old->time;
        return;
    }
    if (!remembered && !is_last && !progress->newest)
        return;
    if (transcript->grew && transcript->memo.earlier_runs < old->earlier_runs)
        return;

    Sighting sighting = {.retries = RETRIES_UNSTATED};
    place_in_time(transcript, &sighting);
    session_describe(&transcript->session, transcript->options->max_denials, &sighting);
    sighting.key = hash_number(hash_number(progress->identity, progress->events),
                               sighting.time == progress->newest ? 0 : sighting.time);

    GArray *sightings = transcript->sightings;
    if (sightings->len && sighting.time < transcript->document->horizon)
        g_array_set_size(sightings, sightings->len - 1);
    g_array_append_val(sightings, sighting);
    transcript->memo.start = sighting.start;
    transcript->memo.time = sighting.time;
}

/* False if the run that this event ends cannot be described without reading it again. */
static bool add_event(Transcript *transcript, json_t *event, Slice line)
{
    if (!session_is_event(event))
        return true;
    if (session_is_over(&transcript->session, event)) {
        if (!session_can_describe(&transcript->session))
            return false;
        sight_run(transcript, false);
        session_clear(&transcript->session);
        transcript->memo.earlier_runs++;
    }
    session_add(&transcript->session, event, line, &transcript->context);
    return true;
}

static bool is_too_large(Slice json)
{
    return slice_size(json) > LONGEST_EVENT || json_is_crowded(json);
}

/* `--output-format json` writes one value, which `--verbose` makes a list and jq spreads out. */
static bool read_whole(Transcript *transcript)
{
    Slice text = slice_trim(transcript->text, " \t\r\n"), rest = text;
    Slice first = slice_take_line(&rest);
    bool is_one_value =
        slice_begins(text, "[") || (slice_begins(text, "{") && slice_size(first) == 1);
    if (!is_one_value || is_too_large(text))
        return false;

    g_autoptr(json_t) root = json_loadb(text.at, slice_size(text), JSON_LENIENT, NULL);
    size_t index;
    json_t *event;
    add_event(transcript, root, text);
    json_array_foreach (root, index, event) {
        add_event(transcript, event, slice_head(text, LONGEST_LINE));
    }
    transcript->memo.size = slice_size(transcript->text);
    return root != NULL;
}

/* Reads on from `memo.size`, and leaves a last line that is still being written. */
static bool read_lines(Transcript *transcript)
{
    Slice rest = {transcript->text.at + transcript->memo.size, transcript->text.end};
    while (!slice_is_empty(rest)) {
        Slice line = slice_take_line(&rest);
        bool ended = line.end < rest.at;
        line = slice_trim(line, " \t");
        /* Partial messages are the bulk of some transcripts, and show only that it lives. */
        bool matters = slice_begins(line, "{") && !is_too_large(line) &&
                       !slice_begins(line, "{\"type\":\"stream_event\"");
        g_autoptr(json_t) event =
            matters ? json_loadb(line.at, slice_size(line), JSON_LENIENT, NULL) : NULL;
        if (!event && !ended)
            break;
        if (matters)
            transcript->garbled = !event && slice_find(line, "\"type\":\"result\"");
        if (!add_event(transcript, event, line))
            return false;
        transcript->memo.size = rest.at - transcript->text.at;
    }
    return session_can_describe(&transcript->session);
}

static void read_events(Transcript *transcript)
{
    if (transcript->grew && transcript->old.size) {
        transcript->memo = transcript->old;
        transcript->session.progress = transcript->old.progress;
        if (read_lines(transcript))
            return;
        session_clear(&transcript->session);
        g_array_set_size(transcript->sightings, 0);
        transcript->memo = (Memo){0};
    }
    if (!read_whole(transcript)) {
        transcript->memo.size = 0;
        read_lines(transcript);
    }
}

/* A file with no event is an empty transcript only while its first line is being written. */
static bool check_eventless(Slice text, GError **error)
{
    Slice rest = slice_trim(text, " \t\r\n"), line = slice_take_line(&rest);
    if (slice_is_empty(line) || (line.end == text.end && *line.at == '{' && line.end[-1] != '}'))
        return true;
    g_autofree char *shown = text_excerpt(line.at, (gssize)slice_size(line), EXCERPT_LENGTH / 2);
    return fail(error, "not the output of `claude --output-format stream-json`; it begins: %s",
                shown);
}

static bool read_transcript(const Probe *probe, const Document *document, Reading *reading,
                            GError **error)
{
    Transcript transcript = {.document = document,
                             .options = probe->options,
                             .context = {probe->timezone, document->now},
                             .sightings = reading->sightings};
    Memo *old = &transcript.old, *memo = &transcript.memo;
    if (!document_text(document, &transcript.text, error))
        return false;
    const char *text = transcript.text.at;
    transcript.grew = memo_unpack(document->cursor, MEMO_KIND, old, sizeof *old) &&
                      old->size <= slice_size(transcript.text) &&
                      old->hash == hash_bytes(0, text, old->size);

    if (transcript.grew && old->size == slice_size(transcript.text))
        return true;

    read_events(&transcript);
    memo->progress = transcript.session.progress;
    bool changed = !transcript.grew || memo->size != old->size;
    if (changed && memo->progress.events)
        sight_run(&transcript, true);
    session_clear(&transcript.session);
    if (transcript.garbled)
        return fail(error, "the line with the run's result is not valid JSON");
    if (!memo->progress.events)
        return check_eventless(transcript.text, error);
    if (!changed)
        return true;

    sightings_sort(reading->sightings);
    const Sighting *first =
        reading->sightings->len ? &g_array_index(reading->sightings, Sighting, 0) : NULL;
    if (first && first->start != old->start && first->time <= document->now + CLOCK_TOLERANCE)
        reading->covers_from = first->time;
    memo->hash = hash_bytes(0, text, memo->size);
    reading->cursor = memo_pack(MEMO_KIND, memo, sizeof *memo);
    return true;
}

static const Setting settings[] = {
    SETTING(TranscriptOptions, max_denials, SETTING_COUNT_LIMIT, .preset = "none"),
    {0},
};

const ProbeKind transcript_probe = {
    .name = "transcript",
    .noun = "update",
    .form = EVIDENCE_VERSIONS,
    .settings = settings,
    .options_size = sizeof(TranscriptOptions),
    .max_size = 64 << 20,
    .read = read_transcript,
};
