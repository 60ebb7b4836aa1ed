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

    static Floats most(Quads sums, const RowTerms<Floats>& row, const PrototypeTerms& prototype) {
        const auto product = __builtin_convertvector(
            Ints(sums - static_cast<std::uint32_t>(prototype.bias)), Floats);
        return multiply_add(doubt(row, prototype), product, row.step * prototype.step);
    }

    static Floats doubt(const RowTerms<Floats>& row, const PrototypeTerms& prototype) {
        return multiply_add(row.error * prototype.length, row.length, Floats{} + prototype.error);
    }

    static std::uint32_t may_pass(Quads sums, const RowTerms<Floats>& row,
                                  const PrototypeTerms& prototype) {
        return not_below(most(sums, row, prototype), row.needed + prototype.offset);
    }
};

/// Each quad of bytes is one float.
struct FloatProduct {
    static constexpr std::size_t kTileCategories = Product::kTileCategories;

    template <class Read>
    static Quads add(Quads sums, Bytes rows, const Read& read, std::size_t /*part*/) {
        return Quads(multiply_add(Floats(sums), Floats(rows), Floats(read(0))));
    }

    static Floats most(Quads sums, const RowTerms<Floats>& row, const PrototypeTerms& prototype) {
        return Floats(sums) + doubt(row, prototype);
    }

    static Floats doubt(const RowTerms<Floats>& row, const PrototypeTerms& prototype) {
        return row.length * prototype.error;
    }
};

/// For a vector of lanes: the two highest bounds, whose the highest is, and its doubt.
struct Leaders {
    Floats best = Floats{} - __builtin_inff();
    Floats second = best;
    Floats doubt{};
    Quads winners{};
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

    void rank(float* bounds, Leaders* leaders) {
        add_quads(0, lanes_.quads);
#pragma GCC unroll 8
        for (std::size_t v = 0; v < kTileVectors; ++v) {
            const std::size_t lane = first_lane_ + (v * kVectorQuads);
            const RowTerms<Floats> row = terms_of(v);
            Leaders lead = leaders[lane / kVectorQuads];
#pragma GCC unroll 8
            for (std::uint32_t c = 0; c < kCategories; ++c) {
                const PrototypeTerms prototype = prototypes_.terms[first_ + c];
                const Floats bound = Metric::most(sums_[c][v], row, prototype) - prototype.offset;
                const Floats doubt = Metric::doubt(row, prototype) + prototype.denominator;
                store(bounds + ((first_ + c) * kByteLanes) + lane, bound);
                lead.winners = lead.best < bound ? Quads{} + (first_ + c) : lead.winners;
                lead.doubt = lead.best < bound ? doubt : lead.doubt;
                lead.second = larger(lead.second, smaller(lead.best, bound));
                lead.best = larger(lead.best, bound);
            }
            leaders[lane / kVectorQuads] = lead;
        }
    }

   private:
    [[nodiscard]] RowTerms<Floats> terms_of(std::size_t vector) const {
        const auto read = [&](const float* terms) {
            return load<Floats>(terms + first_lane_ + (vector * kVectorQuads));
        };
        const RowTerms<const float*>& terms = lanes_.terms;
        return {read(terms.needed), read(terms.bar), read(terms.step), read(terms.length),
                read(terms.error)};
    }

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
            const Word passing =
                Metric::may_pass(sums_[c][v], terms_of(v), prototypes_.terms[first_ + c]);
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

template <class Metric, std::size_t kCategories = Metric::kTileCategories, class Visit>
void for_each_tile(const ByteLanes& lanes, const BytePrototypes& prototypes, std::uint32_t first,
                   std::uint32_t last, const Visit& visit) {
    for (; first + kCategories <= last; first += kCategories) {
        for (std::size_t lane = 0; lane < lanes.count; lane += kTileVectors * kVectorQuads) {
            visit(Tile<Metric, kCategories>(lanes, prototypes, lane, first));
        }
    }
    if constexpr (kCategories > 1) {
        for_each_tile<Metric, 1>(lanes, prototypes, first, last, visit);
    }
}

template <class Metric>
void screen_byte_lanes(const ByteLanes& lanes, const BytePrototypes& prototypes,
                       std::uint32_t first, std::uint32_t last, Hits hits) {
    for_each_tile<Metric>(lanes, prototypes, first, last, [&](auto&& tile) { tile.screen(hits); });
}

template <class Metric>
bool rank_lanes(const ByteLanes& lanes, const BytePrototypes& prototypes, std::uint32_t count,
                const Ranking& ranking) {
    Leaders leaders[kByteLanes / kVectorQuads];
    for_each_tile<Metric>(lanes, prototypes, 0, count,
                          [&](auto&& tile) { tile.rank(ranking.bounds, leaders); });
    std::uint32_t contests = 0;
    for (std::size_t lane = 0; lane < kByteLanes; lane += kVectorQuads) {
        const Leaders& lead = leaders[lane / kVectorQuads];
        const Floats least = lead.best - (2 * lead.doubt) - load<Floats>(ranking.floors + lane);
        contests |= not_below(lead.second, least);
        store(ranking.winners + lane, lead.winners);
        store(ranking.floors + lane, lead.second < least ? Floats{} + __builtin_inff() : least);
    }
    for (std::size_t lane = lanes.count; lane < kByteLanes; ++lane) {
        ranking.floors[lane] = __builtin_inff();
    }
    return contests != 0;
}

void report_contenders(const float* bounds, std::uint32_t count, const float* floors, Hits hits) {
    Floats least[kByteLanes / kVectorQuads];
    std::memcpy(least, floors, sizeof least);
    for (std::uint32_t category = 0; category < count; ++category, bounds += kByteLanes) {
        Word passing = 0;
        for (std::size_t lane = 0; lane < kByteLanes; lane += kVectorQuads) {
            passing |= Word{not_below(load<Floats>(bounds + lane), least[lane / kVectorQuads])}
                       << lane;
        }
        for (; passing != 0; passing &= passing - 1) {
            hits.report(hits.context, category, __builtin_ctzll(passing), 0);
        }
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
