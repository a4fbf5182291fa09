#include "probes/readers/preamble.h"

#include "base/error.h"
#include "base/text.h"
#include "probes/readers/table.h"

#define MOST_BLOCK_LINES 60 /* of a comment or a template; one that is not closed hides nothing */

static bool announces_template(Slice text)
{
    static const char *const cues[] = {"format", "template", "example",
                                       "schema", "legend",   "sample"};
    for (Word word = word_take(&text); word_exists(&word); word = word_take(&text))
        for (size_t i = 0; i < G_N_ELEMENTS(cues); i++)
            if (slice_begins(word.text, cues[i]) && slice_size(word.text) <= strlen(cues[i]) + 1)
                return true;
    return false;
}

bool preamble_is_fence(Slice line)
{
    slice_skip(&line, " ");
    return (slice_take(&line, "```") || slice_take(&line, "~~~")) &&
           !slice_find(slice_trim(line, "`"), "`");
}

static bool ends_comment(Slice line)
{
    return memmem(line.at, slice_size(line), "-->", strlen("-->")) != NULL;
}

static void skip_block(Slice *text, bool (*is_last)(Slice line))
{
    Slice rest = slice_head(*text, 2 * LONGEST_LINE);
    for (int i = 0; i < MOST_BLOCK_LINES && !slice_is_empty(rest); i++) {
        Slice line = slice_take_line(&rest);
        if (is_last == ends_comment && slice_begins(line, "<!--"))
            return;
        if (is_last(line)) {
            text->at = rest.at;
            return;
        }
    }
}

bool preamble_skip(Slice *text, Slice line, bool *template_due)
{
    if (slice_begins(line, "<!--")) {
        if (!ends_comment(line))
            skip_block(text, ends_comment);
        return true;
    }
    if (!*template_due || !preamble_is_fence(line))
        return false;
    skip_block(text, preamble_is_fence);
    *template_due = false;
    return true;
}

void preamble_note_cue(const Line *line, bool *template_due)
{
    Slice text = slice_trim(line->text, "* ");
    if (line->opening.level)
        *template_due = announces_template(text);
    else if (!slice_is_empty(text) && text.end[-1] == ':')
        *template_due |= announces_template(text);
}

static bool has_placeholder(Slice line)
{
    return slice_find(line, "yyyy") || slice_find(line, "{{") ||
           (slice_find(line, "<") && slice_find(line, ">"));
}

/* Under a title, sentences are taken for instructions, and anything else for entries. */
static bool looks_like_entry(const Line *line, bool titled)
{
    Slice text = line->text, rest = text;
    Word first = word_take(&rest);
    Table table;
    if (line->opening.lead != LEAD_TIMELESS && stamp_is_full(&line->opening.stamp))
        return !titled || !is_one_of(text.end[-1], ".`");
    if (!word_exists(&first) || has_placeholder(text) || table_read_header(&table, text))
        return false;

    if (line->opening.level)
        return line->opening.level > 1 && has_digit(text);
    if (!titled || g_ascii_isdigit(*first.text.at) || is_one_of(*text.at, "{["))
        return true;
    bool is_sentence = is_one_of(text.end[-1], ".:") && !line->opening.is_bullet;
    return !is_sentence && (line->opening.is_bullet || (*text.at == '|' && has_digit(text)) ||
                            status_of_line((Slice){0}, text).outcome);
}

void preamble_check_alone(Log *log)
{
    bool titled = false, template_due = false, in_template = false;
    for (Slice rest = log->text; !slice_is_empty(rest);) {
        Slice raw = slice_take_line(&rest);
        if (raw.end == log->text.end && slice_begins(raw, "{") && raw.end[-1] != '}')
            return; /* the first entry is being written */
        Line line = {.text = slice_visible(raw, log->scratch)};
        if (preamble_skip(&rest, line.text, &template_due) || preamble_is_fence(line.text))
            continue;
        line.opening = opening_read(line.text);
        preamble_note_cue(&line, &template_due);
        in_template = line.opening.level ? template_due : in_template || template_due;
        titled |= line.opening.level || slice_begins(rest, "===");
        if (in_template || !looks_like_entry(&line, titled))
            continue;

        g_autofree char *shown =
            text_excerpt(line.text.at, (gssize)slice_size(line.text), EXCERPT_LENGTH / 2);
        if (log->options->entry)
            fail(&log->error, "no line matches `entry` and has a time, not even \"%s\"", shown);
        else
            fail(&log->error, "no entry begins with a readable date and time, not even \"%s\"%s",
                 shown, line.opening.stamp.has_date ? "; set `entry` to match such lines" : "");
        return;
    }
}
