// Gaussian ART (Williamson 1996). A category is a mean m, a variance v for each feature, and a
// count.
//
//     q = sum((x - m)^2 / v)      choice = ln n - sum(ln v) / 2 - q / 2      match = exp(-q / M)
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "resonart/data/bounds.hpp"
#include "resonart/data/portable_math.hpp"
#include "resonart/rules/real_rule.hpp"
#include "resonart/screens/gaussian_screen.hpp"

namespace resonart {

class GaussianArt : public RealRule<> {
   public:
    using Input = Vector;
    using Screen = GaussianScreen<GaussianArt>;

    /// A new category's `deviation` is in quarters of the bounds: measured, in standard deviations.
    explicit GaussianArt(Bounds bounds, double deviation = 1.0)
        : RealRule(bounds.width, Storage(bounds.width, bounds.width), {{"counts", {}}}),
          bounds_(std::move(bounds)),
          first_variance_(deviation * deviation / 16.0),
          precisions_(width()) {}

    void restore(Storage prototypes, NamedArrays arrays) {
        RealRule::restore(std::move(prototypes), std::move(arrays));
        precisions_ = Storage(width());
        heights_.resize(std::min(prototypes_.size(), arrays_[0].values.size()));
        for (Category category = 0; category < heights_.size(); ++category) {
            precisions_.append();
            measure(category);
        }
    }

    bool encode(const Rows& rows, std::size_t row, Input& input) const {
        space_.read(rows, row, input);
        bounds_.scale(input.data(), kernels());
        return true;
    }

    [[nodiscard]] double quadratic(const Input& input, Category category) const {
        return kernels().weighted_distance(input.data(), prototypes_[category],
                                           precisions_[category], space_.padded());
    }

    [[nodiscard]] Node<double> activate(const Input& input, Category category) const {
        const double q = quadratic(input, category);
        return {heights_[category] - (q / 2.0), portable_exp(-q / static_cast<double>(width())),
                category};
    }

    bool learn(const Input& input, const Node<double>& winner) {
        const double share = 1.0 / ++arrays_[0].values[winner.category];
        double* mean = prototypes_[winner.category];
        double* variance = prototypes_.extra(winner.category);
        for (std::size_t feature = 0; feature < width(); ++feature) {
            mean[feature] += share * (input[feature] - mean[feature]);
            const double gap = input[feature] - mean[feature];
            // Without a floor, a constant column's would shrink without end.
            variance[feature] = std::max(((1.0 - share) * variance[feature]) + (share * gap * gap),
                                         1e-4 * first_variance_);
        }
        measure(winner.category);
        return true;
    }

    void commit(const Input& input) {
        make_room(heights_);
        make_room(arrays_[0].values);
        precisions_.reserve(1);
        prototypes_.append(input.data());
        const auto newborn = static_cast<Category>(heights_.size());
        std::fill_n(prototypes_.extra(newborn), width(), first_variance_);
        arrays_[0].values.push_back(1.0);
        heights_.emplace_back();
        precisions_.append();
        measure(newborn);
    }

    // What the screen needs to know.

    [[nodiscard]] const double* precisions(Category category) const {
        return precisions_[category];
    }
    /// The choice at the mean.
    [[nodiscard]] double height(Category category) const { return heights_[category]; }

    [[nodiscard]] double largest_quadratic(double vigilance) const {
        return vigilance > 0.0
                   ? 1e-9 - (std::log(vigilance) * static_cast<double>(width()) * 1.000001)
                   : kInfinity;
    }

    [[nodiscard]] Node<double> bound(Category category, double least_quadratic) const {
        const double x = least_quadratic / static_cast<double>(width());
        const double match = 1e-12 + (1.0 / (1.0 + (x * (1.0 + (x * (0.5 + (x / 6.0)))))));
        return {heights_[category] - (least_quadratic / 2.0), match, category, false};
    }

   private:
    void measure(Category category) {
        const double* variance = prototypes_.extra(category);
        double product = 1.0;
        int exponent = 0;
        for (std::size_t feature = 0; feature < width(); ++feature) {
            precisions_[category][feature] = 1.0 / variance[feature];
            product *= variance[feature];
            if (product < 1e-100 || product > 1e100) {  // A power of two does not round.
                int shift = 0;
                product = std::frexp(product, &shift);
                exponent += shift;
            }
        }
        heights_[category] =
            portable_log(arrays_[0].values[category]) - (portable_log(product, exponent) / 2.0);
    }

    Bounds bounds_;
    double first_variance_;
    Storage precisions_;
    std::vector<double> heights_;
};

}  // namespace resonart
