// An upper bound on Fuzzy ART's overlap, which is |w| less the row's city-block distance to the
// box.
//
// Rows go to the nearest point of a grid over the bounds. A box is widened by half a step and then
// out to the grid, and all beyond the bounds is moved onto them, so no distance can grow.
#pragma once

#include <cstdint>

#include "resonart/data/bounds.hpp"
#include "resonart/screens/byte_screen.hpp"

namespace resonart {

struct BoxBound {
    template <class Rule>
    explicit BoxBound(const Rule& /*rule*/) {}

    static constexpr bool kHasTwoParts = true;

    /// A prototype must be a box's low corner, and then its high one.
    template <class Rule>
    static void requirements(const Rule& rule, Category category) {
        expect<Bounds>(rule.bounds());
        expect<double>(rule.weight_sum(category));
        expect<double>(rule.choice_denominator(category));
        expect<Node<double>>(rule.node_for(category, /*shared=*/0.0));
    }

    template <class Rule>
    static const ByteKernels& kernels(const Rule& rule) {
        return rule.kernels().boxes;
    }

    template <class Rule>
    static RowTerms<float> encode_row(const Rule& rule, const typename Rule::Input& input,
                                      std::uint8_t* out) {
        place(rule, input.data(), 0.5, out);
        return {};
    }

    template <class Rule>
    static PrototypeTerms encode_prototype(const Rule& rule, Category category, std::uint8_t* low,
                                           std::uint8_t* high) {
        place(rule, rule.prototypes()[category], -0.5, low);
        place(rule, rule.prototypes().extra(category), 1.5, high);
        PrototypeTerms terms{};
        terms.offset = static_cast<float>(rule.weight_sum(category) +
                                          (kFloatSlack * static_cast<double>(rule.width())));
        terms.step = static_cast<float>((1.0 - kFloatSlack) / kBoxLevels);
        terms.denominator = static_cast<float>(rule.choice_denominator(category));
        return terms;
    }

    template <class Rule>
    static void demand(const Rule& rule, const typename Rule::Input& /*input*/, double vigilance,
                       double bar, RowTerms<float>& row) {
        row.needed = static_cast<float>(vigilance * static_cast<double>(rule.width()));
        row.bar = static_cast<float>(bar);
    }

    template <class Rule>
    static Node<double> node(const Rule& rule, const typename Rule::Input& /*input*/,
                             const RowTerms<float>& /*row*/, Category category,
                             const PrototypeTerms& box, std::int32_t distance) {
        Node<double> bound = rule.node_for(category, box.offset - (distance * double{box.step}));
        bound.exact = false;
        return bound;
    }

   private:
    /// Covers all the rounding of the terms, and of the kernel's few operations on floats.
    static constexpr double kFloatSlack = 1e-5;

    template <class Rule>
    static void place(const Rule& rule, const double* values, double shift, std::uint8_t* out) {
        const auto& bounds = rule.bounds();
        rule.kernels().place_on_grid(values, bounds.low.data(), bounds.weights.data(), shift,
                                     bounds.low.size(), out);
    }
};

template <class Rule>
using BoxScreen = ByteScreen<Rule, BoxBound>;

}  // namespace resonart
