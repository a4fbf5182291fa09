#include "base/json.h"

json_t *json_time(Time time)
{
    return time && time < NEVER ? json_string(time_iso(time).text) : json_null();
}
