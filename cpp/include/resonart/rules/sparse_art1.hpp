// ART1 on templates stored as lists of features, for rows far too wide to pack.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "resonart/data/signature.hpp"
#include "resonart/data/table.hpp"
#include "resonart/rules/art1_equations.hpp"
#include "resonart/screens/index_screen.hpp"

namespace resonart {

class SparseArt1 : public Art1Equations<SparseTable> {
   public:
    using Screen = IndexScreen<SparseArt1>;
    /// Its signatures make a bound so cheap that no list is worth reading to tighten one.
    static constexpr std::ptrdiff_t kPostingsPerActivation = 0;

    struct Input : SparseVector {
        Signature signature;
    };

    /// A typical basket takes 128 bytes.
    explicit SparseArt1(std::size_t width, double l = 2.0, Art1Match match = Art1Match::kOfInput)
        : Art1Equations(width, 128, {}, l, match) {}

    void restore(Storage templates, NamedArrays arrays) {
        summaries_.resize(templates.size());
        Art1Equations::restore(std::move(templates), std::move(arrays));
        std::transform(prototypes_.begin(), prototypes_.end(), summaries_.begin(), summary_of);
    }

    bool encode(const Rows& rows, std::size_t row, Input& input) const {
        rows.read_nonzeros(row, kDomain, kernels(), input);
        input.signature = Signature(input);
        return input.size() > 0;
    }

    [[nodiscard]] Node<Choice> activate(const Input& input, Category category) const {
        std::uint32_t overlap = 0;
        for_each_shared(input, prototypes_[category], [&](std::size_t, std::size_t) { ++overlap; });
        return activate(input, category, overlap);
    }

    bool learn(const Input& input, const Node<Choice>& winner) {
        if (has_learned(winner)) {
            return note_member(winner.category, size_of(input));
        }
        SparseVector shared;
        shared.features.reserve(winner.choice.overlap);
        for_each_shared(input, prototypes_[winner.category], [&](std::size_t entry, std::size_t) {
            shared.features.push_back(input.features[entry]);
        });
        summaries_[winner.category] = summary_of(shared);
        prototypes_[winner.category] = std::move(shared);
        note_member(winner.category, size_of(input));
        return true;
    }

    void commit(const Input& input) {
        make_room(summaries_);
        add_category(size_of(input),
                     [&] { prototypes_.push_back(static_cast<const SparseVector&>(input)); });
        summaries_.push_back(summary_of(input));
    }

    [[nodiscard]] double gap_between(Category left, Category right) const {
        std::uint32_t overlap = 0;
        for_each_shared(prototypes_[left], prototypes_[right],
                        [&](std::size_t, std::size_t) { ++overlap; });
        return gap_of(overlap, summaries_[left].size + summaries_[right].size);
    }

    // What the screen needs to know of the overlap, which is a dot product of zeros and ones.

    static double needed_dot(const Input& input, double vigilance, double /*bar*/) {
        return least_overlap(size_of(input), vigilance);
    }

    static double most_dot(double squared_norm_of_entries) { return squared_norm_of_entries; }

    [[nodiscard]] Node<Choice> bound(const Input& input, Category category, double dot) const {
        const Summary& summary = summaries_[category];
        const std::uint32_t overlap =
            std::min(static_cast<std::uint32_t>(dot),
                     summary.size - summary.signature.least_misses(input.signature, kernels()));
        Node<Choice> node = activate(input, category, overlap);
        node.exact = false;
        return node;
    }

   private:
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
        return {choice(overlap, summaries_[category].size),
                match(overlap, size_of(input), category), category};
    }

    std::vector<Summary> summaries_;
};

}  // namespace resonart
