// The prelude of every compute shader. ss_gl_sweep gives each invocation one item.

const uint GROUP_SIZE = 256u; // SS_GL_GROUP_SIZE
layout(local_size_x = 256) in;
layout(location = 0) uniform uvec3 sweep; // the item that the windows start at, the first, the end

// The item's place in the streams' windows.
#define SLOT gl_GlobalInvocationID.x
#define ITEM (sweep.x + SLOT)
#define IS_IDLE (ITEM < sweep.y || ITEM >= sweep.z)

// The invocation's place in its work group, and that group's number among the sweep's.
#define LANE gl_LocalInvocationID.x
#define GROUP (sweep.x / GROUP_SIZE + gl_WorkGroupID.x)

// Every lane must reach this. Each then sees what the others wrote to shared memory.
void synchronize() {
    memoryBarrierShared();
    barrier();
}

float min_of(vec3 v) { return min(v.x, min(v.y, v.z)); }
float max_of(vec3 v) { return max(v.x, max(v.y, v.z)); }
