// The screening kernel for Gaussian categories. screens/gaussian_screen.hpp explains its terms.
#pragma once

#include "vectors.hpp"

namespace resonart {
namespace {

void screen_gaussians(const GaussianLanes& lanes, const float* table, std::size_t stride,
                      std::uint32_t first, std::uint32_t last, Hits hits) {
    constexpr std::size_t kVectors = 4;
    const float kept = larger(1.0F - 1e-3F - (static_cast<float>(lanes.width) * 0x1p-22F), 0.0F);
    for (std::uint32_t category = first; category < last; ++category) {
        const float* terms = table + (category * stride);
        for (std::size_t start = 0; start < kByteLanes; start += kVectors * kVectorQuads) {
            Floats sums[kVectors] = {};
            for (std::size_t feature = 0; feature < lanes.width; ++feature) {
                const float* values = lanes.values + (feature * kByteLanes) + start;
                for (std::size_t slot = 0; slot < kVectors; ++slot) {
                    const Floats gap =
                        (load<Floats>(values + (slot * kVectorQuads)) - terms[2 + (2 * feature)]) *
                        terms[3 + (2 * feature)];
                    sums[slot] += gap * gap;
                }
            }
            for (std::size_t slot = 0; slot < kVectors; ++slot) {
                const std::size_t lane = start + (slot * kVectorQuads);
                const Floats q =
                    larger((smaller(sums[slot], Floats{} + 1e37F) * kept) - terms[1], Floats{});
                const Floats most = smaller(load<Floats>(lanes.largest + lane),
                                            terms[0] - load<Floats>(lanes.bars + lane));
                for (std::uint32_t bits = not_below(most, q); bits != 0; bits &= bits - 1) {
                    const auto place = static_cast<std::uint32_t>(__builtin_ctz(bits));
                    hits.report(hits.context, category, static_cast<std::uint32_t>(lane + place),
                                Ints(q)[place]);
                }
            }
        }
    }
}

}  // namespace
}  // namespace resonart
