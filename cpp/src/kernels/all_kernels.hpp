// Gathers the kernels, as compiled for the including file's instruction set.
#pragma once

#include "bit_lanes.hpp"
#include "bit_rows.hpp"
#include "instruction_sets.hpp"
#include "reading.hpp"

namespace resonart {
namespace {

constexpr Kernels gather_kernels(const char* name) noexcept {
    Kernels kernels{};
    kernels.name = name;
    kernels.vector_bytes = kVectorBytes;
    kernels.to_doubles = to_doubles;
    kernels.all_finite = all_finite;
    kernels.all_binary = all_binary;
    kernels.pack_above = pack_above;
    kernels.overlap = overlap;
    kernels.transpose_inverted = transpose_inverted;
    kernels.screen_bit_lanes = screen_bit_lanes;
    kernels.scan_bits = scan_bits;
    return kernels;
}

}  // namespace
}  // namespace resonart
