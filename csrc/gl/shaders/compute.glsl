// Stands in front of every compute shader. ss_gl_dispatch folds the groups into two dimensions.

const uint GROUP_SIZE = 256u; // SS_GL_GROUP_SIZE
layout(local_size_x = 256) in;

uint group_index() {
    return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
}

uint invocation_index() {
    return group_index() * GROUP_SIZE + gl_LocalInvocationID.x;
}
