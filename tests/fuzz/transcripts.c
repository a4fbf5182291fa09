/* Transcripts, read again with the cursor as they grow or are replaced. */
#include "probes/readers/transcript.h"
#include "reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const settings[] = {NULL, "name=2026-10-01T07-08-00Z.jsonl & max_denials=0"};
    const char *chosen = settings[take_choice(&data, &size, G_N_ELEMENTS(settings))];
    read_versions(&transcript_probe, chosen, data, size);
    return 0;
}
