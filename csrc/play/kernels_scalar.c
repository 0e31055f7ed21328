#include "base/lanes_scalar.h"

#define SS_KERNELS ss_scalar_kernels
#include "play/kernels.inc"
