// Numbers with more digits than a double holds.
#include "formats/numbers.h"

#include <float.h>
#include <stdio.h>

const double ss_powers_of_ten[SS_EXACT_POWERS + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

// Programs that print doubles in full write 17 digits, which an extended double holds exactly.
// Rounding twice goes wrong only if the first result lies midway between two doubles.
static bool by_extended_precision(uint64_t number, int exponent, double *value) {
    if (LDBL_MANT_DIG < 64 || abs(exponent) > SS_EXACT_POWERS) return false;
    const long double digits = (long double)number, power = ss_powers_of_ten[abs(exponent)];
    const long double wide = exponent < 0 ? digits / power : digits * power;
    *value = (double)wide;
    const long double mirrored = wide + (wide - *value);
    return wide == *value || mirrored != (double)mirrored;
}

double ss_long_number(const char *start, int digits, uint64_t number, int exponent) {
    double value;
    if (digits <= SS_DIGITS_IN_A_WORD && by_extended_precision(number, exponent, &value))
        return value;
    // strtod gets no decimal mark, so the locale has no say.
    char plain[SS_MAX_DIGITS + 16];
    for (int length = 0; length < digits; start++)
        if ((unsigned)(*start - '0') < 10) plain[length++] = *start;
    (void)snprintf(plain + digits, sizeof plain - digits, "e%d", exponent);
    return strtod(plain, NULL);
}
