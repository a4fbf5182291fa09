/* The claims about what the channels hear. */
#pragma once

#include "tests/sim/scenario.h"

enum {
    RELIABLE_CHANNEL,
    FLAKY_CHANNEL
};

void check_alert(Scenario *scenario, size_t channel, const Message *message, const Alert *alert);

/* The last moment at which a fleet's pace may still hold back news of this kind about the subject
 * that is ready now. It is now, if the news would be the first word of the problem. */
Time latest_telling(const Scenario *scenario, const Subject *subject, Kind kind);

/* After an `ack`, a channel that is behind need not get the incident's reminders. */
void forget_reminders(Scenario *scenario, const char *id);
void check_nothing_lost(Scenario *scenario);
