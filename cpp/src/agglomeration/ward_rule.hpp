// The rule of one shard's pass over vectors: choice and match are both a merge's cost, negated.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <type_traits>
#include <vector>

#include "resonart/rules/real_rule.hpp"
#include "resonart/screens/index_screen.hpp"
#include "resonart/screens/product_bound.hpp"
#include "vector_coding.hpp"

namespace resonart {

template <class Coding>
class WardRule : public RealRule<Coding> {
   public:
    static constexpr bool kIsDense = std::is_same_v<Coding, DenseCoding>;
    using Input = Centre<Coding>;
    using Screen = std::conditional_t<kIsDense, ProductScreen<WardRule>, IndexScreen<WardRule>>;

    /// Its rows are the shard's groups, and it adds each merge to `merges`.
    WardRule(std::size_t width, const Counted& shard, Merges& merges)
        : RealRule<Coding>(width), shard_(&shard), merges_(&merges) {}

    bool encode(const Rows& /*rows*/, std::size_t row, Input& input) const {
        input.read(this->space_, *(*shard_)[row].first, (*shard_)[row].second);
        return true;
    }

    [[nodiscard]] Node<double> activate(const Input& input, Category category) const {
        const double dot = this->space_.dot(input.point, this->prototypes_[category]);
        return node(input, category, squared_distance(input.square, tallies_[category].square, dot),
                    true);
    }

    bool learn(const Input& input, const Node<double>& winner) {
        Tally& tally = tallies_[winner.category];
        merges_->push_back({input.group.key, winner.match, input.group.row, tally.group.row});
        tally.group.weight += input.group.weight;
        tally.scatter = (tally.scatter + input.scatter) - winner.match;
        const double share = static_cast<double>(input.group.weight) / tally.group.weight;
        auto&& centre = this->prototypes_[winner.category];
        this->space_.blend(share, input.point, 1.0 - share, centre, moved_);
        tally.square = this->space_.dot(moved_, moved_);
        Coding::overwrite(centre, moved_);
        return true;
    }

    void commit(const Input& input) {
        Coding::append(this->prototypes_, input.point);
        tallies_.push_back({input.group, input.scatter, input.square});
    }

    [[nodiscard]] Chunk groups() const {
        Chunk chunk;
        chunk.reserve(tallies_.size(), tallies_.size() * this->space_.payload_words());
        for (std::size_t category = 0; category < tallies_.size(); ++category) {
            this->space_.encode(tallies_[category].group, tallies_[category].scatter,
                                this->prototypes_[category], chunk);
        }
        return chunk;
    }

    // What the screens need to know. The index takes no offsets, so there `bound` does.

    static constexpr std::ptrdiff_t kPostingsPerActivation = 8;

    /// No category is lighter than the input, so a merge weighs a distance by half of its count.
    static double needed_dot(const Input& input, double vigilance, double bar) {
        const double squared_reach = (-2.0 * std::max(vigilance, bar) / input.group.weight) + 1e-24;
        return ((input.square * (1.0 - kSlack)) - (squared_reach * (1.0 + kSlack))) / 2.0;
    }

    [[nodiscard]] double dot_offset(Category category) const {
        return tallies_[category].square * (1.0 - kSlack) / 2.0;
    }

    /// A mean of unit vectors is longer than 1 by its rounding at most.
    static double most_dot(double squared_norm_of_entries) {
        return 1.01 * std::sqrt(squared_norm_of_entries);
    }

    [[nodiscard]] Node<double> bound(const Input& input, Category category, double dot) const {
        const double offset = kIsDense ? 0.0 : 2.0 * dot_offset(category);
        return node(input, category, squared_distance(input.square * (1.0 - kSlack), offset, dot),
                    false);
    }

   private:
    /// Covers the rounding of the screens' floats.
    static constexpr double kSlack = 1e-5;

    struct Tally {
        Group group;
        double scatter;
        double square;
    };

    [[nodiscard]] Node<double> node(const Input& input, Category category, double squared,
                                    bool is_exact) const {
        const double cost =
            merge_cost(input.group.weight, tallies_[category].group.weight, squared);
        return {-cost, -cost, category, is_exact};
    }

    const Counted* shard_;
    Merges* merges_;
    std::vector<Tally> tallies_;
    typename Coding::Point moved_;
};

}  // namespace resonart
