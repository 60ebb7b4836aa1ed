// The SIMD kernels: written once, compiled for each instruction set, chosen at run time.
//
// The kernels' translation units include this header, so it holds plain data alone. An inline
// function compiled there could be linked into code that runs on a CPU without that set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace resonart {

using Word = std::uint64_t;
inline constexpr std::size_t kWordBits = 64;

enum class ValueType : std::uint8_t {
    kBool,
    kInt8,
    kUInt8,
    kInt16,
    kUInt16,
    kInt32,
    kUInt32,
    kInt64,
    kUInt64,
    kFloat16,
    kFloat32,
    kFloat64,
};

/// Where a screening kernel reports each pair that it could not rule out.
struct Hits {
    void* context;
    void (*report)(void* context, std::uint32_t category, std::uint32_t lane, std::int32_t score);
};

/// How many of a template's features, rarest first, are kept as a list.
inline constexpr std::size_t kListedFeatures = 64;
/// The widest rows that are laid across lanes: features and counts must fit 16 bits.
inline constexpr std::size_t kWidestBitLanes = 32767;
/// A lane's demands, as one word: the overlap that it needs, and above that its choice bar.
inline constexpr std::size_t kNeededBits = 16;
inline constexpr std::size_t kBarBits = 8;

struct BitTemplates {
    const Word* words;
    std::size_t stride;
    const std::uint32_t* sizes;
    /// kListedFeatures for each template, padded with the feature that no row lacks.
    const std::uint16_t* rarest;
    /// L - 1, rounded down.
    std::uint32_t choice_offset;
};

/// A group of rows, transposed: one vector holds one bit of every row.
struct BitLanes {
    /// A vector for each feature, set where the row lacks it; then one of zeros, for padding.
    const Word* lacks;
    std::uint16_t padding_feature;
    /// A vector for each bit of the demands, inverted as `lacks` is.
    const Word* demands;
    std::size_t count;
    std::uint32_t least_needed;
    std::uint32_t most_needed;
    std::uint32_t least_bar;
    std::uint32_t most_bar;
};

struct Kernels {
    const char* name;
    std::size_t vector_bytes;

    // Reading rows.
    void (*to_doubles)(ValueType type, const void* values, std::ptrdiff_t stride, std::size_t count,
                       double* out);
    bool (*all_finite)(const double* values, std::size_t count);
    bool (*all_binary)(const double* values, std::size_t count);
    void (*pack_above)(const double* values, std::size_t count, double threshold, Word* out);

    // Binary rows. Lengths are in words, and cover whole cache lines.
    std::uint32_t (*overlap)(const Word* left, const Word* right, std::size_t words);
    /// Writes 64 vectors for each of the rows' words: the inverted bits, one row to a lane.
    void (*transpose_inverted)(const Word* const* rows, std::size_t count, std::size_t words,
                               Word* out);
    /// Reports the overlap of each template that meets a lane's demands.
    void (*screen_bit_lanes)(const BitLanes& lanes, const BitTemplates& templates,
                             std::uint32_t first, std::uint32_t last, Hits hits);
    /// Reports the overlap of each template that shares `needed` bits with the row.
    void (*scan_bits)(const Word* row, std::uint32_t needed, const BitTemplates& templates,
                      std::uint32_t first, std::uint32_t last, Hits hits);
};

}  // namespace resonart
