// Numbers in text, rounded as strtod rounds but in any locale. Short ones take the exact fast path
// of Clinger, "How to Read Floating Point Numbers Accurately".
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <strings.h>

enum {
    SS_EXACT_POWERS = 22,
    SS_DIGITS_IN_A_WORD = 19,
    SS_MAX_DIGITS = 80,
    SS_MAX_EXPONENT_DIGITS = 4
};
extern const double ss_powers_of_ten[SS_EXACT_POWERS + 1];

typedef struct {
    const char *at, *end;
} ss_cursor;

static inline bool ss_take(ss_cursor *text, char wanted) {
    const bool found = text->at < text->end && *text->at == wanted;
    text->at += found;
    return found;
}

static inline bool ss_take_minus(ss_cursor *text) {
    return !ss_take(text, '+') && ss_take(text, '-');
}

// Appends to `number`, which wraps past SS_DIGITS_IN_A_WORD, and returns how many there were.
static inline int ss_take_digits(ss_cursor *text, uint64_t *number) {
    const char *at = text->at;
    uint64_t sum = *number;
    int count = 0;
    for (; at < text->end && (unsigned)(*at - '0') < 10 && count <= SS_MAX_DIGITS; at++, count++)
        sum = 10 * sum + (unsigned)(*at - '0');
    text->at = at;
    *number = sum;
    return count;
}

static inline bool ss_take_exponent(ss_cursor *text, int *exponent) {
    if (!ss_take(text, 'e') && !ss_take(text, 'E')) return true;
    const bool shrinks = ss_take_minus(text);
    uint64_t power = 0;
    const int length = ss_take_digits(text, &power);
    if (!length || length > SS_MAX_EXPONENT_DIGITS) return false;
    *exponent += shrinks ? -(int)power : (int)power;
    return true;
}

// The `digits` digits from `start`, times ten to the `exponent`. `number` has them if they fit.
double ss_long_number(const char *start, int digits, uint64_t number, int exponent);

// A `mark` of zero allows whole numbers only.
static inline bool ss_take_number(ss_cursor *text, char mark, double *value) {
    const bool negative = ss_take_minus(text);
    const char *start = text->at;
    uint64_t number = 0;
    const int whole = ss_take_digits(text, &number);
    const bool has_mark = mark && ss_take(text, mark);
    const int fraction = has_mark ? ss_take_digits(text, &number) : 0, digits = whole + fraction;
    if (!digits && text->end - start >= 3 && strncasecmp(start, "nan", 3) == 0) {
        text->at = start + 3;
        *value = NAN;
        return true;
    }
    // "1." is a number, but "1," is one in a list.
    if (!digits || digits > SS_MAX_DIGITS || (has_mark && !fraction && mark != '.')) return false;
    int exponent = -fraction;
    if (!ss_take_exponent(text, &exponent)) return false;
    double size;
    if (digits > SS_DIGITS_IN_A_WORD || number >> 53 || abs(exponent) > SS_EXACT_POWERS)
        size = ss_long_number(start, digits, number, exponent);
    else
        size = exponent < 0 ? (double)number / ss_powers_of_ten[-exponent]
                            : (double)number * ss_powers_of_ten[exponent];
    *value = negative ? -size : size;
    return true;
}
