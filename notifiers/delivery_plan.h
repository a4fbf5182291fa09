/* The course of one delivery: what to try next, given how each try went. It does no I/O. */
#pragma once

#include "notifiers/channel.h"
#include "notifiers/delivery.h"

typedef struct DeliveryPlan DeliveryPlan;

/* The delivery's results are up to date once delivery_plan_next() has returned NULL. */
DeliveryPlan *delivery_plan_new(Delivery *delivery);
void delivery_plan_free(DeliveryPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DeliveryPlan, delivery_plan_free)

/* The try to make now, valid until the next call, or NULL when there is none. */
const Attempt *delivery_plan_next(DeliveryPlan *plan);

/* Says how that try went. Takes the result. */
void delivery_plan_record(DeliveryPlan *plan, Result result);
