// The screening kernels for real rows: a register-blocked matrix product over bytes.
//
// Each lane of a vector is one row, and holds four of its features. A prototype's four are
// broadcast to every lane. A *metric* says what to add up, and which sums may still pass.
#pragma once

#include "vectors.hpp"

namespace resonart {
namespace {

/// A tile's sums, and the rows that feed them, must stay in registers.
constexpr std::size_t kTileVectors = kVectorBytes == 64 ? 4 : 2;

struct Product {
    static constexpr std::size_t kTileCategories = kVectorBytes == 64 ? 6 : 4;
    static constexpr bool kOnlyFalls = false;

    template <class Read>
    static Quads add(Quads sums, Bytes rows, const Read& read, std::size_t /*part*/) {
        return multiply_add(sums, rows, read(0));
    }

    static std::uint32_t may_pass(Quads sums, const RowTerms<Floats>& row,
                                  const PrototypeTerms& prototype) {
        const auto product = __builtin_convertvector(
            Ints(sums - static_cast<std::uint32_t>(prototype.bias)), Floats);
        const Floats doubt = (row.error * prototype.length) + (row.length * prototype.error);
        return not_below((product * row.step * prototype.step) + doubt,
                         row.needed + prototype.offset);
    }
};

struct BoxDistance {
    static constexpr std::size_t kTileCategories = kVectorBytes == 64 ? 4 : 3;
    /// Each feature can only lower the overlap, so a tile may be given up halfway.
    static constexpr bool kOnlyFalls = true;

    template <class Read>
    static Quads add(Quads sums, Bytes rows, const Read& read, std::size_t part) {
        // Zero between the box's two sides, and otherwise the distance to the nearer.
        return multiply_add(sums, larger(rows, read(0)) - smaller(rows, read(part)), Bytes{} + 1);
    }

    static std::uint32_t may_pass(Quads sums, const RowTerms<Floats>& row,
                                  const PrototypeTerms& prototype) {
        const Floats overlap =
            prototype.offset - (__builtin_convertvector(Ints(sums), Floats) * prototype.step);
        return not_below(overlap, larger(row.needed, row.bar * prototype.denominator));
    }
};

template <class Metric, std::size_t kCategories>
class Tile {
   public:
    Tile(const ByteLanes& lanes, const BytePrototypes& prototypes, std::size_t first_lane,
         std::uint32_t first)
        : lanes_(lanes), prototypes_(prototypes), first_lane_(first_lane), first_(first) {}

    void screen(Hits hits) {
        const std::size_t stretch = Metric::kOnlyFalls ? 32 : lanes_.quads;
        for (std::size_t quad = 0; quad < lanes_.quads; quad += stretch) {
            add_quads(quad, smaller(lanes_.quads, quad + stretch));
            if (!judge()) {
                return;
            }
        }
        for (std::uint32_t category = 0; category < kCategories; ++category) {
            for (Word bits = passing_[category]; bits != 0; bits &= bits - 1) {
                const auto lane = static_cast<std::uint32_t>(__builtin_ctzll(bits));
                if (first_lane_ + lane < lanes_.count) {
                    hits.report(hits.context, first_ + category,
                                static_cast<std::uint32_t>(first_lane_ + lane),
                                static_cast<std::int32_t>(
                                    sums_[category][lane / kVectorQuads][lane % kVectorQuads]));
                }
            }
        }
    }

   private:
    /// Not inlined, so that the compiler gives this loop every register.
    [[gnu::noinline]] void add_quads(std::size_t begin, std::size_t end) {
        Quads sums[kCategories][kTileVectors];
        for_each_sum(
            [&](std::size_t c, std::size_t v) { sums[c][v] = begin == 0 ? Quads{} : sums_[c][v]; });
        const std::size_t stride = prototypes_.stride;
        const std::uint8_t* rows = lanes_.bytes + (((begin * kByteLanes) + first_lane_) * kQuad);
        const std::uint8_t* prototypes = prototypes_.bytes + (first_ * stride) + (begin * kQuad);
        for (std::size_t quad = begin; quad < end; ++quad) {
            for_each_sum([&](std::size_t c, std::size_t v) {
                const auto broadcast = [&](std::size_t offset) {
                    return Bytes(Quads{} + load<std::uint32_t>(prototypes + (c * stride) + offset));
                };
                sums[c][v] = Metric::add(sums[c][v], load<Bytes>(rows + (v * kVectorBytes)),
                                         broadcast, prototypes_.part);
            });
            rows += kByteLanes * kQuad;
            prototypes += kQuad;
        }
        for_each_sum([&](std::size_t c, std::size_t v) { sums_[c][v] = sums[c][v]; });
    }

    /// Returns whether any pair may pass.
    bool judge() {
        Word any = 0;
        for_each_sum([&](std::size_t c, std::size_t v) {
            const auto read = [&](const float* terms) {
                return load<Floats>(terms + first_lane_ + (v * kVectorQuads));
            };
            const RowTerms<const float*>& terms = lanes_.terms;
            const RowTerms<Floats> row{read(terms.needed), read(terms.bar), read(terms.step),
                                       read(terms.length), read(terms.error)};
            const Word passing = Metric::may_pass(sums_[c][v], row, prototypes_.terms[first_ + c]);
            passing_[c] = (v == 0 ? 0 : passing_[c]) | (passing << (v * kVectorQuads));
            any |= passing;
        });
        return any != 0;
    }

    template <class Visit>
    [[gnu::always_inline]] static void for_each_sum(const Visit& visit) {
#pragma GCC unroll 8
        for (std::size_t category = 0; category < kCategories; ++category) {
#pragma GCC unroll 8
            for (std::size_t vector = 0; vector < kTileVectors; ++vector) {
                visit(category, vector);
            }
        }
    }

    Quads sums_[kCategories][kTileVectors];
    Word passing_[kCategories];
    const ByteLanes& lanes_;
    const BytePrototypes& prototypes_;
    std::size_t first_lane_;
    std::uint32_t first_;
};

template <class Metric, std::size_t kCategories = Metric::kTileCategories>
void screen_byte_lanes(const ByteLanes& lanes, const BytePrototypes& prototypes,
                       std::uint32_t first, std::uint32_t last, Hits hits) {
    for (; first + kCategories <= last; first += kCategories) {
        for (std::size_t lane = 0; lane < lanes.count; lane += kTileVectors * kVectorQuads) {
            Tile<Metric, kCategories>(lanes, prototypes, lane, first).screen(hits);
        }
    }
    if constexpr (kCategories > 1) {
        screen_byte_lanes<Metric, 1>(lanes, prototypes, first, last, hits);
    }
}

/// For one row: the lanes run along it, and are added up at the end.
template <class Metric>
void scan_bytes(const std::uint8_t* row, const RowTerms<float>& terms,
                const BytePrototypes& prototypes, std::uint32_t first, std::uint32_t last,
                Hits hits) {
    const Floats zero{};
    const RowTerms<Floats> spread{zero + terms.needed, zero + terms.bar, zero + terms.step,
                                  zero + terms.length, zero + terms.error};
    for (std::uint32_t category = first; category < last; ++category) {
        const std::uint8_t* prototype = prototypes.bytes + (category * prototypes.stride);
        Quads sums{};
        for (std::size_t position = 0; position < prototypes.part; position += kVectorBytes) {
            const auto read = [&](std::size_t offset) {
                return load<Bytes>(prototype + position + offset);
            };
            sums = Metric::add(sums, load<Bytes>(row + position), read, prototypes.part);
        }
        std::uint32_t sum = 0;
#pragma GCC unroll 1
        for (std::size_t lane = 0; lane < kVectorQuads; ++lane) {
            sum += sums[lane];
        }
        if (Metric::may_pass(Quads{} + sum, spread, prototypes.terms[category]) != 0) {
            hits.report(hits.context, category, 0, static_cast<std::int32_t>(sum));
        }
    }
}

}  // namespace
}  // namespace resonart
