// Counts each link's new surfels.

layout(location = 0) uniform uint link_count;

void main() {
    uint link = invocation_index();
    vec4 unused = vec4(0);
    if (link < link_count) sums[link] = fill_link(shape_of(links[link]), NO_SURFEL, unused);
}
