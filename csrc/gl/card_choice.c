#include "gl/card_choice.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// More digits are part of a name, such as 4090.
enum { MOST_DIGITS = 2 };

ss_gl_card_choice ss_gl_card_choice_of(const char *variable) {
    ss_gl_card_choice choice = {0};
    (void)snprintf(choice.wanted, sizeof choice.wanted, "%s", variable ? variable : "");
    return choice;
}

static bool matches(const char *wanted, int number, const char *name) {
    const size_t length = strlen(wanted);
    if (length == 0) return true;
    if (length <= MOST_DIGITS && strspn(wanted, "0123456789") == length)
        return strtol(wanted, NULL, 10) == number;
    for (; *name; name++)
        if (strncasecmp(name, wanted, length) == 0) return true;
    return false;
}

bool ss_gl_card_choice_takes(ss_gl_card_choice *choice, const char *name) {
    if (!name) name = "unknown";
    if (matches(choice->wanted, choice->passed_count, name)) return true;
    const size_t used = strlen(choice->passed);
    (void)snprintf(choice->passed + used, sizeof choice->passed - used, "%s%d: %s",
                   used ? "; " : "", choice->passed_count++, name);
    return false;
}

ss_status ss_gl_card_choice_refuse(ss_job *job, const ss_gl_card_choice *choice,
                                   const char *advice) {
    return SS_FAIL(job, SS_BAD_INPUT,
                   "STRUCTSURFEL_GPU is \"%s\", but the cards with OpenGL 4.3 are %s. %s",
                   choice->wanted, choice->passed, advice);
}
