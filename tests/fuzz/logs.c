/* Run logs, read again with the cursor as they grow or are replaced. */
#include "probes/readers/log.h"
#include "reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const settings[] = {
        nullptr,
        "name=logs/2026-10-01.md & date_order=dmy",
        "entry=^(Run|==) & match=[a-m]",
        "start=begin & ok=good & failed=bad & retry=again (\\d+) & date_order=mdy",
        "each=\\[(\\w+)\\]",
        "clock=watcher & failed=bad",
    };
    const char *chosen = settings[take_choice(&data, &size, G_N_ELEMENTS(settings))];
    read_versions(&log_probe, chosen, data, size);
    return 0;
}
