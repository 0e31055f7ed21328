// Rows of numbers in text. Only plain ones: Python reads the rest, and says what is wrong with
// them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char delimiter; // A space stands for any run of spaces and tabs.
    char decimal_mark;
    const uint8_t *numeric; // For each column, whether it is read or passed over.
    size_t columns;
} ss_text_layout;

// Fills `values` with a run of `room` for each numeric column, rounded as strtod rounds but in any
// locale. Empty lines are passed over, and empty cells are NaN. Returns false on meeting any other
// line that is not a whole row, or more rows than there is room for.
bool ss_parse_rows(const char *text, size_t size, const ss_text_layout *layout, double *values,
                   size_t room, size_t *rows);
