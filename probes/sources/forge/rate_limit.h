/* What a forge's replies say of its rate limit and of the token. */
#pragma once

#include "base/transfer.h"

/* Whether the reply refuses a request only because there were too many. */
bool rate_limit_is_spent(const Reply *reply);

/* How long to wait after this reply; 0 or less for not at all. `now` is by the forge's clock. */
Seconds rate_limit_wait(const Reply *reply, Time now);

/* TIME_NONE unless the reply says when the token expires. */
Time forge_token_expiry(const Reply *reply, Time now);
