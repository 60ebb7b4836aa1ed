// Gathers the kernels, as compiled for the including file's instruction set.
#pragma once

#include "bit_lanes.hpp"
#include "bit_rows.hpp"
#include "bit_tiles.hpp"
#include "byte_lanes.hpp"
#include "gaussian_lanes.hpp"
#include "instruction_sets.hpp"
#include "kriging.hpp"
#include "quantising.hpp"
#include "reading.hpp"
#include "real_rows.hpp"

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
    kernels.signature_misses = signature_misses;
    kernels.list_features = list_features;
    kernels.transpose_inverted = transpose_inverted;
    kernels.screen_bit_lanes = screen_bit_lanes;
    kernels.scan_bits = scan_bits;
    kernels.screen_bit_tiles = screen_bit_tiles;
    kernels.dot = dot;
    kernels.squared_distance = squared_distance;
    kernels.weighted_distance = weighted_distance;
    kernels.screen_gaussians = screen_gaussians;
    kernels.dot_floats = dot_floats;
    kernels.add_floats = add_floats;
    kernels.to_grid = to_grid;
    kernels.scale = scale;
    kernels.hash = hash;
    kernels.divide = divide;
    kernels.blend = blend;
    kernels.suppress = suppress;
    kernels.grown_sides = grown_sides;
    kernels.grow_box = grow_box;
    kernels.gaps_to_covariances = gaps_to_covariances;
    kernels.kriging_weights = kriging_weights;
    kernels.prototype_levels = kPrototypeLevels;
    kernels.quantise = quantise;
    kernels.add_rows = add_rows;
    kernels.place_on_grid = place_on_grid;
    kernels.products = {screen_byte_lanes<Product>, scan_bytes<Product>};
    kernels.boxes = {screen_byte_lanes<BoxDistance>, scan_bytes<BoxDistance>};
    kernels.rank_bytes = rank_lanes<Product>;
    kernels.rank_floats = rank_lanes<FloatProduct>;
    kernels.report_contenders = report_contenders;
    return kernels;
}

}  // namespace
}  // namespace resonart
