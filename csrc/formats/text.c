// Parses rows of numbers.
#include "formats/text.h"

#include "formats/numbers.h"

static char peek(const ss_cursor *text) {
    return text->at < text->end ? *text->at : (char)'\n';
}

static void skip_blanks(ss_cursor *text, char delimiter) {
    while (peek(text) == ' ' || (peek(text) == '\t' && delimiter != '\t'))
        text->at++;
}

static bool ends_cell(char next, char delimiter) {
    return next == '\n' || next == delimiter || (next == '\t' && delimiter == ' ');
}

static bool skip_word(ss_cursor *text, char delimiter) {
    const bool starts_quoted = peek(text) == '"';
    bool quoted = false;
    for (; peek(text) != '\n' && (quoted || !ends_cell(peek(text), delimiter)); text->at++)
        quoted ^= starts_quoted && peek(text) == '"';
    return !quoted;
}

static bool take_cell(ss_cursor *text, const ss_text_layout *layout, double *value) {
    if (ss_take(text, '"'))
        return ss_take_number(text, layout->decimal_mark, value) && ss_take(text, '"');
    const bool is_ambiguous = layout->decimal_mark == layout->delimiter;
    return ss_take_number(text, is_ambiguous ? (char)0 : layout->decimal_mark, value);
}

static bool take_row(ss_cursor *text, const ss_text_layout *layout, double *value, size_t stride) {
    const char delimiter = layout->delimiter, first = peek(text);
    // It may be a comment, and is not taken for a word.
    if (first == '#' || first == '/' || first == '%') return false;
    bool is_filled = false;
    for (size_t column = 0, read = 0; column < layout->columns; column++) {
        if (column && !(delimiter == ' ' ? peek(text) != '\n' : ss_take(text, delimiter)))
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
    for (ss_cursor text = {start, start + size}; text.at < text.end; ss_take(&text, '\n')) {
        skip_blanks(&text, layout->delimiter);
        if (peek(&text) == '\n') continue;
        if (*rows == room || !take_row(&text, layout, values + *rows, room)) return false;
        ++*rows;
    }
    return true;
}
