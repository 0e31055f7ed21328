// Times Embree's picture of oriented discs: a low-quality tree, and one ray for each pixel, which
// takes the colour of the disc that it hits. drawing.py builds and runs this.
//
// Reads from stdin: runs, threads, the number of discs, the width, the height, the focal length,
// the eye, and the directions to the right, down and ahead. The discs are in spheres.f32,
// normals.f32 and colors.u32. Prints "NAME: MILLISECONDS" for each path, and writes NAME.u32.
#if __has_include(<embree4/rtcore.h>)
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <fstream>
#include <iostream>
#include <thread>
#include <vector>

namespace {

constexpr int TILE = 8;

struct View {
    int width, height;
    float focal_length;
    std::array<float, 3> eye, right, down, ahead;

    [[nodiscard]] float direction(int axis, int x, int y) const {
        const float across = float(2 * x + 1 - width) / (2 * focal_length);
        const float below = float(2 * y + 1 - height) / (2 * focal_length);
        return ahead[axis] + across * right[axis] + below * down[axis];
    }
};

template <typename T> std::vector<T> read(const char *name, size_t count) {
    std::vector<T> values(count + 4); // Embree reads past the last.
    std::ifstream(name, std::ios::binary)
        .read(reinterpret_cast<char *>(values.data()), std::streamsize(count * sizeof(T)));
    return values;
}

// The discs that the rays of 4 x 2 pixels hit.
std::array<unsigned, 8> cast(RTCScene scene, const View &view, int x, int y, bool as_packet) {
    alignas(32) RTCRayHit8 rays{};
    alignas(32) std::array<int, 8> valid{};
    std::array<unsigned, 8> hits{};
#if RTC_VERSION_MAJOR == 3
    RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    context.flags = as_packet ? RTC_INTERSECT_CONTEXT_FLAG_COHERENT : context.flags;
#define CONTEXT &context,
#else
#define CONTEXT
#endif
    for (int k = 0; k < 8; k++) {
        RTCRayHit one{};
        rays.ray.org_x[k] = one.ray.org_x = view.eye[0];
        rays.ray.org_y[k] = one.ray.org_y = view.eye[1];
        rays.ray.org_z[k] = one.ray.org_z = view.eye[2];
        rays.ray.dir_x[k] = one.ray.dir_x = view.direction(0, x + k % 4, y + k / 4);
        rays.ray.dir_y[k] = one.ray.dir_y = view.direction(1, x + k % 4, y + k / 4);
        rays.ray.dir_z[k] = one.ray.dir_z = view.direction(2, x + k % 4, y + k / 4);
        rays.ray.tfar[k] = one.ray.tfar = INFINITY;
        rays.ray.mask[k] = one.ray.mask = ~0U;
        rays.hit.primID[k] = one.hit.primID = RTC_INVALID_GEOMETRY_ID;
        valid[k] = -1;
        if (!as_packet) rtcIntersect1(scene, CONTEXT & one);
        hits[k] = one.hit.primID;
    }
    if (as_packet) {
        rtcIntersect8(valid.data(), scene, CONTEXT & rays);
        std::copy_n(rays.hit.primID, 8, hits.begin());
    }
    return hits;
}

// The sides are multiples of TILE.
void trace(RTCScene scene, const View &view, const std::vector<uint32_t> &colors, bool as_packets,
           std::atomic<int> &next_row, std::vector<uint32_t> &image) {
    for (int top = 0; (top = next_row.fetch_add(TILE)) < view.height;)
        for (int x = 0; x < view.width; x += 4)
            for (int y = top; y < top + TILE; y += 2) {
                const auto hits = cast(scene, view, x, y, as_packets);
                for (int k = 0; k < 8; k++)
                    image[size_t(y + k / 4) * view.width + x + k % 4] =
                        hits[k] == RTC_INVALID_GEOMETRY_ID ? 0 : colors[hits[k]];
            }
}

RTCScene build(RTCDevice device, const std::vector<float> &spheres,
               const std::vector<float> &normals, size_t count) {
    RTCScene scene = rtcNewScene(device);
    rtcSetSceneBuildQuality(scene, RTC_BUILD_QUALITY_LOW);
    RTCGeometry discs = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_ORIENTED_DISC_POINT);
    rtcSetGeometryBuildQuality(discs, RTC_BUILD_QUALITY_LOW);
    rtcSetSharedGeometryBuffer(discs, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT4, spheres.data(),
                               0, 4 * sizeof(float), count);
    rtcSetSharedGeometryBuffer(discs, RTC_BUFFER_TYPE_NORMAL, 0, RTC_FORMAT_FLOAT3, normals.data(),
                               0, 3 * sizeof(float), count);
    rtcCommitGeometry(discs);
    rtcAttachGeometry(scene, discs);
    rtcReleaseGeometry(discs);
    rtcCommitScene(scene);
    return scene;
}

} // namespace

int main() {
    int runs = 0, threads = 0;
    size_t count = 0;
    View view{};
    std::cin >> runs >> threads >> count >> view.width >> view.height >> view.focal_length;
    for (auto *vector : {&view.eye, &view.right, &view.down, &view.ahead})
        std::cin >> (*vector)[0] >> (*vector)[1] >> (*vector)[2];
    const auto spheres = read<float>("spheres.f32", 4 * count);
    const auto normals = read<float>("normals.f32", 3 * count);
    const auto colors = read<uint32_t>("colors.u32", count);
    std::vector<uint32_t> image(size_t(view.width) * view.height);
    RTCDevice device = rtcNewDevice(("threads=" + std::to_string(threads)).c_str());

    for (const bool as_packets : {false, true}) {
        std::vector<double> times;
        for (int run = 0; run <= runs; run++) {
            const auto start = std::chrono::steady_clock::now();
            RTCScene scene = build(device, spheres, normals, count);
            std::atomic<int> next_row{0};
            std::vector<std::thread> pool(threads);
            for (auto &thread : pool)
                thread =
                    std::thread([&] { trace(scene, view, colors, as_packets, next_row, image); });
            for (auto &thread : pool)
                thread.join();
            const auto took = std::chrono::steady_clock::now() - start;
            if (run) times.push_back(std::chrono::duration<double, std::milli>(took).count());
            rtcReleaseScene(scene);
        }
        std::sort(times.begin(), times.end());
        const std::string name = as_packets ? "packets" : "single rays";
        std::cout << name << ": " << times[times.size() / 2] << "\n";
        std::ofstream(name + ".u32", std::ios::binary)
            .write(reinterpret_cast<const char *>(image.data()), std::streamsize(4 * image.size()));
    }
}
