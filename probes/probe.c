#include "probes/probe.h"

#include "probes/readers/commits.h"
#include "probes/readers/log.h"
#include "probes/readers/state.h"
#include "probes/readers/transcript.h"

const ProbeKind *const probe_kinds[PROBE_COUNT] = {
    [PROBE_GIT] = &git_probe,
    [PROBE_LOG] = &log_probe,
    [PROBE_STATE] = &state_probe,
    [PROBE_TRANSCRIPT] = &transcript_probe,
};

int64_t probe_max_size(const Probe *probe)
{
    return probe->max_size ? probe->max_size : probe->kind->max_size;
}
