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

#include "resonart/fit.hpp"
#include "resonart/rules/art1.hpp"
#include "resonart/rules/art2.hpp"
#include "resonart/rules/art2a.hpp"
#include "resonart/rules/art2ae.hpp"
#include "resonart/rules/art3.hpp"
#include "resonart/rules/fuzzy_art.hpp"
#include "resonart/rules/hypersphere_art.hpp"
#include "resonart/rules/sparse_art1.hpp"
#include "resonart/survey.hpp"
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

template <class MakeRule>
std::uint64_t digest_of(const std::string& name, const MakeRule& make_rule, const Sample& sample,
                        double vigilance) {
    const Rows rows = sample.rows(0, sample.count);
    Workers alone(1);
    Workers three(3);
    std::vector<Label> expected(sample.count);
    Network oracle(make_rule());
    for (std::size_t row = 0; row < sample.count; ++row) {
        const auto steps = trace(oracle, sample.rows(row, 1), vigilance);
        typename decltype(oracle)::Input input;
        const bool is_blank = !oracle.rule().encode(rows, row, input);
        const bool resonates = !steps.empty() && steps.back().resonates;
        const Label winner = resonates ? steps.back().id : oracle.ledger().next_id;
        partial_fit(oracle, sample.rows(row, 1), {vigilance}, alone, &expected[row]);
        require(expected[row] == (is_blank ? kNoCluster : winner), name + ", one row at a time");
    }

    std::vector<Label> labels(sample.count);
    Network streamed(make_rule());
    partial_fit(streamed, rows, {vigilance}, three, labels.data());
    require(labels == expected, name + ", in blocks");
    partial_fit(oracle, rows, {vigilance}, alone, expected.data());
    partial_fit(streamed, rows, {vigilance}, three, labels.data(),
                survey(streamed, rows, vigilance, three));
    require(labels == expected, name + ", after a survey");

    Network fitted(make_rule());
    fit(fitted, rows, {{vigilance}, 4}, three, labels.data());
    predict(fitted, rows, vigilance, three, expected.data());
    require(labels == expected, name + ", fit against predict");
    std::vector<double> scores(sample.count);
    score_samples(streamed, rows, three, scores.data());

    std::uint64_t digest = 0;
    absorb(digest, labels);
    absorb(digest, scores);
    return digest;
}

template <class MakeRule>
void check(const std::string& name, const MakeRule& make_rule, const Sample& sample,
           double vigilance) {
    std::vector<std::uint64_t> digests;
    for (const Kernels* kernels : supported_kernels()) {
        setenv("RESONART_SIMD", kernels->name, 1);
        digests.push_back(digest_of(name, make_rule, sample, vigilance));
        require(digests.back() == digests.front(), name + ", against the baseline kernels");
    }
    tuning() = {8, 1};
    require(digest_of(name, make_rule, sample, vigilance) == digests.front(),
            name + ", in the smallest blocks and lists");
    tuning() = {};
    std::cout << name << ' ' << digests.front() << '\n';
}

Bounds bounds_of(const Sample& sample) {
    return {std::vector<double>(sample.width, -1.0), std::vector<double>(sample.width, 0.9)};
}

void check_copying(const Sample& sample) {
    Workers alone(1);
    std::vector<Label> labels(sample.count);
    std::vector<Label> again(sample.count);
    Network taught{FuzzyArt(bounds_of(sample))};
    partial_fit(taught, sample.rows(0, 100), {0.8}, alone, labels.data());
    Network copy(taught.rule(), taught.ledger());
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
    const Art2Parameters noisy{10, 10, 0.1, 0.9, 0.2};

    check_copying(narrow);
    check("art1", [] { return Art1(300); }, fingerprints, 0.5);
    check("art1, ranking", [] { return Art1(300); }, fingerprints, 0.1);
    check("art1, dense", [] { return Art1(700); }, images, 0.75);
    check("sparse art1", [] { return SparseArt1(150); }, wide, 0.5);
    check("art2a", [] { return Art2A(150, 0.1, 0.03); }, wide, 0.7);
    check("sparse art2a", [] { return SparseArt2A(5); }, narrow, 0.9);
    check("art2", [] { return Art2(150); }, wide, 0.93);
    check("art2, noise", [&] { return Art2(11, noisy); }, tiny, 0.93);
    check("slow art2", [&] { return SlowArt2(11, noisy, 9, 1.0); }, tiny, 0.98);
    check("art3", [] { return Art3(11, 0.1, 0.0, 9); }, tiny, 0.95);
    check("fuzzy art", [&] { return FuzzyArt(bounds_of(wide)); }, wide, 0.8);
    check("fuzzy art, narrow", [&] { return FuzzyArt(bounds_of(narrow), 1.0, 0.5); }, narrow, 0.8);
    check("art2ae", [&] { return Art2AE(bounds_of(wide)); }, wide, 0.8);
    check("art2ae, narrow", [&] { return Art2AE(bounds_of(narrow)); }, narrow, 0.88);
    check("hypersphere art", [&] { return HypersphereArt(bounds_of(wide), 12.0); }, wide, 0.75);
}
