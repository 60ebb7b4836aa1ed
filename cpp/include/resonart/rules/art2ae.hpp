// ART 2A-E (Frank, Kraiss and Kuhlen 1998): ART2-A with a Euclidean match and no normalisation.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "resonart/rules/euclidean_rule.hpp"

namespace resonart {

class Art2AE : public EuclideanRule<Art2AE> {
   public:
    explicit Art2AE(Bounds bounds, double learning_rate = 0.1)
        : EuclideanRule(std::move(bounds)),
          diagonal_(std::sqrt(static_cast<double>(width()))),
          rate_(learning_rate) {}

    /// Choice and match are both one less the root mean square of the differences.
    [[nodiscard]] Node<double> node_for(Category category, double distance) const {
        const double match = 1.0 - (distance / diagonal_);
        return {match, match, category};
    }

    [[nodiscard]] double farthest(double vigilance, double bar) const {
        return (1.0 - std::max(vigilance, bar)) * diagonal_;
    }

    static constexpr bool kLearnsInPart = true;

    bool learn(const Input& input, const Node<double>& winner, double share = 1.0) {
        return move_centre(input, winner.category, share * rate_);
    }

    static constexpr bool kHasGaps = true;
    [[nodiscard]] double gap_of(double match) const {
        const double distance = (1.0 - match) * diagonal_;
        return distance * distance;
    }
    [[nodiscard]] double gap_between(Category left, Category right) const {
        return kernels().squared_distance(prototypes_[left], prototypes_[right], space_.padded());
    }

   private:
    double diagonal_;
    double rate_;
};

}  // namespace resonart
