/* Settings that are valid, but leave a failure uncaught. Each array owns its sentences. */
#pragma once

#include "monitor/config/config.h"

GPtrArray *advice_on_job(const Config *config, const Job *job, Time now);
GPtrArray *advice_on_config(const Config *config);
