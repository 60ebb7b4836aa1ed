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

/// A row's signature is its words ORed together into this many. A bit that a template's signature
/// has and a row's lacks stands for at least one miss.
inline constexpr std::size_t kSignatureWords = 4;

struct BitTemplates {
    const Word* words;
    std::size_t stride;
    const std::uint32_t* sizes;
    /// kListedFeatures for each template, padded with the feature that no row lacks.
    const std::uint16_t* rarest;
    const Word* signatures;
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

/// A vector's worth of templates, transposed: a vector for each feature, set where they lack it.
struct BitTile {
    Word* lacks;
    std::uint32_t first_category;
    std::uint32_t largest;
};

/// Sums of doubles are kept in this many partial sums, feature i in sum i % kPartialSums. They are
/// then folded in halves. Every instruction set and the sparse code keep to this order.
inline constexpr std::size_t kPartialSums = 16;
/// A unit vector's components below this become zero, before they decay into slow subnormals.
inline constexpr double kNegligible = 0x1p-500;

/// Its last bit is 2^-24, so adding it and taking it away rounds to a multiple of that.
inline constexpr double kGridShift = 0x1.8p28;

/// Rows quantised to bytes are screened this many at a time.
inline constexpr std::size_t kByteLanes = 64;
/// A lane is 32 bits wide, and so holds this many features at a time.
inline constexpr std::size_t kQuad = 4;
/// Added to a row's signed bytes, since the multiply instructions want one side unsigned.
inline constexpr std::int32_t kRowBias = 128;
inline constexpr std::int32_t kBoxLevels = 255;

/// A vector as whole multiples of `step`.
struct Quantised {
    double step;
    /// The length of the quantised vector, and at least its distance from the true one.
    double length;
    double error;
    std::int32_t sum;
};

/// What the two byte screens know of a row, and of a prototype, beside its bytes.
/// screens/product_bound.hpp and screens/box_bound.hpp explain them.
template <class Number>
struct RowTerms {
    Number needed;
    /// A box's choice bar, or what the origin adds to each of the row's products.
    Number bar;
    Number step;
    Number length;
    Number error;
};

struct PrototypeTerms {
    float offset;
    float step;
    float length;
    float error;
    /// What kRowBias adds to a product.
    std::int32_t bias;
    float denominator;
};

struct BytePrototypes {
    const std::uint8_t* bytes;
    std::size_t stride;
    /// Where a box's upper corner starts; also a row's padded length.
    std::size_t part;
    const PrototypeTerms* terms;
};

struct ByteLanes {
    /// For each quad of features, that quad of each of kByteLanes rows.
    const std::uint8_t* bytes;
    std::size_t quads;
    std::size_t count;
    /// Each points to one number for each lane.
    RowTerms<const float*> terms;
};

/// Both report the sum over the bytes, for each pair that may meet the row's demands.
struct ByteKernels {
    void (*screen)(const ByteLanes& lanes, const BytePrototypes& prototypes, std::uint32_t first,
                   std::uint32_t last, Hits hits);
    void (*scan)(const std::uint8_t* row, const RowTerms<float>& terms,
                 const BytePrototypes& prototypes, std::uint32_t first, std::uint32_t last,
                 Hits hits);
};

/// What a search for the nearest prototype learns of kByteLanes rows.
struct Ranking {
    /// For each prototype and each lane: the most that the product can be, less the offset.
    float* bounds;
    /// For each lane, the prototype of highest bound.
    std::uint32_t* winners;
    /// For each lane. It comes as a margin, and leaves as the bound that another prototype needs to
    /// contend with the winner: infinity if none has it. A prototype's `denominator` is its margin.
    float* floors;
};

struct GaussianLanes {
    /// For each feature, its value in each of kByteLanes rows.
    const float* values;
    std::size_t width;
    /// For each lane: the largest quadratic form that may pass, and twice its choice bar.
    const float* largest;
    const float* bars;
};

/// How many categories answer for a row.
inline constexpr std::size_t kNeighbours = 32;
inline constexpr std::size_t kNeighbourRows = kNeighbours + 8;

/// A row's nearest categories. It starts as zeros.
struct Neighbourhood {
    std::size_t count;
    /// Whether the gaps are squared distances, or else one less a similarity.
    bool is_local;
    /// Each category's gap from each later one and, at kNeighbours, from the row. They become
    /// covariances, and the zero after them the 1 to which the weights may have to sum.
    alignas(64) double table[kNeighbours][kNeighbourRows];  // NOLINT(*-c-arrays)
    double noises[kNeighbours];                             // NOLINT(*-c-arrays)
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
    std::uint32_t (*signature_misses)(const Word* pattern, const Word* row);
    /// Writes the places of the set bits, and up to 8 more numbers after them.
    void (*list_features)(const Word* words, std::size_t count, std::uint16_t* out);
    /// Writes 64 vectors for each of the rows' words: the inverted bits, one row to a lane.
    void (*transpose_inverted)(const Word* const* rows, std::size_t count, std::size_t words,
                               Word* out);
    /// Reports the overlap of each template that meets a lane's demands.
    void (*screen_bit_lanes)(const BitLanes& lanes, const BitTemplates& templates,
                             std::uint32_t first, std::uint32_t last, Hits hits);
    /// Reports the overlap of each template that shares `needed` bits with the row.
    void (*scan_bits)(const Word* row, const Word* signature, std::uint32_t needed,
                      const BitTemplates& templates, std::uint32_t first, std::uint32_t last,
                      Hits hits);
    /// Reports each template that lacks at most `misses` of the features, and how many fewer.
    /// The features are padded to a multiple of 8 with one that no template lacks.
    void (*screen_bit_tiles)(const BitTile* tiles, std::size_t count, const std::uint16_t* features,
                             std::uint32_t size, std::uint32_t misses, Hits hits);

    // Real rows. Lengths cover whole cache lines, and results are the same on every CPU.
    double (*dot)(const double* left, const double* right, std::size_t count);
    double (*squared_distance)(const double* left, const double* right, std::size_t count);
    double (*weighted_distance)(const double* left, const double* right, const double* weights,
                                std::size_t count);
    double (*dot_floats)(const double* left, const float* right, std::size_t count);
    void (*add_floats)(double weight, const float* values, std::size_t count, double* sums);
    /// Rounds to multiples of 2^-24.
    void (*to_grid)(const double* values, std::size_t count, float* out);
    /// Makes each value (value - low) x weight - 0.5, held to 1e12 so that squares fit a float.
    void (*scale)(double* values, const double* lows, const double* weights, std::size_t count);
    /// The sum of a hash of each value and its feature, in which zeros count for nothing.
    Word (*hash)(const double* values, std::size_t count, std::size_t first_feature);
    void (*divide)(double* values, double divisor, std::size_t count);
    void (*blend)(double left_share, const double* left, double right_share, const double* right,
                  std::size_t count, double* out);
    /// Keeps the values whose `gate` has a magnitude above the threshold.
    void (*suppress)(const double* values, const double* gate, double threshold, std::size_t count,
                     double* out);
    /// The weighted sum of a box's sides, once it is grown to hold `point`.
    double (*grown_sides)(const double* point, const double* low, const double* high,
                          const double* weights, std::size_t count);
    /// Moves a box's sides that share of the way to holding `point`. Returns whether any moved.
    bool (*grow_box)(const double* point, double rate, std::size_t count, double* low,
                     double* high);
    void (*gaps_to_covariances)(Neighbourhood& near);
    /// Solves (G + noise x diag(noises)) w = g, if local with weights that sum to 1.
    void (*kriging_weights)(const Neighbourhood& near, double noise, double* weights);

    // Real rows as bytes. These only screen, so their results may differ between CPUs.
    /// The largest multiple that a prototype's bytes may hold without a product saturating.
    std::int32_t prototype_levels;
    Quantised (*quantise)(const double* values, std::size_t count, std::int32_t levels,
                          std::int32_t bias, std::uint8_t* out);
    /// Writes (value - origin) x weight x kBoxLevels + shift, rounded down into a byte.
    void (*place_on_grid)(const double* values, const double* origin, const double* weights,
                          double shift, std::size_t count, std::uint8_t* out);
    /// The sum of `count` rows of floats, each times its weight. They are whole cache lines long.
    void (*add_rows)(const float* weights, const float* rows, std::size_t count, std::size_t length,
                     float* out);
    ByteKernels products;
    ByteKernels boxes;
    /// Returns whether any lane has a contest.
    bool (*rank_bytes)(const ByteLanes& lanes, const BytePrototypes& prototypes,
                       std::uint32_t count, const Ranking& ranking);
    /// The same where each quad of bytes is one float, which suits narrow rows.
    bool (*rank_floats)(const ByteLanes& lanes, const BytePrototypes& prototypes,
                        std::uint32_t count, const Ranking& ranking);
    /// Reports each of a ranking's bounds that reaches its lane's floor.
    void (*report_contenders)(const float* bounds, std::uint32_t count, const float* floors,
                              Hits hits);
    /// Reports the bits of a float that the quadratic form is at least.
    void (*screen_gaussians)(const GaussianLanes& lanes, const float* table, std::size_t stride,
                             std::uint32_t first, std::uint32_t last, Hits hits);
};

}  // namespace resonart
