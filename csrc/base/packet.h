// Kernels of every width read the same arrays: eight items side by side, field by field.
#pragma once

enum { SS_PACKET = 8 };

typedef float ss_floats[SS_PACKET];
