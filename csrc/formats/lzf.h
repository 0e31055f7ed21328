// Decompresses LZF, Marc Lehmann's variant of LZ77, which compressed PCD files use.
#pragma once

#include "base/job.h"

#include <stddef.h>
#include <stdint.h>

// Fails unless `packed` gives exactly `size` bytes.
ss_status ss_lzf_decompress(ss_job *job, const uint8_t *packed, size_t packed_size,
                            uint8_t *unpacked, size_t size);
