// MinGW's own fmaf rounds more than once, so the scalar twins would differ from the SIMD kernels.
#include <math.h>
#include <stdint.h>
#include <string.h>

#if defined(__MINGW32__) && defined(__x86_64__)
// The product is exact as a double. The sum is rounded to odd, which leaves the last rounding, to
// a float, as if it were the only one (Boldo and Melquiond, 2008).
float fmaf(float a, float b, float c) {
    const double product = (double)a * b;
    double sum = product + c;
    const double from_c = sum - product;
    const double lost = (product - (sum - from_c)) + (c - from_c);
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    if (isfinite(sum) && lost != 0 && bits % 2 == 0) bits += (lost > 0) == (sum > 0) ? 1 : -1;
    memcpy(&sum, &bits, sizeof sum);
    return (float)sum;
}
#endif
