// Which of the system's cards the variable STRUCTSURFEL_GPU asks for: by its number, from 0, or by
// a part of its name, in any case.
#pragma once

#include "base/job.h"

typedef struct {
    char wanted[64]; // empty if any card will do
    int passed_count;
    char passed[300]; // their numbers and names, for the message
} ss_gl_card_choice;

ss_gl_card_choice ss_gl_card_choice_of(const char *variable);

// Offers the next card, by its GL_RENDERER.
bool ss_gl_card_choice_takes(ss_gl_card_choice *choice, const char *name);

// For when all cards were passed over. `advice` ends the message.
ss_status ss_gl_card_choice_refuse(ss_job *job, const ss_gl_card_choice *choice,
                                   const char *advice);
