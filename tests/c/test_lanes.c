// This processor's lanes, against the C library.
#include "harness.h"

#include "base/lanes_simd.h"

#include <math.h>

static float random_number(void) {
    const float awkward[] = {0.F, -0.F, 1, -1, 0.5F, INFINITY, NAN};
    const uint64_t choice = test_random() % 28;
    return choice < 7 ? awkward[choice] : (test_random_float() - 0.5F) * (float)(1 << choice);
}

static bool same(float a, float b) {
    return (a == b && !signbit(a) == !signbit(b)) || (isnan(a) && isnan(b));
}

SS_KERNEL void check_arithmetic(const float *a, const float *b, const float *c) {
    const lanes x = l_load(a), y = l_load(b), z = l_load(c);
    const lanes results[] = {
        l_fma(x, y, z), l_sqrt(x),         l_floor(x),           l_min(x, y),           l_max(x, y),
        l_abs(x),       l_signed_by(x, y), l_bit_field(x, 9, 8), l_if_above(x, y, z, x)};
    for (int lane = 0; lane < SS_LANES; lane++) {
        const float p = a[lane], q = b[lane];
        uint32_t bits;
        memcpy(&bits, &p, sizeof bits);
        const float expected[] = {
            fmaf(p, q, c[lane]), sqrtf(p), floorf(p),           p < q ? p : q,
            p > q ? p : q,       fabsf(p), signbit(q) ? -p : p, (float)(bits >> 9 & 255),
            p > q ? c[lane] : p};
        for (size_t k = 0; k < sizeof expected / sizeof *expected; k++) {
            float actual[SS_LANES];
            l_store(actual, results[k]);
            CHECK(same(actual[lane], expected[k]));
        }
        CHECK((l_above(x, y) >> lane & 1) == (p > q));
    }
}

SS_KERNEL void check_rows(const float *rows) {
    const lanes3 three = l3_load(rows);
    const lanes4 four = l4_load(rows, sizeof(quad));
    const lanes columns[] = {three.x, three.y, three.z, four.v.x, four.v.y, four.v.z, four.w};
    float values[4 * SS_LANES];
    for (int k = 0; k < 7; k++) {
        l_store(values, columns[k]);
        for (int lane = 0; lane < SS_LANES; lane++)
            CHECK(same(values[lane], rows[k < 3 ? 3 * lane + k : 4 * lane + k - 3]));
    }
    l3_store(values, three);
    for (int i = 0; i < 3 * SS_LANES; i++)
        CHECK(same(values[i], rows[i]));
    l4_store(values, four);
    for (int i = 0; i < 4 * SS_LANES; i++)
        CHECK(same(values[i], rows[i]));
}

TEST(lanes_give_the_bits_of_plain_arithmetic) {
    CHECK(ss_use_simd() == SS_HAS_SIMD);
    float values[4][SS_LANES];
    for (int trial = 0; trial < 5000; trial++) {
        for (int i = 0; i < 4 * SS_LANES; i++)
            values[i / SS_LANES][i % SS_LANES] = random_number();
        check_arithmetic(values[0], values[1], values[2]);
        check_rows((const float *)values);
    }
    // A sum that rounds the wrong way if it goes through a double first.
    values[0][0] = 0x1.000002p-24F, values[1][0] = 0x1.fffffcp-1F, values[2][0] = 0x1.000002p0F;
    check_arithmetic(values[0], values[1], values[2]);
}
