// The screen for a shard of sets, where nearly every input founds or changes a category.
//
// It is BitScreen turned round: the categories lie across the lanes, a vector's worth to a tile,
// and an input's features are walked, rarest first. A change is then a few bits, and needs no block
// to be screened again. Features that are too many for a tile share its lines, by a hash.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "resonart/data/table.hpp"
#include "resonart/runtime/dispatch.hpp"

namespace resonart {

class TileScreen {
   public:
    /// Empties it, and keeps its memory.
    void reset(std::size_t width, std::size_t typical_size);

    /// Otherwise an overlap is only a bound.
    [[nodiscard]] bool is_exact() const { return hash_shift_ == 0; }

    /// Reports each category that holds `needed` of the features, and its overlap beyond that.
    /// `needed` must never fall: a tile whose templates are all smaller is dropped for good.
    void scan(const Feature* features, std::uint32_t size, std::uint32_t needed, Hits hits);

    /// Adds the next category, with the features of the last scan.
    void commit();
    void replace(Category category, const Feature* before, std::uint32_t size_before,
                 const Feature* after, std::uint32_t size_after);

   private:
    [[nodiscard]] std::size_t line_of(Feature feature) const {
        return (feature * multiplier_) >> hash_shift_;
    }

    const Kernels* kernels_ = nullptr;
    std::uint32_t lines_ = 0;
    std::uint32_t multiplier_ = 1;
    std::uint32_t hash_shift_ = 0;
    std::uint32_t lanes_ = 0;
    Category categories_ = 0;
    std::uint32_t needed_ = 0;

    std::vector<AlignedVector<Word>> memory_;
    std::vector<Word*> spare_;
    /// Every tile in order, and those that an input can still meet.
    std::vector<Word*> tiles_;
    std::vector<BitTile> live_;

    std::vector<std::uint32_t> founders_with_;
    std::uint32_t size_ = 0;
    std::vector<std::uint16_t> walk_;
};

}  // namespace resonart
