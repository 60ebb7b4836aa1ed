// The coordinates in which a screen takes its products. With u = x - m and w = z - m,
//
//     x . z  =  u . w + m . u + m . w + m . m.
//
// An origin m among the prototypes spends the bytes on what tells them apart. Along a few
// orthonormal axes, u . w is at most the product there plus that of the lengths that are left.
#pragma once

#include <cstddef>
#include <optional>

#include "resonart/data/table.hpp"
#include "resonart/runtime/kernels.hpp"
#include "resonart/runtime/workers.hpp"

namespace resonart {

/// About how many pairs the kernel screens in the time of one exact product from far memory.
inline constexpr std::size_t kProductsToAnActivation = 100;

class Basis {
   public:
    /// The rows' own.
    Basis(std::size_t width, const Kernels& kernels) : kernels_(&kernels), width_(width) {}

    /// The same axes about the prototypes' median, if they lie close together.
    static Basis centred(const Table<double>& prototypes, const Kernels& kernels);

    /// The principal axes of unit prototypes, if a few rule out nearly all pairs at this cosine.
    static std::optional<Basis> principal(const Table<double>& prototypes, double cosine,
                                          const Kernels& kernels, const Workers& workers);

    [[nodiscard]] bool is_plain() const { return origin_.empty(); }
    [[nodiscard]] float origin_square() const { return static_cast<float>(origin_square_); }
    [[nodiscard]] bool is_projected() const { return axes_.size() > 0; }
    [[nodiscard]] std::size_t columns() const { return is_projected() ? axes_.columns() : width_; }

    struct Placed {
        /// Padded as a table's row is, and good until this thread's next call.
        const double* values;
        /// m . u + m . m / 2, with room for a float's rounding.
        double shift;
    };

    [[nodiscard]] Placed place(const double* point) const;

   private:
    const Kernels* kernels_;
    std::size_t width_;
    AlignedVector<double> origin_;
    double origin_square_ = 0.0;
    /// A row for each feature. The last kQuad columns are zeros: the length that is left is spread
    /// over those, so that it is no larger than the other coordinates.
    Table<float> axes_{0};
};

}  // namespace resonart
