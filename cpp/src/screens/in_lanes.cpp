#include "resonart/screens/in_lanes.hpp"

#include <numeric>

namespace resonart {

/// A counting sort, since this step is serial.
void order_by_key(const std::vector<std::uint32_t>& keys, std::vector<std::uint32_t>& rows) {
    std::size_t kinds = 1;
    for (const std::uint32_t key : keys) {
        kinds = key == kBlankKey ? kinds : std::max<std::size_t>(kinds, (key / 2) + 1);
    }
    const auto bucket = [=](std::uint32_t key) {
        return key == kBlankKey ? 2 * kinds : ((key % 2) * kinds) + (key / 2);
    };
    std::vector<std::uint32_t> starts((2 * kinds) + 2);
    for (const std::uint32_t key : keys) {
        ++starts[bucket(key) + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const std::size_t patterns = starts[2 * kinds];
    rows.resize(keys.size());
    for (std::uint32_t row = 0; row < keys.size(); ++row) {
        rows[starts[bucket(keys[row])]++] = row;
    }
    rows.resize(patterns);
}

}  // namespace resonart
