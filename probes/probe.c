#include "probes/probe.h"

#include "base/pattern.h"
#include "base/text.h"
#include "probes/readers/commits.h"
#include "probes/readers/log.h"
#include "probes/readers/state.h"
#include "probes/readers/transcript.h"
#include "probes/readers/workflow.h"

constexpr int LONGEST_MEMBER = 60;

const ProbeKind *const probe_kinds[PROBE_KIND_COUNT] = {
    [PROBE_GIT] = &git_probe,           [PROBE_LOG] = &log_probe,
    [PROBE_STATE] = &state_probe,       [PROBE_TRANSCRIPT] = &transcript_probe,
    [PROBE_WORKFLOW] = &workflow_probe,
};

const ProbeKind *probe_kind_at(PlaceType place)
{
    const ProbeKind *const *kind = probe_kinds;
    while ((*kind)->place != place)
        kind++;
    return *kind;
}

int64_t probe_max_size(const Probe *probe)
{
    return probe->max_size ? probe->max_size : probe->kind->max_size;
}

char *probe_member(const Probe *probe, const char *text, size_t size, GError **error)
{
    if (!probe->each)
        return nullptr;
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)size);
    g_autoptr(GMatchInfo) match = nullptr;
    if (!pattern_matches(probe->each, valid, -1, &match, error))
        return nullptr;
    g_autofree char *group = g_match_info_fetch(match, 1);
    g_autofree char *member = group ? text_excerpt(group, -1, LONGEST_MEMBER) : nullptr;
    return member && *member ? g_steal_pointer(&member) : nullptr;
}
