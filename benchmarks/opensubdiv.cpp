// Times each of OpenSubdiv's CPU paths on new positions for a prepared mesh. subdivision.py builds
// and runs this.
//
// Reads from stdin: rounds, runs, the numbers of vertices and faces, the vertices, and each face's
// size and corners. Prints "NAME: MILLISECONDS" for each path, and writes its points to NAME.f32.
#include <opensubdiv/far/primvarRefiner.h>
#include <opensubdiv/far/stencilTableFactory.h>
#include <opensubdiv/far/topologyDescriptor.h>
#include <opensubdiv/osd/cpuEvaluator.h>
#include <opensubdiv/osd/ompEvaluator.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <functional>
#include <iostream>
#include <memory>
#include <vector>

using namespace OpenSubdiv;

namespace {

struct Point {
    float x, y, z;

    void Clear() {
        x = y = z = 0;
    }

    void AddWithWeight(const Point &other, float weight) {
        x += weight * other.x, y += weight * other.y, z += weight * other.z;
    }
};

struct Work {
    int rounds = 0, runs = 0;
    std::unique_ptr<Far::TopologyRefiner> refiner;
    std::vector<Point> points; // of every level, one after the other
    std::vector<int> firsts;   // of each level, and one more
};

void read(Work &work) {
    Far::TopologyDescriptor mesh;
    std::cin >> work.rounds >> work.runs >> mesh.numVertices >> mesh.numFaces;
    work.points.resize(mesh.numVertices);
    for (Point &point : work.points)
        std::cin >> point.x >> point.y >> point.z;
    std::vector<int> sizes(mesh.numFaces), corners;
    for (int &size : sizes) {
        std::cin >> size;
        for (int k = 0; k < size; k++)
            std::cin >> corners.emplace_back();
    }
    mesh.numVertsPerFace = sizes.data();
    mesh.vertIndicesPerFace = corners.data();
    Sdc::Options rules;
    rules.SetVtxBoundaryInterpolation(Sdc::Options::VTX_BOUNDARY_EDGE_AND_CORNER);
    using Factory = Far::TopologyRefinerFactory<Far::TopologyDescriptor>;
    work.refiner.reset(Factory::Create(mesh, Factory::Options(Sdc::SCHEME_CATMARK, rules)));
    work.refiner->RefineUniform(Far::TopologyRefiner::UniformOptions(work.rounds));
    work.firsts = {0};
    for (int level = 0; level <= work.rounds; level++)
        work.firsts.push_back(work.firsts.back() + work.refiner->GetLevel(level).GetNumVertices());
    work.points.resize(work.firsts.back());
}

void report(Work &work, const std::string &name, const std::function<void()> &refine) {
    std::fill(work.points.begin() + work.firsts[1], work.points.end(), Point{});
    refine();
    std::vector<double> times(work.runs);
    for (double &time : times) {
        const auto start = std::chrono::steady_clock::now();
        refine();
        time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                   .count();
    }
    std::sort(times.begin(), times.end());
    std::cout << name << ": " << times[times.size() / 2] << "\n";
    const int first = work.firsts[work.rounds];
    std::ofstream(name + ".f32", std::ios::binary)
        .write(reinterpret_cast<const char *>(&work.points[first]),
               static_cast<std::streamsize>((work.points.size() - first) * sizeof(Point)));
}

// A table has the stencils of the last level on the control points, or of each level on the one
// before.
template <class Evaluator>
void report_stencils(Work &work, const Far::StencilTable &table, bool by_levels,
                     const std::string &name) {
    const Osd::BufferDescriptor layout(0, 3, 3);
    report(work, name, [&] {
        for (int level = by_levels ? 1 : work.rounds; level <= work.rounds; level++) {
            const int row = by_levels ? work.firsts[level] - work.firsts[1] : 0;
            Evaluator::EvalStencils(&work.points[by_levels ? work.firsts[level - 1] : 0].x, layout,
                                    &work.points[work.firsts[level]].x, layout,
                                    table.GetSizes().data(), table.GetOffsets().data(),
                                    table.GetControlIndices().data(), table.GetWeights().data(),
                                    row, row + work.firsts[level + 1] - work.firsts[level]);
        }
    });
}

} // namespace

int main() {
    Work work;
    read(work);
    report(work, "PrimvarRefiner", [&] {
        for (int level = 1; level <= work.rounds; level++) {
            Point *coarse = &work.points[work.firsts[level - 1]],
                  *fine = &work.points[work.firsts[level]];
            Far::PrimvarRefiner(*work.refiner).Interpolate(level, coarse, fine);
        }
    });
    for (const bool by_levels : {false, true}) {
        Far::StencilTableFactory::Options options;
        options.generateOffsets = true;
        options.generateIntermediateLevels = by_levels;
        options.factorizeIntermediateLevels = !by_levels;
        const std::unique_ptr<const Far::StencilTable> table(
            Far::StencilTableFactory::Create(*work.refiner, options));
        const std::string kind = by_levels ? ", by levels" : ", factorised";
        report_stencils<Osd::CpuEvaluator>(work, *table, by_levels, "CpuEvaluator" + kind);
        report_stencils<Osd::OmpEvaluator>(work, *table, by_levels, "OmpEvaluator" + kind);
    }
}
