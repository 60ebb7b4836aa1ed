// TileScreen's kernel: one input's features against templates that lie across the lanes.
#pragma once

#include "bit_lanes.hpp"

namespace resonart {
namespace {

template <std::size_t kPlanes>
void walk_tiles(const BitTile* tiles, std::size_t count, const std::uint16_t* features,
                std::uint32_t size, std::uint32_t misses, Hits hits) {
    // A walk seldom rules out every lane before it has this many features beyond the allowance.
    constexpr std::uint32_t kMargin = 5;
    const std::uint32_t first_look = smaller(size, misses + kMargin);
    const MissCounter<kPlanes> fresh(misses);
    for (const BitTile* tile = tiles; tile != tiles + count; ++tile) {
        MissCounter<kPlanes> counter = fresh;
        std::size_t walked = 0;
        for (; walked < first_look; walked += kStep) {
            counter.add_step(tile->lacks, features + walked);
        }
        for (; walked < size && counter.any_within_limit(); walked += kStep) {
            counter.add_step(tile->lacks, features + walked);
        }
        if (counter.any_within_limit()) {
            Words room[kPlanes];
            for (std::size_t plane = 0; plane < kPlanes; ++plane) {
                room[plane] = ~counter.planes[plane];
            }
            for_each_lane<kPlanes>(~counter.overflowed, room, [&](std::uint32_t lane, int spare) {
                hits.report(hits.context, tile->first_category + lane, 0, spare);
            });
        }
    }
}

void screen_bit_tiles(const BitTile* tiles, std::size_t count, const std::uint16_t* features,
                      std::uint32_t size, std::uint32_t misses, Hits hits) {
    const auto walk = misses < (1U << 3U)    ? walk_tiles<3>
                      : misses < (1U << 4U)  ? walk_tiles<4>
                      : misses < (1U << 6U)  ? walk_tiles<6>
                      : misses < (1U << 11U) ? walk_tiles<11>
                                             : walk_tiles<31>;
    walk(tiles, count, features, size, misses, hits);
}

}  // namespace
}  // namespace resonart
