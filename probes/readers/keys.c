#include "probes/readers/keys.h"

constexpr int LONGEST_NAME = 48;
#define MARKUP " \t*_`\"'"

/* The parts that a name's meaning does not hang on. */
typedef enum {
    PART_CORE,
    PART_PAST,
    PART_UNIT,
    PART_NOISE,
    PART_SUBJECT, /* the core only if there is no other: last_run, but not run_status */
    PART_OTHER_TIME,
} Part;

typedef struct {
    Part part;
    TimeRole time_role;
    Role role;
    int time_rank, rank;
} Name;

/* Within one purpose, earlier names are better. "-" stands for a name that is all units: ts. */
static const struct {
    Name meaning;
    const char *names;
} known_names[] = {
    {{PART_PAST}, "last latest"},
    {{PART_UNIT},
     "at ts time timestamp date datetime epoch unix iso ms millis s sec secs seconds min minutes "
     "local realtime when 时间 日期"},
    {{PART_SUBJECT},
     "run job task agent session loop cycle pulse heartbeat check tick execution "
     "worker current final overall"},
    {{PART_NOISE}, "on is"},
    {{PART_OTHER_TIME},
     "next expires expiry expiration due scheduled until since previous prev "
     "first reset paused anchor interval"},

    {{.time_role = TIME_ROLE_TIME}, "heartbeat beat pulse ping alive"},
    {{.time_role = TIME_ROLE_END}, "finished completed ended end finish completion done"},
    {{.time_role = TIME_ROLE_TIME},
     "run ran execution executed - t tick cycle updated update attempt check checked poll seen "
     "activity active logged recorded generated written modified"},
    {{.time_role = TIME_ROLE_SUCCESS}, "success successful ok succeeded"},
    {{.time_role = TIME_ROLE_FAILURE}, "failure failed error fail"},
    {{.time_role = TIME_ROLE_START}, "started start begin began launched triggered"},
    {{.time_role = TIME_ROLE_GOING}, "running"},
    {{.time_role = TIME_ROLE_DEADLINE}, "timeout deadline timesout"},

    {{.role = ROLE_STATUS}, "status outcome conclusion result state phase 状态 结果 結果"},
    {{.role = ROLE_SUCCESS}, "ok success succeeded successful passed healthy"},
    {{.role = ROLE_RUNNING}, "running inprogress"},
    {{.role = ROLE_EXIT_CODE}, "exitcode exitstatus exit returncode rc"},
    {{.role = ROLE_RETRIES}, "retries retrycount retry numretries retriesused"},
    {{.role = ROLE_ATTEMPTS}, "attempt attempts attemptcount attemptnumber tries"},
    {{.role = ROLE_FAILURES}, "failed failure fail failures"},
    {{.role = ROLE_QUESTION},
     "question blocked blockedreason blockreason blockedby blocker waitingfor "
     "waiting pendingquestion"},
    {{.role = ROLE_ERROR},
     "error errormessage errormsg err failurereason errors exitreason "
     "stopreason reason"},
    {{.role = ROLE_MESSAGE}, "event message msg summary note notes detail details action"},
    {{.role = ROLE_LEVEL}, "level levelname loglevel severity"},
    {{.role = ROLE_STEP}, "step stage"},
    {{.role = ROLE_RUN_ID}, "runid runuuid executionid invocationid"},
    {{.role = ROLE_DURATION}, "duration elapsed runtime took"},
    {{.role = ROLE_COST}, "costusd totalcostusd estimatedcostusd usd cost totalcost"},
    {{.role = ROLE_TOKENS}, "tokens totaltokens tokensused tokenstotal tokencount"},
    {{.role = ROLE_SOME_TOKENS},
     "inputtokens outputtokens prompttokens completiontokens tokensin tokensout"},
};

static void learn(GHashTable *dictionary, const char *text, Name meaning, int rank)
{
    Name *name = g_hash_table_lookup(dictionary, text);
    if (!name) {
        name = g_new0(Name, 1);
        g_hash_table_insert(dictionary, g_strdup(text), name);
    }
    if (meaning.time_role) {
        name->time_role = meaning.time_role;
        name->time_rank = rank;
    } else if (meaning.role) {
        name->role = meaning.role;
        name->rank = rank;
    } else {
        name->part = meaning.part;
    }
}

static Name look_up(const char *text)
{
    static GHashTable *dictionary;
    if (!dictionary) {
        dictionary = g_hash_table_new(g_str_hash, g_str_equal);
        int rank = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(known_names); i++) {
            g_auto(GStrv) names = g_strsplit(known_names[i].names, " ", -1);
            for (char **name = names; *name; name++)
                learn(dictionary, *name, known_names[i].meaning, ++rank);
        }
    }
    const Name *name = g_hash_table_lookup(dictionary, text);
    return name ? *name : (Name){};
}

static bool is_name_byte(char byte)
{
    return g_ascii_isalnum(byte) || (byte & 0x80);
}

/* Steps over one part of last_run_at, lastRunAt or "Last run", and writes it in lower case. */
static void take_part(Slice *name, char *part)
{
    char previous;
    do {
        previous = *name->at++;
        *part++ = g_ascii_tolower(previous);
    } while (is_name_byte(slice_peek(*name, 0)) &&
             !(g_ascii_isupper(*name->at) && g_ascii_islower(previous)));
    *part = '\0';
}

static Key read_name(Slice name)
{
    Key key = {};
    char core[LONGEST_NAME + 1] = "", subject[LONGEST_NAME + 1] = "-", part[LONGEST_NAME + 1];
    bool other_time = false;
    while (!slice_is_empty(name)) {
        if (!is_name_byte(*name.at)) {
            name.at++;
            continue;
        }
        if (zone_mention_take(&name, &key.zone)) {
            key.timely = true;
            continue;
        }
        take_part(&name, part);
        Part kind = look_up(part).part;
        key.past |= kind == PART_PAST;
        key.timely |= kind == PART_UNIT;
        other_time |= kind == PART_OTHER_TIME;
        if (kind == PART_UNIT && *part == 'm')
            key.unit = g_str_has_prefix(part, "min") ? MINUTE : 0.001;
        if (kind == PART_SUBJECT)
            g_strlcpy(subject, part, sizeof subject);
        else if (kind == PART_CORE)
            g_strlcat(core, part, sizeof core);
    }

    if (g_str_has_suffix(core, "id") && *subject != '-') {
        g_strlcat(subject, core, sizeof subject);
        g_strlcpy(core, subject, sizeof core);
    }
    bool bare = !*core && *subject == '-';
    Name meaning = bare && !key.timely ? (Name){} : look_up(*core ? core : subject);
    if (key.past && g_str_has_suffix(core, "error"))
        meaning.role = ROLE_LAST_ERROR;
    if (other_time)
        meaning = (Name){.time_role = TIME_ROLE_OTHER};
    key.timely &= meaning.role != ROLE_DURATION;
    key.time_role = meaning.time_role;
    key.time_rank = meaning.time_rank;
    /* error_at and retry_ms hold no error and no count. */
    key.role = key.timely ? ROLE_NONE : meaning.role;
    key.rank = meaning.rank + (key.past ? PAST_RANK : 0);
    return key;
}

Key key_named(Slice name)
{
    /* A log names the same few keys on every line. */
    static struct {
        char name[LONGEST_NAME];
        size_t size;
        Key key;
    } recent[128];

    size_t size = slice_size(name), hash = 0;
    if (!size || size > LONGEST_NAME)
        return (Key){};
    for (size_t i = 0; i < size; i++)
        hash = hash * 31 + (unsigned char)name.at[i];
    size_t slot = hash % G_N_ELEMENTS(recent);
    if (recent[slot].size != size || memcmp(recent[slot].name, name.at, size) != 0) {
        memcpy(recent[slot].name, name.at, size);
        recent[slot].size = size;
        recent[slot].key = read_name(name);
    }
    return recent[slot].key;
}

bool key_split_label(Slice line, Slice *label, Slice *value)
{
    slice_skip(&line, " \t-+*>#");
    bool is_row = slice_take(&line, "|");
    Slice rest = slice_head(line, LONGEST_NAME);
    for (; !slice_is_empty(rest); rest.at++) {
        const char *sign = rest.at;
        if (g_ascii_isalnum(*sign))
            continue;
        if (is_row ? slice_take(&rest, "|")
                   : slice_take(&rest, ":") || slice_take(&rest, "=") || slice_take(&rest, "：") ||
                         slice_take(&rest, "—")) {
            *label = slice_trim((Slice){line.at, sign}, MARKUP);
            *value = slice_trim((Slice){rest.at, line.end}, MARKUP "|,");
            /* An emoji may stand before the label. */
            while (slice_begins(*label, "\xE2") || slice_begins(*label, "\xF0"))
                for (label->at++; !slice_is_empty(*label) && !g_ascii_isalnum(*label->at);)
                    label->at++;
            return true;
        }
    }
    return false;
}
