// Parses rows of numbers. Short ones take the exact fast path of Clinger, "How to Read Floating
// Point Numbers Accurately".
#include "formats/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { EXACT_POWERS = 22, DIGITS_IN_A_WORD = 19, MAX_DIGITS = 80, MAX_EXPONENT_DIGITS = 4 };
static const double POWERS[EXACT_POWERS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

typedef struct {
    const char *at, *end;
} cursor;

static char peek(const cursor *text) {
    return text->at < text->end ? *text->at : (char)'\n';
}

static bool take(cursor *text, char wanted) {
    const bool found = text->at < text->end && *text->at == wanted;
    text->at += found;
    return found;
}

static bool take_minus(cursor *text) {
    return !take(text, '+') && take(text, '-');
}

// Appends to `number`, which wraps past DIGITS_IN_A_WORD, and returns how many there were.
static int take_digits(cursor *text, uint64_t *number) {
    const char *at = text->at;
    uint64_t sum = *number;
    int count = 0;
    for (; at < text->end && (unsigned)(*at - '0') < 10 && count <= MAX_DIGITS; at++, count++)
        sum = 10 * sum + (unsigned)(*at - '0');
    text->at = at;
    *number = sum;
    return count;
}

static bool take_exponent(cursor *text, int *exponent) {
    if (!take(text, 'e') && !take(text, 'E')) return true;
    const bool shrinks = take_minus(text);
    uint64_t power = 0;
    const int length = take_digits(text, &power);
    if (!length || length > MAX_EXPONENT_DIGITS) return false;
    *exponent += shrinks ? -(int)power : (int)power;
    return true;
}

// strtod gets no decimal mark, so the locale has no say.
static double long_number(const char *start, int digits, int exponent) {
    char plain[MAX_DIGITS + 16];
    for (int length = 0; length < digits; start++)
        if ((unsigned)(*start - '0') < 10) plain[length++] = *start;
    (void)snprintf(plain + digits, sizeof plain - digits, "e%d", exponent);
    return strtod(plain, NULL);
}

// A `mark` of zero allows whole numbers only.
static bool take_number(cursor *text, char mark, double *value) {
    const bool negative = take_minus(text);
    const char *start = text->at;
    uint64_t number = 0;
    const int whole = take_digits(text, &number);
    const bool has_mark = mark && take(text, mark);
    const int fraction = has_mark ? take_digits(text, &number) : 0, digits = whole + fraction;
    if (!digits && text->end - start >= 3 && strncasecmp(start, "nan", 3) == 0) {
        text->at = start + 3;
        *value = NAN;
        return true;
    }
    // "1." is a number, but "1," is one in a list.
    if (!digits || digits > MAX_DIGITS || (has_mark && !fraction && mark != '.')) return false;
    int exponent = -fraction;
    if (!take_exponent(text, &exponent)) return false;
    double size;
    if (digits > DIGITS_IN_A_WORD || number >> 53 || abs(exponent) > EXACT_POWERS)
        size = long_number(start, digits, exponent);
    else
        size =
            exponent < 0 ? (double)number / POWERS[-exponent] : (double)number * POWERS[exponent];
    *value = negative ? -size : size;
    return true;
}

static void skip_blanks(cursor *text, char delimiter) {
    while (peek(text) == ' ' || (peek(text) == '\t' && delimiter != '\t'))
        text->at++;
}

static bool ends_cell(char next, char delimiter) {
    return next == '\n' || next == delimiter || (next == '\t' && delimiter == ' ');
}

static bool skip_word(cursor *text, char delimiter) {
    const bool starts_quoted = peek(text) == '"';
    bool quoted = false;
    for (; peek(text) != '\n' && (quoted || !ends_cell(peek(text), delimiter)); text->at++)
        quoted ^= starts_quoted && peek(text) == '"';
    return !quoted;
}

static bool take_cell(cursor *text, const ss_text_layout *layout, double *value) {
    if (take(text, '"')) return take_number(text, layout->decimal_mark, value) && take(text, '"');
    const bool is_ambiguous = layout->decimal_mark == layout->delimiter;
    return take_number(text, is_ambiguous ? (char)0 : layout->decimal_mark, value);
}

static bool take_row(cursor *text, const ss_text_layout *layout, double *value, size_t stride) {
    const char delimiter = layout->delimiter, first = peek(text);
    // It may be a comment, and is not taken for a word.
    if (first == '#' || first == '/' || first == '%') return false;
    bool is_filled = false;
    for (size_t column = 0, read = 0; column < layout->columns; column++) {
        if (column && !(delimiter == ' ' ? peek(text) != '\n' : take(text, delimiter)))
            return false;
        skip_blanks(text, delimiter);
        if (!layout->numeric[column]) {
            if (!skip_word(text, delimiter)) return false;
        } else if (ends_cell(peek(text), delimiter)) {
            value[read++ * stride] = NAN;
        } else {
            if (!take_cell(text, layout, &value[read++ * stride])) return false;
            if (delimiter == ' ' && !ends_cell(peek(text), delimiter)) return false;
            is_filled = true;
        }
        skip_blanks(text, delimiter);
    }
    return is_filled && peek(text) == '\n';
}

bool ss_parse_rows(const char *start, size_t size, const ss_text_layout *layout, double *values,
                   size_t room, size_t *rows) {
    *rows = 0;
    for (cursor text = {start, start + size}; text.at < text.end; take(&text, '\n')) {
        skip_blanks(&text, layout->delimiter);
        if (peek(&text) == '\n') continue;
        if (*rows == room || !take_row(&text, layout, values + *rows, room)) return false;
        ++*rows;
    }
    return true;
}
