// ART1's choice and match (Carpenter and Grossberg 1987), for templates however they are stored.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "resonart/art/rule.hpp"

namespace resonart {

/// The choice |I and t| / (L - 1 + |t|), left undivided so that comparing cannot round.
struct Art1Choice {
    double l_minus_one;
    std::uint32_t overlap;
    std::uint32_t template_size;

    explicit operator double() const { return overlap / (l_minus_one + template_size); }
};

inline int compare_choices(const Art1Choice& left, const Art1Choice& right) {
    // Cross-multiplied, with the terms in L on one side and the whole numbers on the other.
    const double overlap_gap = static_cast<double>(left.overlap) - right.overlap;
    const auto whole = static_cast<double>((std::int64_t{right.overlap} * left.template_size) -
                                           (std::int64_t{left.overlap} * right.template_size));
    const double product = left.l_minus_one * overlap_gap;
    if (product != whole || overlap_gap == 0.0) {
        return compare_choices(product, whole);
    }
    // Rounding may have made the tie; a fused multiply-add keeps the sign of what it lost.
    return compare_choices(std::fma(left.l_minus_one, overlap_gap, -whole), 0.0);
}

template <class Storage>
class Art1Equations : public RuleBase<Storage> {
   public:
    using Choice = Art1Choice;
    static constexpr Domain kDomain = Domain::kBinary;
    static constexpr bool kPrototypesOnlyShrink = true;
    /// An overlap of zero never resonates, not even at vigilance 0.
    static constexpr double kLeastMatch = std::numeric_limits<double>::min();

    [[nodiscard]] double l_minus_one() const { return l_minus_one_; }

    [[nodiscard]] Choice choice(std::uint32_t overlap, std::uint32_t template_size) const {
        return {l_minus_one_, overlap, template_size};
    }

    static double match(std::uint32_t overlap, std::uint32_t input_size) {
        return static_cast<double>(overlap) / input_size;
    }

    /// The least overlap that passes; more than the input has, if none does.
    static std::uint32_t needed_overlap(std::uint32_t input_size, double vigilance) {
        // Rounding the product up is not enough: it gives 56 for 0.55 x 100.
        auto needed = static_cast<std::uint32_t>(
            std::clamp((vigilance * input_size) - 1.0, 1.0, input_size + 1.0));
        while (needed <= input_size && match(needed, input_size) < vigilance) {
            ++needed;
        }
        return needed;
    }

    /// The same, for a choice that must also reach `bar`. At best the template is all overlap.
    [[nodiscard]] std::uint32_t needed_overlap(std::uint32_t input_size, double vigilance,
                                               double bar) const {
        const double safe_bar = std::clamp(bar - 1e-12, 0.0, 1.0 - 1e-12);
        const double for_bar =
            std::min(std::ceil(safe_bar * l_minus_one_ / (1.0 - safe_bar)), input_size + 1.0);
        return std::max(needed_overlap(input_size, vigilance), static_cast<std::uint32_t>(for_bar));
    }

    /// Learning, t <- I and t, changes nothing if the input holds all of the template.
    static bool has_learned(const Node<Choice>& winner) {
        return winner.choice.overlap == winner.choice.template_size;
    }

   protected:
    Art1Equations(std::size_t width, std::size_t row_bytes, Storage empty, double l)
        : RuleBase<Storage>(width, row_bytes, std::move(empty)), l_minus_one_(l - 1.0) {}

   private:
    double l_minus_one_;
};

}  // namespace resonart
