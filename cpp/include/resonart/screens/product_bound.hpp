// An upper bound on a dot product, from the quantised vectors x' and z'. By Cauchy and Schwarz,
//
//     x . z  =  x' . z' + (x - x') . z + x' . (z - z')  <=  x' . z' + |x - x'| |z| + |x'| |z - z'|.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "resonart/screens/basis.hpp"
#include "resonart/screens/byte_screen.hpp"

namespace resonart {

/// Covers all the rounding of the terms, and of the kernel's few operations on floats.
inline constexpr double kFloatSlack = 1e-5;
inline constexpr std::int32_t kRowLevels = 127;

inline RowTerms<float> row_as_bytes(const Kernels& kernels, const double* values, std::size_t width,
                                    std::uint8_t* out) {
    const Quantised row =
        kernels.quantise(values, Table<double>::padded(width), kRowLevels, kRowBias, out);
    return {0.0F, 0.0F, static_cast<float>(row.step), static_cast<float>(row.length),
            static_cast<float>(row.error)};
}

/// The caller sets the offset.
inline PrototypeTerms prototype_as_bytes(const Kernels& kernels, const double* values,
                                         std::size_t width, std::uint8_t* out) {
    // Very wide rows get fewer levels, so that a product always fits 32 bits.
    const std::size_t fitting = std::numeric_limits<std::int32_t>::max() / (kRowLevels * width);
    const auto levels =
        static_cast<std::int32_t>(std::min<std::size_t>(kernels.prototype_levels, fitting));
    const Quantised z = kernels.quantise(values, Table<double>::padded(width), levels, 0, out);
    const double length = (z.length + z.error) * (1.0 + kFloatSlack);
    return {0.0F,
            static_cast<float>(z.step),
            static_cast<float>(length),
            static_cast<float>(z.error + (kFloatSlack * length)),
            static_cast<std::int32_t>(static_cast<std::uint32_t>(z.sum) * kRowBias),
            0.0F};
}

class ProductBound {
   public:
    static constexpr bool kHasTwoParts = false;

    explicit ProductBound(Basis basis) : basis_(std::move(basis)) {}
    template <class Rule>
    explicit ProductBound(const Rule& rule) : basis_(rule.width(), rule.kernels()) {}

    template <class Rule>
    static void requirements(const Rule& rule, const typename Rule::Input& input,
                             Category category) {
        // What is taken from each of a prototype's products.
        expect<double>(rule.dot_offset(category));
        // The least product that can meet a row's demands, and what a product allows at most.
        expect<double>(rule.needed_dot(input, /*vigilance=*/0.0, /*bar=*/0.0));
        expect<Node<double>>(rule.bound(input, category, /*dot=*/0.0));
    }

    template <class Rule>
    static const ByteKernels& kernels(const Rule& rule) {
        return rule.kernels().products;
    }

    template <class Rule>
    RowTerms<float> encode_row(const Rule& rule, const typename Rule::Input& input,
                               std::uint8_t* out) const {
        const auto [values, shift] = basis_.place(input.data());
        RowTerms<float> terms = row_as_bytes(rule.kernels(), values, basis_.columns(), out);
        terms.bar = static_cast<float>(shift);
        return terms;
    }

    template <class Rule>
    PrototypeTerms encode_prototype(const Rule& rule, Category category, std::uint8_t* out,
                                    std::uint8_t* /*extra*/) const {
        const auto [values, shift] = basis_.place(rule.prototypes()[category]);
        PrototypeTerms terms = prototype_as_bytes(rule.kernels(), values, basis_.columns(), out);
        terms.offset = static_cast<float>(rule.dot_offset(category) - shift);
        return terms;
    }

    template <class Rule>
    static void demand(const Rule& rule, const typename Rule::Input& input, double vigilance,
                       double bar, RowTerms<float>& row) {
        row.needed = static_cast<float>(rule.needed_dot(input, vigilance, bar) - row.bar);
    }

    template <class Rule>
    static Node<double> node(const Rule& rule, const typename Rule::Input& input,
                             const RowTerms<float>& row, Category category, const PrototypeTerms& z,
                             std::int32_t sum) {
        const auto product = static_cast<std::int32_t>(static_cast<std::uint32_t>(sum) -
                                                       static_cast<std::uint32_t>(z.bias));
        const double doubt = (double{row.error} * z.length) + (double{row.length} * z.error);
        return rule.bound(input, category,
                          (product * double{row.step} * z.step) + doubt + row.bar - z.offset);
    }

   private:
    Basis basis_;
};

template <class Rule>
class ProductScreen : public ByteScreen<Rule, ProductBound> {
   public:
    using Bytes = ByteScreen<Rule, ProductBound>;
    explicit ProductScreen(const Rule& rule) : Bytes(rule) {}

    void adapt(const Rule& rule, double /*vigilance*/, const Workers& /*workers*/) {
        if (rule.prototypes().size() >= next_look_) {
            if (Basis basis = Basis::centred(rule.prototypes(), rule.kernels());
                !basis.is_plain()) {
                Bytes::operator=(Bytes::filled(rule, ProductBound(std::move(basis)), rule.width()));
            }
            next_look_ = 16 * rule.prototypes().size();
        }
    }

   private:
    std::size_t next_look_ = 32;
};

}  // namespace resonart
