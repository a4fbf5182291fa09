/* The tables of all settings that are no probe's or notifier's own. A test holds the manual against
 * them. */
#pragma once

#include "base/setting.h"

extern const Setting top_settings[], digest_settings[];
extern const Setting job_settings[], maintenance_settings[];
extern const Setting probe_settings[], access_settings[], file_settings[];
extern const Setting notifier_settings[];
