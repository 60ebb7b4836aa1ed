// Hypersphere ART (Anagnostopoulos and Georgiopoulos 2000): a category is a ball.
#pragma once

#include <algorithm>
#include <utility>

#include "resonart/rules/euclidean_rule.hpp"

namespace resonart {

class HypersphereArt : public EuclideanRule<HypersphereArt> {
   public:
    HypersphereArt(Bounds bounds, double max_radius, double choice = 0.001,
                   double learning_rate = 1.0)
        : EuclideanRule(std::move(bounds), {{"radii", {}}}),
          max_radius_(max_radius),
          choice_(choice),
          rate_(learning_rate) {}

    [[nodiscard]] Node<double> node_for(Category category, double distance) const {
        const double radius = arrays_[kRadii].values[category];
        const double reach = std::max(radius, distance);
        return {(max_radius_ - reach) / (std::max(max_radius_ - radius, 0.0) + choice_),
                1.0 - (reach / max_radius_), category};
    }

    [[nodiscard]] double farthest(double vigilance, double bar) const {
        return std::min((1.0 - vigilance) * max_radius_,
                        max_radius_ - (std::min(bar, 0.0) * (max_radius_ + choice_)));
    }

    static constexpr bool kLearnsInPart = true;

    /// The near side of the ball moves towards the row, and the far side stays.
    bool learn(const Input& input, const Node<double>& winner, double share = 1.0) {
        double& radius = arrays_[kRadii].values[winner.category];
        const double away = distance(input, winner.category);
        if (away <= radius) {
            return false;
        }
        const bool moved =
            move_centre(input, winner.category, share * rate_ / 2.0 * (1.0 - (radius / away)));
        const double grown = radius + (share * rate_ / 2.0 * (away - radius));
        return std::exchange(radius, grown) != grown || moved;
    }

    void commit(const Input& input) {
        make_room(arrays_[kRadii].values);
        EuclideanRule::commit(input);
        arrays_[kRadii].values.push_back(0.0);
    }

   private:
    static constexpr std::size_t kRadii = 0;

    double max_radius_;
    double choice_;
    double rate_;
};

}  // namespace resonart
