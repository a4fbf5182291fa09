#include "probes/sources/source.h"

void forge_start(Source *source)
{
    source_fail(source, "this build cannot read workflow runs");
}
