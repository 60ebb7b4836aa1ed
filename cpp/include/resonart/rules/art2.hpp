// ART2 (Carpenter and Grossberg 1987), with fast and with slow learning.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "resonart/rules/art2_field.hpp"
#include "resonart/rules/real_rule.hpp"
#include "resonart/screens/product_bound.hpp"
#include "resonart/screens/screen.hpp"

namespace resonart {

/// Fast learning ends with both weight sets at u / (1 - d), so only u is stored. Choice and match
/// then depend on the cosine alone, and ART2-A's screen serves.
class Art2 : public RealRule<> {
   public:
    using Input = Art2Input;
    using Screen = ProductScreen<Art2>;

    explicit Art2(std::size_t width, const Art2Parameters& parameters = {})
        : RealRule(width),
          f1_(space_, parameters),
          c_(parameters.c),
          s_(parameters.c * parameters.d / (1.0 - parameters.d)),
          one_minus_d_(1.0 - parameters.d),
          opposite_match_(match_at(-1.0)) {}

    bool encode(const Rows& rows, std::size_t row, Input& input) const {
        return f1_.settle_alone(rows, row, input);
    }

    [[nodiscard]] Node<double> activate(const Input& input, Category category) const {
        const double cosine = space_.snap_to_one(space_.dot(input.u, prototypes_[category]));
        return {cosine / one_minus_d_, match_at(cosine), category};
    }

    bool learn(const Input& input, const Node<double>& winner) {
        double* prototype = prototypes_[winner.category];
        if (winner.choice == 1.0 / one_minus_d_) {
            return false;
        }
        if (f1_.parameters().noise_threshold == 0.0) {
            return DenseSpace::overwrite(prototype, input.u);
        }
        f1_.find_equilibrium(input, prototype);
        return space_.length(f1_.u) > 0.0 && DenseSpace::overwrite(prototype, f1_.u);
    }

    void commit(const Input& input) { DenseSpace::append(prototypes_, input.u); }

    // What the screen needs to know.

    [[nodiscard]] double needed_dot(const Input& /*input*/, double vigilance, double bar) const {
        return std::max(least_cosine(vigilance - 1e-12), bar * one_minus_d_) - kSlack;
    }
    static double dot_offset(Category /*category*/) { return 0.0; }
    [[nodiscard]] Node<double> bound(const Input& /*input*/, Category category, double dot) const {
        const double cosine = std::min(dot + kSlack, 1.0);
        return {cosine / one_minus_d_, std::max(match_at(cosine), opposite_match_) + 1e-12,
                category, false};
    }

   private:
    static constexpr double kSlack = 1e-6;

    /// The length of the reset vector for a fully learned node.
    [[nodiscard]] double match_at(double cosine) const {
        if (cosine == 1.0) {
            return 1.0;
        }
        const auto length = [&](double share_of_u) {
            return std::sqrt(std::max(
                (share_of_u * share_of_u) + (2.0 * share_of_u * s_ * cosine) + (s_ * s_), 0.0));
        };
        return std::min(length(1.0 + c_) / (1.0 + length(c_)), 1.0);
    }

    /// With t = c |p|, the squared match is (A + B t^2) / (1 + t)^2. That has one minimum, so
    /// unless an opposite row passes, all cosines below the quadratic's upper root fail.
    [[nodiscard]] double least_cosine(double vigilance) const {
        if (vigilance <= opposite_match_ + kSlack) {
            return -kInfinity;
        }
        const double squared = vigilance * vigilance;
        const double a = 1.0 + c_ - (s_ * s_ / c_) - squared;
        const double b = 1.0 + (1.0 / c_) - squared;
        const double discriminant = (squared * squared) - (a * b);
        if (b <= 0.0 || discriminant < 0.0) {
            return -kInfinity;
        }
        const double t = (squared + std::sqrt(discriminant)) / b;
        return ((t * t) - (c_ * c_) - (s_ * s_)) / (2.0 * c_ * s_);
    }

    Art2Field f1_;
    double c_;
    double s_;
    double one_minus_d_;
    double opposite_match_;
};

/// A barely learned node accepts any row, so no screen can rule one out. A prototype is the node's
/// top-down weights, and then its bottom-up weights.
class SlowArt2 : public RealRule<> {
   public:
    using Input = Art2Input;
    using Screen = NoScreen<SlowArt2>;

    SlowArt2(std::size_t width, const Art2Parameters& parameters, std::size_t learning_steps,
             double initial_bottom_up)
        : RealRule(width, Storage(width, width), {}),
          f1_(space_, parameters),
          steps_(learning_steps),
          initial_bottom_up_(initial_bottom_up) {}

    bool encode(const Rows& rows, std::size_t row, Input& input) const {
        return f1_.settle_alone(rows, row, input);
    }

    [[nodiscard]] Node<double> activate(const Input& input, Category category) const {
        return {space_.dot(input.u, prototypes_.extra(category)),
                f1_.match(input.u, prototypes_[category]), category};
    }

    bool learn(const Input& input, const Node<double>& winner) {
        double* top_down = prototypes_[winner.category];
        double* bottom_up = prototypes_.extra(winner.category);
        top_down_.assign(top_down, top_down + space_.padded());
        bottom_up_.assign(bottom_up, bottom_up + space_.padded());
        integrate(input);
        const bool changed = DenseSpace::overwrite(top_down, top_down_);
        return DenseSpace::overwrite(bottom_up, bottom_up_) || changed;
    }

    void commit(const Input& input) {
        top_down_.assign(space_.padded(), 0.0);
        bottom_up_ = top_down_;
        std::fill_n(bottom_up_.begin(), width(), initial_bottom_up_);
        integrate(input);
        prototypes_.append(top_down_.data(), bottom_up_.data());
    }

   private:
    /// Works on copies of the weights, so that it can be cancelled.
    void integrate(const Input& input) {
        f1_.u = input.u;
        for (std::size_t step = 0; step < steps_; ++step) {
            stop_if_cancelled();
            f1_.step_weights(top_down_);
            f1_.step_weights(bottom_up_);
            f1_.sweep(input.raw, top_down_);
        }
    }

    Art2Field f1_;
    std::size_t steps_;
    double initial_bottom_up_;
    Vector top_down_;
    Vector bottom_up_;
};

}  // namespace resonart
