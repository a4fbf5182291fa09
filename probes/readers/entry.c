#include "probes/readers/entry.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/pattern.h"
#include "base/text.h"
#include "probes/readers/fatal_message.h"
#include "probes/readers/timestamp.h"

/* A pattern can stay within its cap on every line, and still take hours over the whole log. */
constexpr Seconds MATCHING_TIME = 10;

bool log_line_matches(Log *log, const GRegex *pattern, Slice line, int *number)
{
    if (!pattern || slice_is_empty(line) || log->error)
        return false;
    int64_t now = g_get_monotonic_time();
    log->deadline = log->deadline ? log->deadline : now + MATCHING_TIME * G_USEC_PER_SEC;
    if (now > log->deadline)
        return fail(&log->error,
                    "its regular expressions take too much work, over %s in all; "
                    "simplify them or trim the log",
                    duration_text(MATCHING_TIME).text);

    g_autofree char *valid = g_utf8_make_valid(line.at, (gssize)slice_size(line));
    g_autoptr(GMatchInfo) match = nullptr;
    if (!pattern_matches(pattern, valid, -1, &match, &log->error))
        return false;
    g_autofree char *group = number ? g_match_info_fetch(match, 1) : nullptr;
    if (group)
        slice_take_number(&(Slice){group, group + strlen(group)}, 1, 9, number);
    return true;
}

static size_t append_lines(Log *log, Slice *rest, const char *until)
{
    while (rest->at < until) {
        Slice line = slice_visible(slice_take_line(rest), log->scratch);
        if (!slice_is_empty(line))
            g_string_append_c(g_string_append_len(log->lines, line.at, (gssize)slice_size(line)),
                              '\n');
    }
    return log->lines->len;
}

Account entry_lines(Log *log, const Entry *entry)
{
    Slice rest = {log->text.at + entry->from, log->text.at + entry->end};
    g_string_truncate(log->lines, 0);
    size_t head = append_lines(log, &rest, log->text.at + entry->head);
    size_t end = append_lines(log, &rest, rest.end);

    const char *lines = log->lines->str;
    Account account = {.above = {lines, lines + head},
                       .below = {lines + head, lines + end},
                       .quote = g_string_truncate(log->quote, 0)};
    account.opening = slice_take_line(&account.below);
    account.stamp = (Slice){account.opening.at, account.opening.at};
    return account;
}

/* The first of the entry's lines that the pattern is found in; empty if there is none. */
static Slice matching_line(Log *log, const Account *account, const GRegex *pattern, int *number)
{
    for (Slice rest = {account->above.at, account->below.end}; pattern && !slice_is_empty(rest);) {
        Slice line = slice_take_line(&rest);
        if (log_line_matches(log, pattern, line, number))
            return line;
    }
    return slice_of("");
}

/* The line that failed the run is the one to quote. */
static void fail_by(Account *account, Slice line)
{
    status_overrule(&account->facts.status, OUTCOME_FAILED, SIGHTING_FIRM);
    line = slice_trim(line, " \t-*>");
    if ((line.at >= account->below.at || line.at < account->opening.at) &&
        !memmem(account->quote->str, account->quote->len, line.at, slice_size(line))) {
        g_string_truncate(account->quote, MIN(account->quote->len, EXCERPT_LENGTH / 3));
        g_string_append(account->quote, account->quote->len ? "; " : "");
        g_string_append_len(account->quote, line.at, (gssize)slice_size(line));
    }
}

static void apply_fatal_messages(Account *account)
{
    for (Slice rest = {account->above.at, account->below.end}; !slice_is_empty(rest);) {
        Slice line = slice_take_line(&rest);
        line.at = line.at == account->opening.at ? account->stamp.end : line.at;
        if (fatal_message_cause(line.at, slice_size(line))) {
            fail_by(account, line);
            return;
        }
    }
}

/* A pattern comes first, and replaces the words for its outcome, but not a status field. */
bool entry_apply_patterns(Log *log, Account *account)
{
    const LogOptions *options = log->options;
    Status *status = &account->facts.status;
    const struct {
        const GRegex *pattern;
        Outcome outcome;
        SightingFlags flags;
    } rules[] = {{options->retry, OUTCOME_RUNNING, SIGHTING_RETRY},
                 {options->failed, OUTCOME_FAILED},
                 {options->ok, OUTCOME_OK},
                 {options->start, OUTCOME_RUNNING}};
    if (options->match && slice_is_empty(matching_line(log, account, options->match, nullptr)))
        return false;

    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (!rules[i].pattern)
            continue;
        bool has_ended = status->labelled && status->outcome && status->outcome != OUTCOME_RUNNING;
        bool reopens = has_ended && rules[i].outcome == OUTCOME_RUNNING &&
                       !(rules[i].flags && status->outcome == OUTCOME_FAILED);
        Slice line = matching_line(log, account, reopens ? nullptr : rules[i].pattern,
                                   rules[i].flags ? &status->retries : nullptr);
        if (!slice_is_empty(line)) {
            status_overrule(status, rules[i].outcome, rules[i].flags | SIGHTING_FIRM);
            if (status->outcome == OUTCOME_FAILED)
                fail_by(account, line);
            break;
        }
        if (!status->labelled && status->outcome == rules[i].outcome &&
            (status->flags & SIGHTING_RETRY) == rules[i].flags)
            status_overrule(status, OUTCOME_NONE, 0);
    }
    if (!(status->flags & SIGHTING_RETRY))
        apply_fatal_messages(account);
    return true;
}

static uint64_t gist_of(const Account *account)
{
    Slice before = {account->above.at, account->stamp.at},
          after = {account->stamp.end, account->below.end};
    return hash_number(timestamp_gist(before.at, slice_size(before)),
                       timestamp_gist(after.at, slice_size(after)));
}

Sighting entry_sighting(const Entry *entry, const Account *account)
{
    const Facts *facts = &account->facts;
    const Status *status = &facts->status;
    bool is_start = status->outcome == OUTCOME_RUNNING && !(status->flags & SIGHTING_RETRY) &&
                    !entry->date_only;
    bool is_of_step = facts->names_step && (is_start || status->outcome == OUTCOME_OK) &&
                      !(status->flags & SIGHTING_FIRM);
    return (Sighting){
        .time = entry->time,
        .start = entry->start ? entry->time - (entry->start - 1)
                 : is_start   ? entry->time
                              : TIME_NONE,
        .outcome = status->outcome,
        .flags = status->flags |
                 (is_of_step ? SIGHTING_HAS_SUBJECT | (is_start ? 0 : SIGHTING_BARE) : 0),
        .retries = status->retries,
        .key = entry->key,
        .run_id = facts->run_id,
        .gist = account->quote->len ? gist_of(account) : 0,
        .usage = facts->usage,
        .text = text_excerpt(account->quote->str, (gssize)account->quote->len, EXCERPT_LENGTH)};
}
