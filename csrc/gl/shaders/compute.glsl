// The prelude of every compute shader. ss_gl_sweep gives each invocation one item.

layout(local_size_x = 256) in;           // SS_GL_GROUP_SIZE
layout(location = 0) uniform uvec3 sweep; // the item that the windows start at, the first, the end

// The item's place in the streams' windows.
#define SLOT gl_GlobalInvocationID.x
#define ITEM (sweep.x + SLOT)
#define IS_IDLE (ITEM < sweep.y || ITEM >= sweep.z)

float min_of(vec3 v) { return min(v.x, min(v.y, v.z)); }
float max_of(vec3 v) { return max(v.x, max(v.y, v.z)); }
