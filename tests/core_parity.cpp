// Kernel parity without Python, for emulated CPUs, other compilers and the sanitizers.
//
// On every instruction set, each rule's screened and threaded passes must equal the unscreened
// search. A digest of the results is printed, which every build must agree on. The Python suite
// holds the native build to the reference.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include "../cpp/models/registry.hpp"
#include "resonart/agglomerate.hpp"
#include "resonart/agglomeration/vectors.hpp"
#include "resonart/fit.hpp"
#include "resonart/kriging.hpp"
#include "resonart/rules/fuzzy_art.hpp"
#include "resonart/runtime/platform.hpp"
#include "resonart/scaling.hpp"
#include "resonart/trace.hpp"

namespace {

using namespace resonart;

/// Rows near some random patterns, in [-1, 1]. It uses no distribution, since those differ
/// between standard libraries.
struct Sample {
    Sample(std::size_t rows, std::size_t columns, std::size_t families, unsigned noise_percent)
        : count(rows), width(columns), values(rows * columns) {
        std::mt19937 random(1);
        const auto draw = [&] { return (static_cast<double>(random() % 2001) / 1000.0) - 1.0; };
        std::vector<double> patterns(families * width);
        std::generate(patterns.begin(), patterns.end(), draw);
        for (std::size_t row = 0; row < count; ++row) {
            const double* pattern = &patterns[(random() % families) * width];
            for (std::size_t column = 0; column < width; ++column) {
                values[(row * width) + column] =
                    random() % 100 < noise_percent ? draw() : pattern[column];
            }
        }
    }

    /// For a binary rule, values above the threshold are ones.
    [[nodiscard]] Rows rows(std::size_t first, std::size_t taken) const {
        const Strides strides{static_cast<std::ptrdiff_t>(width * sizeof(double)), sizeof(double)};
        return Rows::dense(&values[first * width], ValueType::kFloat64, taken, width, strides)
            .binarized(threshold);
    }

    [[nodiscard]] bool is_blank(std::size_t row) const {
        const double* first = &values[row * width];
        return *std::max_element(first, first + width) <= threshold;
    }

    std::size_t count;
    std::size_t width;
    std::vector<double> values;
    double threshold = 0.8;
};

template <class T>
void absorb(std::uint64_t& digest, const std::vector<T>& values) {
    for (const T value : values) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &value, sizeof bits);
        digest = (digest ^ bits ^ (digest >> 29U)) * 0x100000001B3U;
    }
}

void require(bool condition, const std::string& what) {
    if (!condition) {
        std::cerr << "FAILED on " << choose_kernels().name << ": " << what << '\n';
        std::exit(EXIT_FAILURE);
    }
}

using MakeNetwork = std::function<std::unique_ptr<AnyNetwork>()>;

/// With two rows to a category, and three classes.
std::vector<double> kriged(AnyNetwork& means, const Rows& rows, Workers& workers) {
    std::vector<Label> labels(rows.count());
    std::vector<std::int64_t> classes(rows.count());
    for (std::size_t row = 0; row < rows.count(); ++row) {
        labels[row] = static_cast<Label>(row / 2);
        classes[row] = labels[row] % 3;
    }
    average(means, rows.with_classes(classes.data()), labels.data(), nullptr, workers);
    const Rows some = rows.slice(0, 100);
    std::vector<double> answers(some.count() * 3);
    std::vector<double> matches(some.count());
    krige(means, some, {3, {0.2}}, workers, answers.data(), matches.data());
    return answers;
}

std::uint64_t digest_of(const std::string& name, const MakeNetwork& make, const Sample& sample,
                        double vigilance) {
    const Rows rows = sample.rows(0, sample.count);
    Workers alone(1);
    Workers three(3);
    std::vector<Label> expected(sample.count);
    const auto oracle = make();
    for (std::size_t row = 0; row < sample.count; ++row) {
        const auto steps = trace(*oracle, sample.rows(row, 1), vigilance);
        const bool is_blank = oracle->facts().domain == Domain::kBinary && sample.is_blank(row);
        const bool resonates = !steps.empty() && steps.back().resonates;
        const Label winner = resonates ? steps.back().id : oracle->categories().next_id;
        partial_fit(*oracle, sample.rows(row, 1), {vigilance}, alone, &expected[row]);
        require(expected[row] == (is_blank ? kNoCluster : winner), name + ", one row at a time");
    }

    std::vector<Label> labels(sample.count);
    const auto streamed = make();
    partial_fit(*streamed, rows, {vigilance}, three, labels.data());
    require(labels == expected, name + ", in blocks");
    partial_fit(*oracle, rows, {vigilance}, alone, expected.data());
    partial_fit(*streamed, rows, {vigilance}, three, labels.data());
    require(labels == expected, name + ", in a second pass");

    const auto fitted = make();
    fit(*fitted, rows, {{vigilance}, 4}, three, labels.data());
    predict(*fitted, rows, vigilance, three, expected.data());
    require(labels == expected, name + ", fit against predict");
    std::vector<double> scores(sample.count);
    score_samples(*streamed, rows, three, scores.data());

    std::uint64_t digest = 0;
    absorb(digest, labels);
    absorb(digest, scores);
    if (name == "art1" || name == "art2a" || name == "art2ae") {
        absorb(digest, kriged(*make(), rows, three));
    }
    return digest;
}

Bounds bounds_of(const Sample& sample) {
    return {std::vector<double>(sample.width, -1.0), std::vector<double>(sample.width, 0.9)};
}

void check(const std::string& name, const Sample& sample, double vigilance,
           const std::map<std::string, double>& numbers) {
    const std::vector<double> lows(sample.width, -1.0);
    const models::Parameters given{sample.width, numbers, {lows, std::vector(sample.width, 0.9)}};
    const auto make_rule = [&] { return models::Registration::make(name, given); };
    std::vector<std::uint64_t> digests;
    for (const Kernels* kernels : supported_kernels()) {
        platform::set_environment("RESONART_SIMD", kernels->name);
        digests.push_back(digest_of(name, make_rule, sample, vigilance));
        require(digests.back() == digests.front(), name + ", against the baseline kernels");
    }
    tuning() = {8, 1};
    require(digest_of(name, make_rule, sample, vigilance) == digests.front(),
            name + ", in the smallest blocks and lists");
    tuning() = {};
    std::cout << name << ' ' << digests.front() << '\n';
}

using MakeLinkage = std::function<std::unique_ptr<Linkage>()>;

void check_agglomeration(const std::string& name, const Sample& sample, const MakeLinkage& make) {
    std::vector<std::uint64_t> digests;
    for (const Kernels* kernels : supported_kernels()) {
        platform::set_environment("RESONART_SIMD", kernels->name);
        for (const int threads : {1, 3}) {
            Workers workers(threads);
            std::vector<std::int64_t> parents(sample.count);
            std::vector<double> heights(sample.count);
            std::vector<std::uint64_t> keys(sample.count);
            const Rows rows = sample.rows(0, sample.count);
            const Dendrogram tree{sample.count, parents.data(), heights.data(), keys.data()};
            const auto linkage = make();
            if (const auto* vectors = dynamic_cast<const VectorLinkage*>(linkage.get())) {
                std::vector<Label> labels(sample.count);
                vectors->fit(vectors->source_of(rows, workers), {}, workers, labels.data(), tree);
            } else {
                agglomerate(*linkage, rows, workers, tree);
            }
            absorb(digests.emplace_back(), parents);
            absorb(digests.back(), heights);
            require(digests.back() == digests.front(), name + ", against one baseline thread");
        }
    }
    std::cout << name << ' ' << digests.front() << '\n';
}

/// Lets two categories resonate with a row and join their clusters, as Fuzzy ART does not.
struct TwoWinners : FuzzyArt {
    using FuzzyArt::FuzzyArt;
    using Screen = BoxScreen<TwoWinners>;
    static constexpr bool kPrototypesOnlyShrink = false;

    template <class Presentation>
    static std::optional<Category> respond(Presentation& row) {
        const auto best = row.next_winner();
        if (!best) {
            return row.commit();
        }
        if (const auto second = row.next_winner()) {
            row.learn(*second);
            row.join(best->category, second->category);
        }
        row.learn(*best);
        return best->category;
    }
};

void check_two_winners(const Sample& sample) {
    Workers three(3);
    const Rows rows = sample.rows(0, sample.count);
    std::vector<Label> labels(sample.count);
    std::vector<Label> expected(sample.count);
    LongTermMemory plain{TwoWinners(bounds_of(sample))};
    plain_pass(plain, rows, {0.8}, three, expected.data());
    Network blocked{TwoWinners(bounds_of(sample))};
    partial_fit(blocked, rows, {0.8}, three, labels.data());
    require(plain.has_joined() && labels == expected, "two winners, in blocks");
}

void check_bounds(const Sample& sample) {
    const Rows rows = sample.rows(0, sample.count);
    const ColumnValues bounds = measure_bounds(rows, Spread::kDeviations, Workers(1));
    require(bounds == measure_bounds(rows, Spread::kDeviations, Workers(3)), "bounds, on threads");
    std::cout << "bounds " << std::hexfloat << bounds.front() << ' ' << bounds.back() << '\n';
}

void check_copying(const Sample& sample) {
    Workers alone(1);
    std::vector<Label> labels(sample.count);
    std::vector<Label> again(sample.count);
    Network taught{FuzzyArt(bounds_of(sample))};
    partial_fit(taught, sample.rows(0, 100), {0.8}, alone, labels.data());
    Network copy(taught.rule(), taught.categories());
    partial_fit(taught, sample.rows(0, sample.count), {0.8}, alone, labels.data());
    partial_fit(copy, sample.rows(0, sample.count), {0.8}, alone, again.data());
    require(labels == again, "a copy of a rule goes on as the original does");
}

}  // namespace

int main() {
    for (const Kernels* kernels : supported_kernels()) {
        std::cerr << "testing " << kernels->name << '\n';
    }
    const Sample fingerprints(1500, 300, 200, 25);
    Sample images(300, 700, 40, 15);
    images.threshold = 0.0;
    const Sample wide(400, 150, 60, 15);
    const Sample narrow(400, 5, 400, 100);
    const Sample tiny(20, 11, 4, 15);
    const auto art2 = [](double noise) -> std::map<std::string, double> {
        return {{"a", 10},
                {"b", 10},
                {"c", 0.1},
                {"d", 0.9},
                {"noise_threshold", noise},
                {"learning_steps", 9},
                {"initial_bottom_up", 1}};
    };

    check_bounds(wide);
    check_copying(narrow);
    check_two_winners(narrow);
    check_agglomeration("sets", fingerprints, [] { return set_linkage(300, 2, 0.4, 600); });
    check_agglomeration("directions", wide, [] { return direction_linkage(150, 0, false, 100); });
    check_agglomeration("listed", narrow, [] { return direction_linkage(5, 0, true, 100); });
    check_agglomeration("table", narrow, [&] { return table_linkage(bounds_of(narrow), 100); });
    check("art1", fingerprints, 0.5, {{"L", 2}});
    check("art1", fingerprints, 0.1, {{"L", 2}});
    check("art1", images, 0.75, {{"L", 2}});
    check("sparse_art1", wide, 0.5, {{"L", 2}});
    check("art2a", wide, 0.7, {{"learning_rate", 0.1}, {"noise_threshold", 0.03}});
    check("sparse_art2a", narrow, 0.9, {{"learning_rate", 0.1}, {"noise_threshold", 0}});
    check("art2", wide, 0.93, art2(0));
    check("art2", tiny, 0.93, art2(0.2));
    check("slow_art2", tiny, 0.98, art2(0.2));
    check("art3", tiny, 0.95, {{"learning_rate", 0.1}, {"noise_threshold", 0}, {"max_steps", 9}});
    check("fuzzy_art", wide, 0.8, {{"choice", 0.001}, {"learning_rate", 1}});
    check("fuzzy_art", narrow, 0.8, {{"choice", 1}, {"learning_rate", 0.5}});
    check("gaussian_art", narrow, 0.8, {{"initial_deviation", 0.5}});
    check("art2ae", wide, 0.8, {{"learning_rate", 0.1}});
    check("art2ae", narrow, 0.88, {{"learning_rate", 0.1}});
    check("hypersphere_art", wide, 0.75,
          {{"max_radius", 12}, {"choice", 0.001}, {"learning_rate", 1}});
}
