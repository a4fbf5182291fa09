/* What `noshow init` shows of the jobs that it proposes. */
#pragma once

#include "monitor/cli/cli.h"
#include "monitor/init/proposal.h"

/* Reads and judges the invocation's config, which has a job for each Proposal, in a database of
 * its own. */
bool init_preview(Invocation *invocation, const Proposals *proposals, FILE *out, GError **error);
