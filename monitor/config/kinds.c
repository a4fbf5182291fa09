#include "monitor/config/kinds.h"

const char *const kind_names[KIND_COUNT + 1] = {
    [KIND_MISSING] = "missing", [KIND_PARTIAL] = "partial", [KIND_FAILED] = "failed",
    [KIND_STUCK] = "stuck",     [KIND_LOOPING] = "looping", [KIND_STOPPED] = "stopped",
    [KIND_RETRIES] = "retries", [KIND_BLIND] = "blind",     [KIND_WATCHER] = "watcher",
    [KIND_UNUSUAL] = "unusual",
};
