/* What is sent in place of a message that a service rejected. */
#pragma once

#include "notifiers/message.h"

/* The same news in a few ASCII words, none of them the agent's. It borrows from the original. */
Message *minimal_new(const Message *original);
void minimal_free(Message *message);
