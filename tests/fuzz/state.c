/* State files, version after version. */
#include "probes/readers/state.h"
#include "reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const settings[] = {
        nullptr,
        "select=jobs[name=a].state & date_order=dmy",
        "select=runs.-1 & progress_key=n",
        "time_key=a.0 & start_key=b & status_key=c & deadline_key=d & retries_key=e",
        "clock=watcher",
        "name=runs/20261001-070000/state.json & ok=good & failed=bad",
    };
    /* The last choice takes the path to select from the input's first line. */
    size_t choice = take_choice(&data, &size, G_N_ELEMENTS(settings) + 1);
    g_autofree char *own = nullptr;
    if (choice == G_N_ELEMENTS(settings)) {
        g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)size);
        const uint8_t *end = memchr(data, '\n', size);
        if (!end)
            return 0;
        own = g_strdup_printf("select=%.*s", (int)strcspn(text, "&\n"), text);
        size -= end + 1 - data;
        data = end + 1;
    }
    read_versions(&state_probe, choice < G_N_ELEMENTS(settings) ? settings[choice] : own, data,
                  size);
    return 0;
}
