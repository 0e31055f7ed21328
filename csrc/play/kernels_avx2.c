#include "play/cpu.h"

#if SS_HAS_AVX2
#include "base/lanes_avx2.h"
#include "play/fill.h"

#include <string.h>

#include "play/soft.inc"

#include "play/gaps.inc"

const ss_kernels ss_avx2_kernels = {move_nodes, write_soft, count_new, write_new};
#endif
