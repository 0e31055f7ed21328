// The widest lanes of the processor that this is compiled for. Kernels that use them may run if
// ss_use_simd() says so.
#pragma once

#include "base/cpu.h"

#if !SS_HAS_SIMD
#include "base/lanes_scalar.h"
#elif defined(__x86_64__)
#include "base/lanes_avx2.h"
#else
#include "base/lanes_neon.h"
#endif
