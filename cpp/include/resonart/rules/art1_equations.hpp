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

/// The least overlap that passes; more than the input has, if none does.
inline std::uint32_t least_overlap(std::uint32_t input_size, double vigilance) {
    // Rounding the product up is not enough: it gives 56 for 0.55 x 100.
    auto needed = static_cast<std::uint32_t>(
        std::clamp((vigilance * input_size) - 1.0, 1.0, input_size + 1.0));
    while (needed <= input_size && static_cast<double>(needed) / input_size < vigilance) {
        ++needed;
    }
    return needed;
}

/// What the overlap is a share of: the input; the larger of it and the category's largest member,
/// as agglomeration has it; or their union, which for a category of one row is Tanimoto's.
enum class Art1Match : std::uint8_t { kOfInput, kOfLarger, kOfUnion };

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

    [[nodiscard]] double match(std::uint32_t overlap, std::uint32_t input_size,
                               Category category) const {
        const double size = input_size;
        if (!is_symmetric()) {
            return overlap / size;
        }
        const double largest = this->arrays_[0].values[category];
        return overlap / (is_of_union_ ? size + largest - overlap : std::max(size, largest));
    }

    /// For a choice that must also reach `bar`. At best the template is all overlap.
    [[nodiscard]] std::uint32_t needed_overlap(std::uint32_t input_size, double vigilance,
                                               double bar) const {
        const double safe_bar = std::clamp(bar - 1e-12, 0.0, 1.0 - 1e-12);
        const double for_bar =
            std::min(std::ceil(safe_bar * l_minus_one_ / (1.0 - safe_bar)), input_size + 1.0);
        return std::max(least_overlap(input_size, vigilance), static_cast<std::uint32_t>(for_bar));
    }

    static constexpr bool kHasGaps = true;
    static double gap_of(double match) { return 1.0 - match; }
    /// One less Tanimoto's similarity.
    static double gap_of(double overlap, double sizes) {
        return 1.0 - (overlap / (sizes - overlap));
    }

    /// Learning, t <- I and t, changes nothing if the input holds all of the template.
    static bool has_learned(const Node<Choice>& winner) {
        return winner.choice.overlap == winner.choice.template_size;
    }

   protected:
    Art1Equations(std::size_t width, std::size_t row_bytes, Storage empty, double l,
                  Art1Match match)
        : RuleBase<Storage>(
              width, row_bytes, std::move(empty),
              NamedArrays(match == Art1Match::kOfInput ? 0 : 1, {"largest_members", {}})),
          l_minus_one_(l - 1.0),
          is_of_union_(match == Art1Match::kOfUnion) {}

    /// Returns whether the category's largest member grew.
    bool note_member(Category category, double size) {
        const bool grows = is_symmetric() && size > this->arrays_[0].values[category];
        if (grows) {
            this->arrays_[0].values[category] = size;
        }
        return grows;
    }

    /// Calls `add_template`, which is the last thing that may throw.
    template <class AddTemplate>
    void add_category(double size, const AddTemplate& add_template) {
        for (NamedArray& largest : this->arrays_) {
            make_room(largest.values);
        }
        add_template();
        for (NamedArray& largest : this->arrays_) {
            largest.values.push_back(size);
        }
    }

   private:
    [[nodiscard]] bool is_symmetric() const { return !this->arrays_.empty(); }

    double l_minus_one_;
    bool is_of_union_;
};

}  // namespace resonart
