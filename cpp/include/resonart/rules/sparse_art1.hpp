// ART1 on templates stored as lists of features, for rows far too wide to pack.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "resonart/dispatch.hpp"
#include "resonart/rules/art1_equations.hpp"
#include "resonart/screens/index_screen.hpp"
#include "resonart/signature.hpp"
#include "resonart/table.hpp"

namespace resonart {

class SparseArt1 : public Art1Equations {
   public:
    using Screen = IndexScreen<SparseArt1>;
    /// Its signatures make a bound so cheap that no list is worth reading to tighten one.
    static constexpr std::ptrdiff_t kPostingsPerActivation = 0;

    struct Input : SparseVector {
        Signature signature;
    };

    explicit SparseArt1(std::size_t width, double l = 2.0) : Art1Equations(l), width_(width) {}

    [[nodiscard]] SparseArt1 with_prototypes(SparseTable templates) const {
        SparseArt1 rule(*this, std::move(templates));
        for (const SparseVector& features : rule.templates_) {
            rule.summaries_.push_back(summary_of(features));
        }
        return rule;
    }

    [[nodiscard]] std::size_t width() const { return width_; }
    /// A typical basket's; it only sets how many candidates `fit` may remember.
    static std::size_t row_bytes() { return 128; }
    [[nodiscard]] const Kernels& kernels() const { return *kernels_; }
    [[nodiscard]] const SparseTable& prototypes() const { return templates_; }

    bool encode(const Rows& rows, std::size_t row, Input& input) const {
        rows.read_nonzeros(row, kDomain, *kernels_, input);
        input.signature = Signature(input);
        return input.size() > 0;
    }

    [[nodiscard]] Node<Choice> activate(const Input& input, Category category) const {
        std::uint32_t overlap = 0;
        for_each_shared(input, templates_[category], [&](std::size_t, std::size_t) { ++overlap; });
        return activate(input, category, overlap);
    }

    bool learn(const Input& input, const Node<Choice>& winner) {
        if (has_learned(winner)) {
            return false;
        }
        SparseVector shared;
        shared.features.reserve(winner.choice.overlap);
        for_each_shared(input, templates_[winner.category], [&](std::size_t entry, std::size_t) {
            shared.features.push_back(input.features[entry]);
        });
        summaries_[winner.category] = summary_of(shared);
        templates_[winner.category] = std::move(shared);
        return true;
    }

    void commit(const Input& input) {
        make_room(summaries_);
        templates_.push_back(static_cast<const SparseVector&>(input));
        summaries_.push_back(summary_of(input));
    }

    // What the screen needs to know of the overlap, which is a dot product of zeros and ones.

    static double needed_dot(const Input& input, double vigilance, double /*bar*/) {
        return needed_overlap(size_of(input), vigilance);
    }

    static double most_dot(double squared_norm_of_entries) { return squared_norm_of_entries; }

    [[nodiscard]] Node<Choice> bound(const Input& input, Category category, double dot) const {
        const Summary& summary = summaries_[category];
        const std::uint32_t overlap =
            std::min(static_cast<std::uint32_t>(dot),
                     summary.size - summary.signature.least_misses(input.signature, *kernels_));
        Node<Choice> node = activate(input, category, overlap);
        node.exact = false;
        return node;
    }

   private:
    SparseArt1(const SparseArt1& other, SparseTable templates)
        : Art1Equations(other), width_(other.width_), templates_(std::move(templates)) {}

    struct Summary {
        Signature signature;
        std::uint32_t size;
    };

    static Summary summary_of(const SparseVector& row) { return {Signature(row), size_of(row)}; }

    static std::uint32_t size_of(const SparseVector& row) {
        return static_cast<std::uint32_t>(row.size());
    }

    [[nodiscard]] Node<Choice> activate(const Input& input, Category category,
                                        std::uint32_t overlap) const {
        return {choice(overlap, summaries_[category].size), match(overlap, size_of(input)),
                category};
    }

    const Kernels* kernels_ = &choose_kernels();
    std::size_t width_;
    SparseTable templates_;
    std::vector<Summary> summaries_;
};

}  // namespace resonart
