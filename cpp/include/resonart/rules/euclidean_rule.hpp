// What the rules that go by Euclidean distance share. Rows are scaled so that the bounds span -0.5
// to 0.5. Since |x - z|^2 = |x|^2 - 2 (x . z - |z|^2 / 2), the dot-product screen serves them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "resonart/data/bounds.hpp"
#include "resonart/rules/real_rule.hpp"
#include "resonart/screens/product_bound.hpp"

namespace resonart {

/// `Rule` adds `node_for(category, distance)`, which must not rise with the distance,
/// `farthest(vigilance, bar)`, the distance beyond which no category is of interest, and `learn`.
template <class Rule>
class EuclideanRule : public RealRule<> {
   public:
    using Screen = ProductScreen<Rule>;

    struct Input {
        Vector point;
        double squared_length = 0.0;

        [[nodiscard]] const double* data() const { return point.data(); }
    };

    bool encode(const Rows& rows, std::size_t row, Input& input) const {
        Vector& point = input.point;
        space_.read(rows, row, point);
        bounds_.scale(point.data(), kernels());
        input.squared_length = space_.dot(point, point);
        return true;
    }

    [[nodiscard]] Node<double> activate(const Input& input, Category category) const {
        return rule().node_for(category, distance(input, category));
    }

    void commit(const Input& input) { prototypes_.append(input.data()); }

    // What the screen needs to know.

    [[nodiscard]] double needed_dot(const Input& input, double vigilance, double bar) const {
        const double reach = rule().farthest(vigilance, bar) + 1e-12;
        return ((input.squared_length * (1.0 - kSlack)) - (reach * reach * (1.0 + kSlack))) / 2.0;
    }

    [[nodiscard]] double dot_offset(Category category) const {
        const double* centre = prototypes_[category];
        return space_.dot(centre, centre) * (1.0 - kSlack) / 2.0;
    }

    [[nodiscard]] Node<double> bound(const Input& input, Category category, double dot) const {
        const double squared = (input.squared_length * (1.0 - kSlack)) - (2.0 * dot);
        Node<double> node = rule().node_for(category, std::sqrt(std::max(squared, 0.0)));
        node.exact = false;
        return node;
    }

   protected:
    explicit EuclideanRule(Bounds bounds, NamedArrays arrays = {})
        : RealRule(bounds.width, std::move(arrays)), bounds_(std::move(bounds)) {}

    [[nodiscard]] double distance(const Input& input, Category category) const {
        return std::sqrt(
            kernels().squared_distance(input.data(), prototypes_[category], space_.padded()));
    }

    /// Moves a category's centre a share of the way to the input. Returns whether it moved.
    bool move_centre(const Input& input, Category category, double share) {
        double* centre = prototypes_[category];
        space_.blend(1.0, input.point, -1.0, centre, moved_);
        space_.blend(share, moved_, 1.0, centre, moved_);
        return DenseSpace::overwrite(centre, moved_);
    }

   private:
    /// Covers the rounding of the screen's floats.
    static constexpr double kSlack = 1e-5;

    [[nodiscard]] const Rule& rule() const { return static_cast<const Rule&>(*this); }

    Bounds bounds_;
    Vector moved_;
};

}  // namespace resonart
