/* The course of one delivery: what to try next, given how each try went. It does no I/O. */
#pragma once

#include "notifiers/channel.h"
#include "notifiers/delivery.h"

typedef struct Errand Errand;

/* The delivery's results are up to date once errand_next() has returned NULL. */
Errand *errand_new(Delivery *delivery);
void errand_free(Errand *errand);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Errand, errand_free)

/* The try to make now, valid until the next call, or NULL when there is none. */
const Attempt *errand_next(Errand *errand);

/* Says how that try went. Takes the result. */
void errand_record(Errand *errand, Result result);
