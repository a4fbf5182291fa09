/* A fleet's pace: which alerts wait in the outbox, and until when. */
#pragma once

#include "monitor/alerts/post.h"

/* When an event may go out; TIME_NONE unless it is of a member of a fleet. */
Time holding_due_time(const AlertContext *alerting, Kind kind, const Posting *posting);

/* For when the clock has gone back: what it told while it was fast holds nothing back. */
void holding_forget_rounds(const AlertContext *alerting, const Job *fleet);

/* Takes out of an array of OutboxEntry those that are not to be sent now. */
void holding_leave_out(const AlertContext *alerting, GPtrArray *outbox);
