// Splits OBJ text into statements, and those into words.
#pragma once

#include "formats/numbers.h"

#include <string.h>

static inline bool ss_obj_is_break(char letter) {
    return letter == '\n' || letter == '\r';
}

// Control codes count, since files are padded with NUL or end in Ctrl-Z.
static inline bool ss_obj_is_blank(char letter) {
    return (unsigned char)letter <= ' ' && !ss_obj_is_break(letter);
}

// The start of the next line if the backslash at the cursor ends this one, and else NULL.
static inline const char *ss_obj_continuation(ss_cursor text) {
    for (text.at++; text.at < text.end && ss_obj_is_blank(*text.at);)
        text.at++;
    const bool has_return = ss_take(&text, '\r');
    return ss_take(&text, '\n') || has_return ? text.at : NULL;
}

// Moves to the statement's next word, if it has one.
static inline bool ss_obj_next_word(ss_cursor *text) {
    while (text->at < text->end) {
        const char letter = *text->at;
        if (letter == '\\') {
            const char *next_line = ss_obj_continuation(*text);
            if (!next_line) return true;
            text->at = next_line;
        } else if (ss_obj_is_blank(letter)) {
            text->at++;
        } else {
            return letter != '#' && !ss_obj_is_break(letter);
        }
    }
    return false;
}

// Microsoft's C library prints NaN and infinity as 1.#IND, 1.#QNAN and 1.#INF.
static inline bool ss_obj_is_in_nan(const ss_cursor *text) {
    const char *at = text->at;
    return text->end - at > 1 && at[0] == '#' && at[-1] == '.' && (at[1] == 'I' || at[1] == 'Q');
}

// The cursor is past the first letter of a word.
static inline bool ss_obj_ends_word(const ss_cursor *text) {
    if (text->at == text->end || (unsigned char)*text->at <= ' ') return true;
    if (*text->at == '#') return !ss_obj_is_in_nan(text);
    return *text->at == '\\' && ss_obj_continuation(*text);
}

// The cursor is in a word.
static inline void ss_obj_skip_word(ss_cursor *text) {
    do
        text->at++;
    while (!ss_obj_ends_word(text));
}

// Moves to the line break that ends the statement, and returns how many words it passed. A comment
// never goes on in the next line, since many end in a Windows folder's name.
static inline size_t ss_obj_skip_statement(ss_cursor *text) {
    size_t words = 0;
    for (; ss_obj_next_word(text); words++)
        ss_obj_skip_word(text);
    while (text->at < text->end && !ss_obj_is_break(*text->at))
        text->at++;
    return words;
}

static inline bool ss_obj_take_letters(ss_cursor *text, const char *letters) {
    const size_t length = strlen(letters);
    if ((size_t)(text->end - text->at) < length || memcmp(text->at, letters, length) != 0)
        return false;
    text->at += length;
    return true;
}

// The first place from `at` on that certainly starts a statement. `start` is the text's.
static inline const char *ss_obj_next_start(const char *start, const char *at, const char *end) {
    for (; at < end; at++) {
        if (*at != '\n') continue;
        const char *last = at - (at > start && at[-1] == '\r');
        while (last > start && ss_obj_is_blank(last[-1]))
            last--;
        if (last == start || last[-1] != '\\') return at + 1;
    }
    return end;
}
