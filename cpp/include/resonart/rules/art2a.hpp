// ART2-A (Carpenter, Grossberg and Rosen 1991): choice and match are both the cosine.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "resonart/rules/real_rule.hpp"
#include "resonart/screens/cosine_screen.hpp"
#include "resonart/screens/index_screen.hpp"

namespace resonart {

/// Unit inputs with their noise suppressed, and unit prototypes that turn towards them.
template <class RuleSpace>
class Art2ALearning : public RealRule<RuleSpace> {
   public:
    using Input = typename RuleSpace::Point;

    explicit Art2ALearning(std::size_t width, double learning_rate = 0.1,
                           double noise_threshold = 0.0)
        : RealRule<RuleSpace>(width), rate_(learning_rate), noise_threshold_(noise_threshold) {}

    bool encode(const Rows& rows, std::size_t row, Input& input) const {
        const RuleSpace& space = this->space_;
        space.read(rows, row, input);
        const bool has_pattern = space.normalise(input);
        if (noise_threshold_ == 0.0) {
            return has_pattern;
        }
        space.suppress(input, input, noise_threshold_, input);
        return space.normalise(input);
    }

    static constexpr bool kLearnsInPart = true;

    bool learn(const Input& input, const Node<double>& winner, double share = 1.0) {
        const double rate = share * rate_;
        if (winner.match == 1.0 || rate == 0.0) {
            return false;  // Only rounding would move the prototype.
        }
        const RuleSpace& space = this->space_;
        auto&& prototype = this->prototypes_[winner.category];
        if (noise_threshold_ > 0.0) {
            space.suppress(input, prototype, noise_threshold_, masked_);
            space.normalise(masked_);
        }
        space.blend(rate, noise_threshold_ > 0.0 ? masked_ : input, 1.0 - rate, prototype, moved_);
        return space.normalise(moved_) && space.overwrite(prototype, moved_);
    }

    void commit(const Input& input) { RuleSpace::append(this->prototypes_, input); }

   private:
    double rate_;
    double noise_threshold_;
    Input masked_;
    Input moved_;
};

template <class RuleSpace, template <class> class RuleScreen>
class BasicArt2A : public Art2ALearning<RuleSpace> {
   public:
    using Input = typename RuleSpace::Point;
    using Screen = RuleScreen<BasicArt2A>;
    using Art2ALearning<RuleSpace>::Art2ALearning;

    [[nodiscard]] Node<double> activate(const Input& input, Category category) const {
        const double cosine =
            this->space_.snap_to_one(this->space_.dot(input, this->prototypes_[category]));
        return {cosine, cosine, category};
    }

    static constexpr bool kHasGaps = true;
    static double gap_of(double match) { return 1.0 - match; }
    [[nodiscard]] double gap_between(Category left, Category right) const {
        const RuleSpace& space = this->space_;
        return 1.0 -
               space.snap_to_one(space.dot(this->prototypes_[left], this->prototypes_[right]));
    }

    // What the screens need to know.

    static constexpr std::ptrdiff_t kPostingsPerActivation = 8;
    static double needed_dot(const Input& /*input*/, double vigilance, double bar) {
        return std::max(vigilance, bar) - kSlack;
    }
    static double dot_offset(Category /*category*/) { return 0.0; }
    static double most_dot(double squared_norm_of_entries) {
        return std::sqrt(squared_norm_of_entries);
    }
    static Node<double> bound(const Input& /*input*/, Category category, double dot) {
        return {dot + kSlack, dot + kSlack, category, false};
    }

   private:
    /// Covers the index's weights, which are floats, and the snap to 1.
    static constexpr double kSlack = 1e-6;
};

using Art2A = BasicArt2A<DenseSpace, CosineScreen>;
using SparseArt2A = BasicArt2A<SparseSpace, IndexScreen>;

}  // namespace resonart
