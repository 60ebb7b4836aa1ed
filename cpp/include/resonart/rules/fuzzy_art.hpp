// Fuzzy ART (Carpenter, Grossberg and Rosen 1991).
//
// With complement coding, a weight vector is a box: |w| is M less the sum of the box's sides, and
// |min(I, w)| is the same for the box once it is grown to hold the row. So the boxes are kept as
// they are, low corner and then high, in the table's own units, where growing them cannot round.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "resonart/data/bounds.hpp"
#include "resonart/rules/real_rule.hpp"
#include "resonart/screens/box_bound.hpp"

namespace resonart {

class FuzzyArt : public RealRule<> {
   public:
    using Input = Vector;
    using Screen = BoxScreen<FuzzyArt>;
    static constexpr bool kPrototypesOnlyShrink = true;

    explicit FuzzyArt(Bounds bounds, double choice = 0.001, double learning_rate = 1.0)
        : RealRule(bounds.width, Storage(bounds.width, bounds.width), {}),
          bounds_(std::move(bounds)),
          choice_(choice),
          rate_(learning_rate) {}

    void restore(Storage boxes, NamedArrays arrays) {
        weight_sums_.resize(boxes.size());
        RealRule::restore(std::move(boxes), std::move(arrays));
        for (Category category = 0; category < prototypes_.size(); ++category) {
            measure(category);
        }
    }

    bool encode(const Rows& rows, std::size_t row, Input& input) const {
        space_.read(rows, row, input);
        return true;
    }

    [[nodiscard]] Node<double> activate(const Input& input, Category category) const {
        return node_for(category, overlap(input.data(), category));
    }

    static constexpr bool kLearnsInPart = true;

    bool learn(const Input& input, const Node<double>& winner, double share = 1.0) {
        const Category category = winner.category;
        if (!kernels().grow_box(input.data(), share * rate_, space_.padded(), prototypes_[category],
                                prototypes_.extra(category))) {
            return false;
        }
        measure(category);
        return true;
    }

    void commit(const Input& input) {
        make_room(weight_sums_);
        prototypes_.append(input.data(), input.data());
        weight_sums_.push_back(features());
    }

    // What the screen needs to know.

    [[nodiscard]] const Bounds& bounds() const { return bounds_; }
    [[nodiscard]] double weight_sum(Category category) const { return weight_sums_[category]; }
    [[nodiscard]] double choice_denominator(Category category) const {
        return choice_ + weight_sums_[category];
    }
    [[nodiscard]] Node<double> node_for(Category category, double shared) const {
        return {shared / choice_denominator(category), shared / features(), category};
    }

   private:
    [[nodiscard]] double features() const { return static_cast<double>(width()); }

    [[nodiscard]] double overlap(const double* point, Category category) const {
        return features() - kernels().grown_sides(point, prototypes_[category],
                                                  prototypes_.extra(category),
                                                  bounds_.weights.data(), space_.padded());
    }

    /// A box holds its own corner, so that overlap is |w|. Rounding must not make it negative.
    void measure(Category category) {
        weight_sums_[category] = std::max(overlap(prototypes_[category], category), 0.0);
    }

    Bounds bounds_;
    double choice_;
    double rate_;
    std::vector<double> weight_sums_;
};

}  // namespace resonart
