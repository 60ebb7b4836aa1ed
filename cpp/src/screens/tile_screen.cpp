#include "resonart/screens/tile_screen.hpp"

#include <algorithm>

namespace resonart {

void TileScreen::reset(std::size_t width, std::size_t typical_size) {
    // With 32 lines to a feature, few of an input's are taken for a template's.
    std::uint32_t bits = 12;
    while (bits < 15 && (std::size_t{1} << bits) < 32 * typical_size) {
        ++bits;
    }
    const bool fits = width <= std::size_t{1} << bits;
    kernels_ = &choose_kernels();
    lines_ = fits ? static_cast<std::uint32_t>(width) : 1U << bits;
    multiplier_ = fits ? 1 : 0x9E3779B9U;
    hash_shift_ = fits ? 0 : 32 - bits;
    lanes_ = static_cast<std::uint32_t>(8 * kernels_->vector_bytes);
    if (!memory_.empty() && memory_[0].size() != (std::size_t{lines_} + 1) * lanes_ / kWordBits) {
        memory_.clear();
    }
    spare_.clear();
    for (auto tile = memory_.rbegin(); tile != memory_.rend(); ++tile) {
        spare_.push_back(tile->data());
    }
    tiles_.clear();
    live_.clear();
    founders_with_.assign(lines_, 0);
    categories_ = needed_ = 0;
}

void TileScreen::scan(const Feature* features, std::uint32_t size, std::uint32_t needed,
                      Hits hits) {
    if (needed > needed_) {
        needed_ = needed;
        // The last may still be filling.
        const auto end = live_.end() - (live_.empty() ? 0 : 1);
        const auto dead = std::stable_partition(
            live_.begin(), end, [=](const BitTile& tile) { return tile.largest >= needed; });
        std::for_each(dead, end, [&](const BitTile& tile) { spare_.push_back(tile.lacks); });
        live_.erase(dead, end);
    }
    size_ = size;
    walk_.resize(std::max<std::size_t>(walk_.size(), size + 8));
    // Rare lines to the front and the others to the back, without a branch.
    const std::uint32_t rare_below = (categories_ / 16) + 1;
    const std::uint32_t* const founders_with = founders_with_.data();
    const std::uint32_t multiplier = multiplier_;
    const std::uint32_t shift = hash_shift_;
    std::uint16_t* const walk = walk_.data();
    for (std::size_t entry = 0, rare = 0; entry < size; ++entry) {
        const auto line = static_cast<std::uint16_t>((features[entry] * multiplier) >> shift);
        walk[rare] = walk[size - 1 - entry + rare] = line;
        rare += static_cast<std::size_t>(founders_with[line] < rare_below);
    }
    std::fill_n(walk + size, 8, static_cast<std::uint16_t>(lines_));
    kernels_->screen_bit_tiles(live_.data(), live_.size(), walk_.data(), size, size - needed, hits);
}

void TileScreen::commit() {
    const std::size_t words = lanes_ / kWordBits;
    const std::uint32_t lane = categories_ % lanes_;
    if (lane == 0) {
        if (spare_.empty()) {
            spare_.push_back(memory_.emplace_back((lines_ + 1) * words).data());
        }
        // The last line is the padding, which no category lacks.
        std::fill_n(std::fill_n(spare_.back(), lines_ * words, ~Word{0}), words, 0);
        tiles_.push_back(spare_.back());
        live_.push_back({spare_.back(), categories_, 0});
        spare_.pop_back();
    }
    live_.back().largest = std::max(live_.back().largest, size_);
    Word* const column = tiles_.back() + (lane / kWordBits);
    const Word others = ~(Word{1} << (lane % kWordBits));
    std::uint32_t* const founders_with = founders_with_.data();
    std::for_each_n(walk_.data(), size_, [=](std::size_t line) {
        column[line * words] &= others;
        ++founders_with[line];
    });
    ++categories_;
}

void TileScreen::replace(Category category, const Feature* before, std::uint32_t size_before,
                         const Feature* after, std::uint32_t size_after) {
    const std::size_t words = lanes_ / kWordBits;
    Word* const column = tiles_[category / lanes_] + (category % lanes_ / kWordBits);
    const Word own = Word{1} << (category % kWordBits);
    std::for_each_n(before, size_before,
                    [&](Feature feature) { column[line_of(feature) * words] |= own; });
    std::for_each_n(after, size_after,
                    [&](Feature feature) { column[line_of(feature) * words] &= ~own; });
}

}  // namespace resonart
