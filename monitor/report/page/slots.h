/* The lines that give a job's listed slots with their reasons, newest first. */
#pragma once

#include "monitor/report/page/history.h"

typedef struct {
    GString *current; /* the trouble that has not passed */
    GString *past;    /* earlier trouble, and then the newest good slots */
} SlotLists;

void html_slots(const SlotLists *lists, PageHistory *history, const Slot *newest);
