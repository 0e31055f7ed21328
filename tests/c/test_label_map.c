#include "harness.h"

#include "paint/label_map.h"

enum { VERTICES = 24, FACES = 40, SIZE = 32 };

// Random triangles repeat, collapse and share edges many times over.
TEST(a_label_map_of_tangled_triangles_holds_only_the_labels_given) {
    vec3s vertices[VERTICES];
    vec2s uvs[3 * FACES];
    uint32_t faces[3 * FACES];
    int32_t labels[VERTICES * SS_MAX_LABEL_WIDTH], image[SIZE * SIZE], parts[FACES];
    float weights[VERTICES * SS_MAX_LABEL_WIDTH];
    for (int round = 0; round < 12; round++) {
        for (int v = 0; v < VERTICES; v++)
            vertices[v] = (vec3s){{test_random_float(), test_random_float(), (float)(v % 2)}};
        for (int corner = 0; corner < 3 * FACES; corner++) {
            faces[corner] = test_random() % (round % 2 ? VERTICES : 5);
            uvs[corner] = (vec2s){{3 * test_random_float() - 1, test_random_float()}};
        }
        for (int i = 0; i < VERTICES * SS_MAX_LABEL_WIDTH; i++) {
            labels[i] = (int32_t)(test_random() % 100) - 1;
            weights[i] = (float)(test_random() % 4);
        }
        const ss_source source = {VERTICES, FACES, 0, vertices, faces, .uvs = {uvs, true}};
        const ss_label_weights input = {&source, labels, weights, SS_MAX_LABEL_WIDTH, false};
        if (round == 3) CHECK_EACH_ALLOCATION(3, ss_paint_label_map(job, &input, 0.1, SIZE, image));
        CHECK_OK(ss_paint_label_map(job, &input, 0.03 * round, SIZE, image));
        for (int i = 0; i < SIZE * SIZE; i++)
            CHECK(image[i] >= SS_LABEL_UNUSED && image[i] < 99);
        CHECK_EACH_ALLOCATION(1, ss_loose_parts(job, &source, parts));
        for (int face = 0; face < FACES; face++)
            CHECK(parts[face] >= 0 && parts[face] < FACES);
    }
}
