#include "base/lanes_scalar.h"

#define SS_NAMED(kernel) kernel##_scalar
#include "draw/kernels.inc"
