// Parses OBJ text in pieces, side by side. One pass counts what each piece holds, and a second
// writes that in its place. Both split the text into words alike, so the second keeps to the
// counts.
#include "formats/obj.h"

#include "base/parallel.h"
#include "formats/obj_words.h"

#include <float.h>

// The fuzzers make it small, so that their short inputs have several pieces.
#ifndef SS_OBJ_PIECE_BYTES
#define SS_OBJ_PIECE_BYTES (1 << 18)
#endif

enum { PIECE_BYTES = SS_OBJ_PIECE_BYTES, QUOTED_BYTES = 60, MOST_INDEX_DIGITS = 18 };

// These go on from ss_obj_keyword.
enum { VERTEX = SS_OBJ_SURFACE + 1, UV, NORMAL, FACE, POINTS, OTHER };

typedef enum {
    NO_FAULT,
    NO_NUMBER,
    DECIMAL_COMMA,
    TOO_FEW,
    CUT_SHORT,
    NO_VERTEX,
    NO_ATTRIBUTE,
    MIXED_CORNERS,
} fault;

static const char *const FAULTS[] = {
    [NO_NUMBER] = "has a value that is no number",
    [DECIMAL_COMMA] = "has a comma in a number; export it with points as decimal marks",
    [TOO_FEW] = "has too few values",
    [CUT_SHORT] = "has too few values; the file is cut short",
    [NO_VERTEX] = "has an index out of range of the vertices; OBJ counts from 1",
    [NO_ATTRIBUTE] = "refers to a UV or a normal that the file does not have",
    [MIXED_CORNERS] = "has UVs or normals at only some of its corners",
};

typedef struct {
    ss_cursor text;
    ss_obj_counts count; // what it holds, and then what comes before it
    fault fault;
    const char *faulty_line;
} piece;

typedef struct {
    const char *start, *end;
    bool positions_only;
    piece *pieces;
    ss_obj *obj;
} parser;

static bool is_in_keyword(char letter) {
    return (unsigned)((letter | 32) - 'a') < 26 || (unsigned)(letter - '0') < 10 || letter == '_';
}

static inline int take_keyword(ss_cursor *text) {
    // Files that were joined end to end have a byte order mark in the middle too.
    (void)ss_obj_take_letters(text, "\xEF\xBB\xBF");
    if (!ss_obj_next_word(text))
        return ss_obj_take_letters(text, "#MRGB ") ? SS_OBJ_POLYPAINT : OTHER;
    ss_cursor word = {text->at, text->at};
    while (word.end < text->end && is_in_keyword(*word.end))
        word.end++;
    text->at = word.end;
    int keyword = OTHER;
    if (ss_take(&word, 'v'))
        keyword = ss_take(&word, 't') ? UV : ss_take(&word, 'n') ? NORMAL : VERTEX;
    else if (ss_take(&word, 'f'))
        keyword = FACE;
    else if (ss_take(&word, 'p'))
        keyword = POINTS;
    else if (ss_take(&word, 'g'))
        keyword = SS_OBJ_GROUP;
    else if (ss_obj_take_letters(&word, "usemtl"))
        keyword = SS_OBJ_USEMTL;
    else if (ss_obj_take_letters(&word, "mtllib"))
        keyword = SS_OBJ_MTLLIB;
    else if (ss_obj_take_letters(&word, "surf"))
        keyword = SS_OBJ_SURFACE;
    return word.at == word.end ? keyword : OTHER;
}

static void count_piece(void *context, size_t index, size_t end) {
    (void)end;
    const parser *work = context;
    ss_obj_counts count = {0};
    for (ss_cursor text = work->pieces[index].text; text.at < text.end;) {
        const int keyword = take_keyword(&text);
        const size_t words = ss_obj_skip_statement(&text);
        text.at += text.at < text.end;
        if (keyword == VERTEX)
            count.vertices++;
        else if (keyword == UV)
            count.uvs += !work->positions_only;
        else if (keyword == NORMAL)
            count.normals += !work->positions_only;
        else if (keyword == FACE || keyword == POINTS) {
            count.elements++;
            count.corners += words;
        } else if (keyword != OTHER)
            count.statements++;
    }
    work->pieces[index].count = count;
}

static fault take_odd_value(ss_cursor *text, ss_cursor word, double *value) {
    const bool is_nan = text->at > word.at && ss_obj_is_in_nan(text);
    *text = word;
    ss_obj_skip_word(text);
    word.end = text->at;
    (void)ss_take_minus(&word);
    const size_t length = (size_t)(word.end - word.at);
    *value = NAN;
    if (is_nan || (length >= 3 &&
                   (strncasecmp(word.at, "nan", 3) == 0 || strncasecmp(word.at, "inf", 3) == 0)))
        return NO_FAULT;
    return memchr(word.at, ',', length) ? DECIMAL_COMMA : NO_NUMBER;
}

// Takes from `least` up to *count values, and says how many.
static fault take_values(ss_cursor *cursor, int least, int *count, double *values) {
    ss_cursor text = *cursor;
    int taken = 0;
    for (; taken < *count && ss_obj_next_word(&text); taken++) {
        const ss_cursor word = text;
        if (ss_take_number(&text, '.', &values[taken]) && ss_obj_ends_word(&text)) continue;
        *cursor = text;
        const fault found = take_odd_value(cursor, word, &values[taken]);
        if (found) return found;
        text = *cursor;
    }
    *cursor = text;
    *count = taken;
    return taken < least ? TOO_FEW : NO_FAULT;
}

static void store_floats(const double *values, int count, float *row) {
    for (int i = 0; i < count; i++)
        if (!(fabs(values[i]) <= FLT_MAX)) return;
    for (int i = 0; i < count; i++)
        row[i] = (float)values[i];
}

// A fourth value is a weight that only curves use; a colour takes three more, and may have alpha.
static fault take_vertex(ss_cursor *text, const ss_obj *obj, size_t row) {
    double values[6] = {0};
    int count = 6;
    const fault found = take_values(text, 3, &count, values);
    memcpy(obj->vertices + 3 * row, values, 3 * sizeof *values);
    if (!found && count == 6) {
        obj->is_colored[row] = true;
        store_floats(values + 3, 3, obj->colors + 3 * row);
    }
    return found;
}

static fault take_attribute(ss_cursor *text, int least, int width, float *row) {
    double values[3] = {0};
    int count = width;
    const fault found = take_values(text, least, &count, values);
    store_floats(values, width, row);
    return found;
}

// Counts from 1. A negative index counts back from the `before` rows that precede its line. Gives 0
// for none or for a zero, which some exporters write for none, and -1 for one out of range.
static inline int64_t take_index(ss_cursor *text, size_t before, size_t total) {
    const bool is_relative = ss_take_minus(text);
    uint64_t number = 0;
    if (ss_take_digits(text, &number) > MOST_INDEX_DIGITS) return -1;
    if (number > (is_relative ? before : total)) return -1;
    return (int64_t)(is_relative && number ? before + 1 - number : number);
}

// Indices into a list that the file lacks altogether are passed over, as other programs do.
static fault take_element(ss_cursor *cursor, const ss_obj *obj, bool is_face, ss_obj_counts *at) {
    ss_cursor text = *cursor;
    size_t corner = at->corners, with_uvs = 0, with_normals = 0;
    for (; ss_obj_next_word(&text); corner++) {
        const char *word = text.at;
        const int64_t vertex = take_index(&text, at->vertices, obj->count.vertices);
        const int64_t uv = ss_take(&text, '/') ? take_index(&text, at->uvs, obj->count.uvs) : 0;
        const int64_t normal =
            ss_take(&text, '/') ? take_index(&text, at->normals, obj->count.normals) : 0;
        (void)ss_take(&text, '/');
        if (text.at == word || !ss_obj_ends_word(&text)) return NO_NUMBER;
        if (vertex <= 0) return NO_VERTEX;
        obj->corners[corner] = (int32_t)(vertex - 1);
        if (obj->corner_uvs && uv) {
            if (uv < 0) return NO_ATTRIBUTE;
            obj->corner_uvs[corner] = (int32_t)uv;
            with_uvs++;
        }
        if (obj->corner_normals && normal) {
            if (normal < 0) return NO_ATTRIBUTE;
            obj->corner_normals[corner] = (int32_t)normal;
            with_normals++;
        }
    }
    *cursor = text;
    const size_t sides = corner - at->corners;
    obj->sides[at->elements] = (int32_t)sides;
    obj->flags[at->elements++] =
        (uint8_t)((with_uvs ? SS_OBJ_UVS : 0) | (with_normals ? SS_OBJ_NORMALS : 0) |
                  (is_face ? 0 : SS_OBJ_POINTS));
    at->corners = corner;
    if ((with_uvs && with_uvs < sides) || (with_normals && with_normals < sides))
        return MIXED_CORNERS;
    // Only the last piece can end with no line break.
    return is_face && sides < 3 && text.at == text.end ? CUT_SHORT : NO_FAULT;
}

static fault take_statement(ss_cursor *text, const parser *work, ss_obj_counts *at) {
    const ss_obj *obj = work->obj;
    const int keyword = take_keyword(text);
    const char *start = text->at;
    fault found = NO_FAULT;
    if (keyword == VERTEX)
        found = take_vertex(text, obj, at->vertices++);
    else if (keyword == UV && !work->positions_only)
        found = take_attribute(text, 1, 2, obj->uvs + 2 * ++at->uvs);
    else if (keyword == NORMAL && !work->positions_only)
        found = take_attribute(text, 3, 3, obj->normals + 3 * ++at->normals);
    else if (keyword == FACE || keyword == POINTS)
        found = take_element(text, obj, keyword == FACE, at);
    if (found) return found;
    (void)ss_obj_skip_statement(text);
    if (keyword < VERTEX)
        obj->statements[at->statements++] =
            (ss_obj_statement){keyword, start - work->start, text->at - work->start,
                               (int64_t)at->elements, (int64_t)at->vertices};
    text->at += text->at < text->end;
    return NO_FAULT;
}

static void read_piece(void *context, size_t index, size_t end) {
    (void)end;
    const parser *work = context;
    piece *part = &work->pieces[index];
    ss_obj_counts at = part->count;
    for (ss_cursor text = part->text; text.at < text.end;) {
        const char *line = text.at;
        const fault found = take_statement(&text, work, &at);
        if (!found) continue;
        part->fault = found;
        part->faulty_line = line;
        return;
    }
}

static ss_status report(ss_job *job, const parser *work, const piece *part) {
    const char *line = part->faulty_line;
    size_t number = 1, length = 0;
    for (const char *at = work->start; at < line; at++)
        number += *at == '\n' || (*at == '\r' && at[1] != '\n');
    char quoted[QUOTED_BYTES + 1] = {0};
    for (; length < QUOTED_BYTES && line < work->end && !ss_obj_is_break(*line); line++) {
        const bool is_printable = *line >= ' ' && *line <= '~';
        quoted[length++] = (char)(is_printable ? *line : *line == '\t' ? ' ' : '?');
    }
    const fault found = part->fault == TOO_FEW && line == work->end ? CUT_SHORT : part->fault;
    return SS_FAIL(job, SS_BAD_INPUT, "not a valid OBJ file: line %llu, '%s', %s",
                   (unsigned long long)number, quoted, FAULTS[found]);
}

static ss_obj_counts sum(ss_obj_counts a, ss_obj_counts b) {
    return (ss_obj_counts){a.vertices + b.vertices, a.uvs + b.uvs,
                           a.normals + b.normals,   a.elements + b.elements,
                           a.corners + b.corners,   a.statements + b.statements};
}

// Pages that are never written, such as the colours of a plain mesh, take no memory.
static ss_status make_room(ss_job *job, ss_arena *arena, ss_obj *obj) {
    const ss_obj_counts count = obj->count;
    if ((count.vertices | count.uvs | count.normals | count.corners) > INT32_MAX)
        return SS_FAIL(job, SS_PAST_LIMIT,
                       "the mesh has over 2 billion vertices or corners; decimate it");
    SS_ALLOC(arena, obj->vertices, 3 * count.vertices);
    SS_ALLOC(arena, obj->colors, 3 * count.vertices);
    SS_ALLOC(arena, obj->is_colored, count.vertices);
    SS_ALLOC(arena, obj->uvs, 2 * (count.uvs + 1));
    SS_ALLOC(arena, obj->normals, 3 * (count.normals + 1));
    SS_ALLOC(arena, obj->sides, count.elements);
    SS_ALLOC(arena, obj->flags, count.elements);
    SS_ALLOC(arena, obj->corners, count.corners);
    if (count.uvs) SS_ALLOC(arena, obj->corner_uvs, count.corners);
    if (count.normals) SS_ALLOC(arena, obj->corner_normals, count.corners);
    SS_ALLOC(arena, obj->statements, count.statements);
    return SS_OK;
}

ss_status ss_parse_obj(ss_job *job, ss_arena *arena, const char *text, size_t size,
                       bool positions_only, ss_obj *obj) {
    SS_SCRATCH(scratch);
    *obj = (ss_obj){0};
    parser work = {text, text + size, positions_only, NULL, obj};
    SS_ALLOC(scratch, work.pieces, size / PIECE_BYTES + 1);
    size_t count = 0;
    for (const char *at = text; at < work.end; at = work.pieces[count++].text.end) {
        const char *least = work.end - at > PIECE_BYTES ? at + PIECE_BYTES : work.end;
        work.pieces[count].text = (ss_cursor){at, ss_obj_next_start(at, least, work.end)};
    }
    SS_TRY(ss_parallel_job(job, count, 1, count_piece, &work));
    for (size_t i = 0; i < count; i++) {
        const ss_obj_counts held = work.pieces[i].count;
        work.pieces[i].count = obj->count;
        obj->count = sum(obj->count, held);
    }
    SS_TRY(make_room(job, arena, obj));
    SS_TRY(ss_parallel_job(job, count, 1, read_piece, &work));
    for (size_t i = 0; i < count; i++)
        if (work.pieces[i].fault) return report(job, &work, &work.pieces[i]);
    return SS_OK;
}

bool ss_obj_has_surface(const char *start, size_t size) {
    for (ss_cursor text = {start, start + size}; text.at < text.end;) {
        const int keyword = take_keyword(&text);
        const size_t words = ss_obj_skip_statement(&text);
        if (keyword == SS_OBJ_SURFACE || (keyword == FACE && words >= 3)) return true;
        text.at += text.at < text.end;
    }
    return false;
}
