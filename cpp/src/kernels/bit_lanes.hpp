// ART1's screening kernel. Numbers here are bit-sliced: plane p of a number is one vector that
// holds its bit p for every lane, so that one logic instruction serves 128 to 512 rows.
#pragma once

#include "bit_rows.hpp"
#include "vectors.hpp"

namespace resonart {
namespace {

constexpr std::size_t kStep = 8;

/// Bit `plane` of `number`, in every lane.
inline Words plane_of(std::uint32_t number, std::size_t plane) {
    return Words{} - static_cast<Word>((number >> plane) & 1U);
}

inline Words demand_plane(const BitLanes& lanes, std::size_t plane) {
    return ~load<Words>(lanes.demands + (plane * kVectorWords));
}

/// A counter in each lane that starts so near its top that passing a limit overflows it.
template <std::size_t kPlanes>
struct MissCounter {
    Words planes[kPlanes];
    Words overflowed{};

    explicit MissCounter(std::uint32_t limit) {
        for (std::size_t plane = 0; plane < kPlanes; ++plane) {
            planes[plane] = plane_of(~limit, plane);
        }
    }

    /// A lane passes if the overlap that it needs and its misses add up to the template's size
    /// at most.
    void add_needs(const BitLanes& lanes) {
        for (std::size_t plane = 0; plane < kPlanes; ++plane) {
            overflowed = add_with_carry(planes[plane], demand_plane(lanes, plane), overflowed);
        }
    }

    /// Adds the misses on 8 features, through a tree of carry-save adders.
    void add_step(const Word* lacks, const std::uint16_t* features) {
        const auto add_two = [&](std::size_t offset) {
            return add_with_carry(planes[0], load<Words>(lacks + (features[offset] * kVectorWords)),
                                  load<Words>(lacks + (features[offset + 1] * kVectorWords)));
        };
        const auto add_four = [&](std::size_t offset) {
            const Words twos = add_two(offset);
            return add_with_carry(planes[1], twos, add_two(offset + 2));
        };
        const Words fours = add_four(0);
        Words carry = add_with_carry(planes[2], fours, add_four(4));
        for (std::size_t plane = 3; plane < kPlanes; ++plane) {
            planes[plane] ^= carry;
            carry &= ~planes[plane];
        }
        overflowed |= carry;
    }

    [[nodiscard]] bool any_within_limit() const { return any_bit(~overflowed); }
};

/// Calls `visit(lane, number)` for each of the `chosen` lanes.
template <std::size_t kPlanes, class Visit>
void for_each_lane(Words chosen, const Words* planes, const Visit& visit) {
    unsigned busy_words = 0;
    for (std::size_t word = 0; word < kVectorWords; ++word) {
        busy_words |= (chosen[word] != 0 ? 1U : 0U) << word;
    }
    for (; busy_words != 0; busy_words &= busy_words - 1) {
        const auto word = static_cast<std::uint32_t>(__builtin_ctz(busy_words));
        for (Word bits = chosen[word]; bits != 0; bits &= bits - 1) {
            const auto bit = static_cast<std::uint32_t>(__builtin_ctzll(bits));
            Word number = 0;
            for (std::size_t plane = 0; plane < kPlanes; ++plane) {
                number |= ((planes[plane][word] >> bit) & 1U) << plane;
            }
            visit((word * std::uint32_t{kWordBits}) + bit, static_cast<std::int32_t>(number));
        }
    }
}

/// The lanes whose choice reaches their bar: overlap x 2^kBarBits >= bar x denominator.
template <std::size_t kPlanes>
Words reach_bar(const BitLanes& lanes, const Words* overlap, std::uint32_t denominator) {
    const auto planes =
        larger<std::size_t>(kPlanes, static_cast<std::size_t>(32 - __builtin_clz(denominator)));
    // Long multiplication, one bit of the denominator at a time. `window` holds the product's
    // upper planes, and the plane that leaves it goes straight into the comparison.
    Words window[kBarBits] = {};
    Words falls_short{};
    for (std::size_t plane = 0; plane < planes + kBarBits; ++plane) {
        Words carry{};
        if (((denominator >> plane) & 1U) != 0) {
            for (std::size_t bit = 0; bit < kBarBits; ++bit) {
                carry = add_with_carry(window[bit], demand_plane(lanes, kNeededBits + bit), carry);
            }
        }
        const bool in_overlap = plane >= kBarBits && plane < kBarBits + kPlanes;
        Words difference = in_overlap ? ~overlap[plane - kBarBits] : ~Words{};
        falls_short = add_with_carry(difference, window[0], falls_short);
        for (std::size_t bit = 0; bit + 1 < kBarBits; ++bit) {
            window[bit] = window[bit + 1];
        }
        window[kBarBits - 1] = carry;
    }
    return ~falls_short;
}

/// Counts every lane's overlap with one template, and reports those that meet their demands.
template <std::size_t kPlanes>
void walk_whole(const BitLanes& lanes, const BitTemplates& templates, std::uint32_t category,
                const std::uint16_t* features, Hits hits) {
    const std::uint32_t size = templates.sizes[category];
    MissCounter<kPlanes> counter(size);
    counter.add_needs(lanes);
    for (std::size_t walked = 0; walked < size; walked += kStep) {
        counter.add_step(lanes.lacks, features + walked);
        if (kPlanes > 7 && walked % (8 * kStep) == 0 && !counter.any_within_limit()) {
            return;
        }
    }
    if (!counter.any_within_limit()) {
        return;
    }
    // The room left in a counter is the lane's overlap beyond what it needs.
    Words overlap[kPlanes];
    Words carry{};
    for (std::size_t plane = 0; plane < kPlanes; ++plane) {
        overlap[plane] = ~counter.planes[plane];
        carry = add_with_carry(overlap[plane], demand_plane(lanes, plane), carry);
    }
    Words passing = ~counter.overflowed;
    if (lanes.most_bar > 0) {
        passing &= reach_bar<kPlanes>(lanes, overlap, size + templates.choice_offset);
    }
    for_each_lane<kPlanes>(passing, overlap, [&](std::uint32_t lane, std::int32_t shared) {
        if (lane < lanes.count) {
            hits.report(hits.context, category, lane, shared);
        }
    });
}

void walk_whole(const BitLanes& lanes, const BitTemplates& templates, std::uint32_t category,
                Hits hits) {
    std::uint16_t listed[kWidestBitLanes + kStep];
    const std::uint16_t* features = templates.rarest + (category * kListedFeatures);
    if (templates.sizes[category] > kListedFeatures) {
        list_features(templates.words + (category * templates.stride),
                      lanes.padding_feature / kWordBits, listed);
        for (std::size_t extra = 0; extra < kStep; ++extra) {
            listed[templates.sizes[category] + extra] = lanes.padding_feature;
        }
        features = listed;
    }
    const std::uint32_t largest = larger(templates.sizes[category], lanes.most_needed);
    if (largest < (1U << 7U)) {
        walk_whole<7>(lanes, templates, category, features, hits);
    } else if (largest < (1U << 11U)) {
        walk_whole<11>(lanes, templates, category, features, hits);
    } else {
        walk_whole<kNeededBits>(lanes, templates, category, features, hits);
    }
}

/// Up to 64 neighbouring templates. Sets of them are the bits of a word.
class Run {
   public:
    Run(const BitLanes& lanes, const BitTemplates& templates, std::uint32_t first,
        std::uint32_t last)
        : lanes_(lanes), templates_(templates), first_(first) {
        const std::size_t count = last - first;
        const std::uint32_t* sizes = templates.sizes + first;
        std::uint32_t padded[kWordBits];
        if (count < kWordBits) {
            std::memset(padded, 0, sizeof padded);
            sizes = static_cast<std::uint32_t*>(std::memcpy(padded, sizes, count * sizeof *sizes));
        }
        for (std::size_t offset = 0; offset < kWordBits; offset += kVectorQuads) {
            const auto size = load<Ints>(sizes + offset);
            const Ints for_bar = (static_cast<std::int32_t>(lanes.least_bar) *
                                  (size + static_cast<std::int32_t>(templates.choice_offset))) >>
                                 kBarBits;
            store(allowances_ + offset,
                  size - larger(Ints{} + static_cast<std::int32_t>(lanes.least_needed), for_bar));
        }
    }

    /// The templates on which some lane can afford at least that many misses.
    [[nodiscard]] Word allowing(std::int32_t misses) const {
        Word set = 0;
        for (std::size_t offset = 0; offset < kWordBits; offset += kVectorQuads) {
            const auto allowance =
                __builtin_convertvector(load<Ints>(allowances_ + offset), Floats);
            set |= Word{not_below(allowance, Floats{} + static_cast<float>(misses))} << offset;
        }
        return set;
    }

    /// Walks the rarest features of each template in `set`, and returns those that leave a lane
    /// standing. With no store and no branch to mispredict, the walks overlap in the pipeline.
    template <std::size_t kSteps, std::size_t kPlanes>
    [[nodiscard]] Word walk_rarest(Word set) const {
        Word survivors = 0;
        for (; set != 0; set &= set - 1) {
            const auto offset = static_cast<std::size_t>(__builtin_ctzll(set));
            MissCounter<kPlanes> counter(static_cast<std::uint32_t>(allowances_[offset]));
            for (std::size_t step = 0; step < kSteps; ++step) {
                counter.add_step(lanes_.lacks, rarest(offset) + (step * kStep));
            }
            survivors |= static_cast<Word>(counter.any_within_limit()) << offset;
        }
        return survivors;
    }

    /// The same over 32 features, holding each lane to the overlap that it needs itself.
    [[nodiscard]] Word walk_to_own_needs(Word set) const {
        constexpr std::size_t kPlanes = 6;
        Word survivors = 0;
        for (; set != 0; set &= set - 1) {
            const auto offset = static_cast<std::size_t>(__builtin_ctzll(set));
            // Past these planes a need wraps around, which only lets more lanes stand.
            const std::uint32_t size = templates_.sizes[first_ + offset];
            MissCounter<kPlanes> counter(size);
            counter.add_needs(lanes_);
            for (std::size_t step = 0; step < 4; ++step) {
                counter.add_step(lanes_.lacks, rarest(offset) + (step * kStep));
            }
            survivors |= (static_cast<Word>(counter.any_within_limit()) |
                          static_cast<Word>(size >= (1U << kPlanes)))
                         << offset;
        }
        return survivors;
    }

    /// A large network's lists are in no cache, and the hardware cannot tell which are wanted.
    void prefetch(Word set) const {
        for (; set != 0; set &= set - 1) {
            __builtin_prefetch(rarest(static_cast<std::size_t>(__builtin_ctzll(set))));
            asm volatile("");
        }
    }

   private:
    [[nodiscard]] const std::uint16_t* rarest(std::size_t offset) const {
        return templates_.rarest + ((first_ + offset) * kListedFeatures);
    }

    const BitLanes& lanes_;
    const BitTemplates& templates_;
    std::uint32_t first_;
    std::int32_t allowances_[kWordBits];
};

void screen_bit_lanes(const BitLanes& lanes, const BitTemplates& templates, std::uint32_t first,
                      std::uint32_t last, Hits hits) {
    // A short walk rules out every lane only if it has this many features beyond the allowance.
    constexpr std::int32_t kMargin = 6;
    if (last == first + 1) {
        if (templates.sizes[first] >= lanes.least_needed) {
            walk_whole(lanes, templates, first, hits);
        }
        return;
    }
    for (; first < last; first += kWordBits) {
        if (last - first > kWordBits) {
            const Run next(lanes, templates, first + kWordBits, last);
            next.prefetch(next.allowing(0));
        }
        const Run run(lanes, templates, first, last);
        const Word beyond_8 = run.allowing(8 - kMargin);
        const Word beyond_16 = run.allowing(16 - kMargin);
        const Word beyond_32 = run.allowing(32 - kMargin);
        Word standing = run.walk_rarest<1, 3>(run.allowing(0) & ~beyond_8) |
                        run.walk_rarest<2, 4>(beyond_8 & ~beyond_16) | (beyond_16 & ~beyond_32);
        standing = run.walk_to_own_needs(standing) | beyond_32;
        for (; standing != 0; standing &= standing - 1) {
            walk_whole(lanes, templates,
                       first + static_cast<std::uint32_t>(__builtin_ctzll(standing)), hits);
        }
    }
}

}  // namespace
}  // namespace resonart
