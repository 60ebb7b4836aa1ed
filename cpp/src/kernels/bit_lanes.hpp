// ART1's screening kernel. Numbers here are bit-sliced: plane p of a number is one vector that
// holds its bit p for every lane, so that one logic instruction serves 128 to 512 rows.
#pragma once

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

    /// Adds the misses on 8 features, through a tree of carry-save adders.
    void add_step(const Word* lacks, const std::uint16_t* features) {
        const auto add_two = [&](std::size_t at) {
            return add_with_carry(planes[0], load<Words>(lacks + (features[at] * kVectorWords)),
                                  load<Words>(lacks + (features[at + 1] * kVectorWords)));
        };
        const auto add_four = [&](std::size_t at) {
            const Words twos = add_two(at);
            return add_with_carry(planes[1], twos, add_two(at + 2));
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

/// Lists a template's features, padded to whole steps.
inline void list_features(const Word* words, std::size_t count, std::uint16_t padding,
                          std::uint16_t* features) {
    for (std::size_t word = 0; word < count; ++word) {
        Word bits = words[word];
        const int ones = __builtin_popcountll(bits);
        // Four at a time, past the last if need be: one loop exit is then mispredicted, not many.
        for (int done = 0; done < ones; done += 4) {
            for (int next = 0; next < 4; ++next) {
                const auto bit = static_cast<std::size_t>(__builtin_ctzll(bits | (Word{1} << 63U)));
                features[done + next] = static_cast<std::uint16_t>((word * kWordBits) + bit);
                bits &= bits - 1;
            }
        }
        features += ones;
    }
    for (std::size_t extra = 0; extra < kStep; ++extra) {
        features[extra] = padding;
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
    // A lane passes if the overlap that it needs and its misses add up to the size at most.
    const std::uint32_t size = templates.sizes[category];
    MissCounter<kPlanes> counter(size);
    for (std::size_t plane = 0; plane < kPlanes; ++plane) {
        counter.overflowed =
            add_with_carry(counter.planes[plane], demand_plane(lanes, plane), counter.overflowed);
    }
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
    unsigned busy_words = 0;
    for (std::size_t word = 0; word < kVectorWords; ++word) {
        busy_words |= (passing[word] != 0 ? 1U : 0U) << word;
    }
    for (; busy_words != 0; busy_words &= busy_words - 1) {
        const auto word = static_cast<std::uint32_t>(__builtin_ctz(busy_words));
        for (Word bits = passing[word]; bits != 0; bits &= bits - 1) {
            const auto bit = static_cast<std::uint32_t>(__builtin_ctzll(bits));
            Word shared = 0;
            for (std::size_t plane = 0; plane < kPlanes; ++plane) {
                shared |= ((overlap[plane][word] >> bit) & 1U) << plane;
            }
            const std::uint32_t lane = (word * std::uint32_t{kWordBits}) + bit;
            if (lane < lanes.count) {
                hits.report(hits.context, category, lane, static_cast<std::int32_t>(shared));
            }
        }
    }
}

void walk_whole(const BitLanes& lanes, const BitTemplates& templates, std::uint32_t category,
                Hits hits) {
    std::uint16_t listed[kWidestBitLanes + kStep];
    const std::uint16_t* features = templates.rarest + (category * kListedFeatures);
    if (templates.sizes[category] > kListedFeatures) {
        list_features(templates.words + (category * templates.stride), templates.stride,
                      lanes.padding_feature, listed);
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

constexpr std::uint32_t kRun = 512;

struct Queue {
    struct Entry {
        std::uint16_t offset;
        /// The most misses that any lane can afford.
        std::uint16_t allowance;
    };
    Entry entries[kRun + 1];
    std::size_t count = 0;
};

/// Walks the rarest features of each template in `queue`, and passes on to `survivors` those that
/// leave a lane standing. It has no branch to mispredict, so the walks overlap in the pipeline.
template <std::size_t kSteps, std::size_t kPlanes>
void walk_rarest(const Word* lacks, const std::uint16_t* rarest, const Queue& queue,
                 Queue& survivors) {
    std::size_t count = survivors.count;
    for (std::size_t index = 0; index < queue.count; ++index) {
        const Queue::Entry entry = queue.entries[index];
        MissCounter<kPlanes> counter(entry.allowance);
        for (std::size_t step = 0; step < kSteps; ++step) {
            counter.add_step(lacks, rarest + (entry.offset * kListedFeatures) + (step * kStep));
        }
        survivors.entries[count] = entry;
        count += counter.any_within_limit() ? 1 : 0;
    }
    survivors.count = count;
}

void screen_bit_lanes(const BitLanes& lanes, const BitTemplates& templates, std::uint32_t first,
                      std::uint32_t last, Hits hits) {
    // A short walk rules out every lane only if it has this many features beyond the allowance.
    constexpr std::int32_t kMargin = 5;
    constexpr std::int32_t kWhole = 4;
    constexpr std::int32_t kTooSmall = 5;
    for (; first < last; first += kRun) {
        const std::uint32_t count = smaller(kRun, last - first);
        std::uint16_t allowances[kRun];
        std::uint8_t steps[kRun];
        for (std::uint32_t offset = 0; offset < count; ++offset) {
            const std::uint32_t size = templates.sizes[std::size_t{first} + offset];
            const std::uint32_t for_bar =
                (lanes.least_bar * (size + templates.choice_offset)) >> kBarBits;
            const auto allowance =
                static_cast<std::int32_t>(size - larger(lanes.least_needed, for_bar));
            allowances[offset] = static_cast<std::uint16_t>(allowance);
            steps[offset] = static_cast<std::uint8_t>(
                allowance < 0 ? kTooSmall : smaller((allowance + kMargin) / 8, kWhole));
        }
        Queue queues[kTooSmall + 1];
        for (std::uint16_t offset = 0; offset < count; ++offset) {
            Queue& queue = queues[steps[offset]];
            queue.entries[queue.count++] = {offset, allowances[offset]};
        }
        const std::uint16_t* rarest = templates.rarest + (first * kListedFeatures);
        walk_rarest<1, 3>(lanes.lacks, rarest, queues[0], queues[kWhole]);
        walk_rarest<2, 4>(lanes.lacks, rarest, queues[1], queues[kWhole]);
        walk_rarest<3, 5>(lanes.lacks, rarest, queues[2], queues[kWhole]);
        walk_rarest<4, 5>(lanes.lacks, rarest, queues[3], queues[kWhole]);
        for (std::size_t index = 0; index < queues[kWhole].count; ++index) {
            walk_whole(lanes, templates, first + queues[kWhole].entries[index].offset, hits);
        }
    }
}

}  // namespace
}  // namespace resonart
