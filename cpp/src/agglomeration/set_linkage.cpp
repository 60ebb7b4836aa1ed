// Agglomeration over ART1: its levels, and how sets are cut into shards.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <unordered_map>
#include <utility>

#include "resonart/agglomeration/linkage.hpp"
#include "resonart/data/members.hpp"
#include "resonart/runtime/dispatch.hpp"
#include "set_coding.hpp"
#include "set_pass.hpp"

namespace resonart {
namespace {

/// Steps shorten where few groups are left, since there they cost little.
constexpr std::array kSetLevels{0.9, 0.8,  0.7, 0.6,  0.5, 0.45, 0.4, 0.35,
                                0.3, 0.25, 0.2, 0.15, 0.1, 0.05, 0.0};

/// The lowest hashes of a set's features, and then its key. Sets that are alike are likely to
/// start alike, so an order by this serves where no one feature can part them.
using MinHashes = std::array<std::uint64_t, 5>;

/// As a node's `weight`. Any other is the feature whose holders go right.
constexpr std::uint32_t kByMinHashes = UINT32_MAX;

/// Which of a sample's sets hold a feature.
struct Holders {
    std::array<Word, 8> members{};
    std::int64_t count = 0;
    Feature feature = 0;
};

class SetLinkage final : public Linkage {
   public:
    SetLinkage(std::size_t width, double l, double vigilance, std::size_t shard_size)
        : width_(width),
          l_(l),
          coding_(width),
          vigilances_(kSetLevels.begin(), kSetLevels.end()),
          shard_size_(shard_size) {
        const auto place =
            std::lower_bound(vigilances_.begin(), vigilances_.end(), vigilance, std::greater());
        if (vigilance < 1.0 && place != vigilances_.end() && *place != vigilance) {
            vigilances_.insert(place, vigilance);
        }
    }

    [[nodiscard]] std::optional<Level> level(std::size_t index) const override {
        if (index >= vigilances_.size()) {
            return std::nullopt;
        }
        // A pair that a high level parts has many more chances, so its shards can be small.
        const double vigilance = vigilances_[index];
        const std::size_t shrink = vigilance > 0.8   ? 16
                                   : vigilance > 0.6 ? 8
                                   : vigilance > 0.5 ? 4
                                   : vigilance > 0.4 ? 2
                                                     : 1;
        return Level{vigilance, divide_up(shard_size_, shrink), mix(index)};
    }

    /// The levels from 0.7 up lose next to nothing in one set of regions. Lower ones would.
    [[nodiscard]] std::optional<Stage> stage(std::size_t first, std::size_t groups) const override {
        const std::size_t region_size = 4 * shard_size_;
        if (first >= vigilances_.size() || groups <= (first == 0 ? 16 : 4) * region_size) {
            return std::nullopt;
        }
        const auto high = std::count_if(vigilances_.begin(), vigilances_.end(),
                                        [](double vigilance) { return vigilance >= 0.7; });
        const Level regions{vigilances_[first], region_size, mix(mix(first))};
        return Stage{regions, first, std::max<std::size_t>(high, first + 1)};
    }

    void check(const Rows& rows, const Workers& workers) const override {
        rows.check(Domain::kBinary, width_, kernels_, workers);
    }

    [[nodiscard]] Chunk encode(const Rows& rows, std::size_t begin, std::size_t end,
                               std::size_t first_row) const override {
        Chunk chunk;
        FeatureReader reader(rows, kernels_);
        std::vector<Feature> features;
        for (std::size_t row = begin; row < end; ++row) {
            stop_if_cancelled();
            rows.prefetch(std::min(row + 8, end - 1));
            features.clear();
            reader.append(row, features);
            std::uint64_t key = 0;
            for (const Feature feature : features) {
                key += mix(feature);
            }
            if (const auto size = static_cast<std::uint32_t>(features.size()); size > 0) {
                const auto name = static_cast<std::uint32_t>(first_row + row);
                coding_.append({mix(key), name, size, size, 0}, features.data(), chunk);
            }
        }
        return Chunk(chunk);  // A copy has no spare room.
    }

    /// Of the features that are nearest to half set, one whose holders differ most from the rest.
    [[nodiscard]] Chunk split(const Groups& sample, const Level& level,
                              std::uint64_t draw) const override {
        constexpr std::size_t kCandidates = 24;
        constexpr std::size_t kBest = 5;
        const auto count = static_cast<std::int64_t>(sample.size());
        std::vector<Holders> all = holders_in(sample);
        const auto imbalance = [=](const Holders& holders) {
            return std::abs((2 * holders.count) - count);
        };
        std::sort(all.begin(), all.end(), [&](const Holders& a, const Holders& b) {
            return std::pair(imbalance(a), a.feature) < std::pair(imbalance(b), b.feature);
        });
        std::vector<std::pair<double, Feature>> ranked;
        for (std::size_t rank = 0; rank < std::min(all.size(), kCandidates); ++rank) {
            if (5 * imbalance(all[rank]) <= 3 * count) {  // A fifth at least goes either way.
                ranked.emplace_back(-explained_variance(all[rank], all, count), all[rank].feature);
            }
        }
        Chunk node;
        if (!ranked.empty()) {
            std::sort(ranked.begin(), ranked.end());
            node.append<Word>({0, 1, ranked[draw % std::min(ranked.size(), kBest)].second, 0, 0});
            return node;
        }
        std::vector<MinHashes> hashes;
        for (const Group* group : sample) {
            hashes.push_back(min_hashes(*group, level));
        }
        std::sort(hashes.begin(), hashes.end());
        const MinHashes& median = hashes[hashes.size() / 2];
        std::copy(median.begin(), median.end(), node.append<Word>({0, 1, kByMinHashes, 0, 5}));
        return node;
    }

    [[nodiscard]] std::uint32_t leaf(const Groups& tree, const Group& group,
                                     const Level& level) const override {
        const auto holds = coding_.holding(group);
        std::optional<MinHashes> hashes;
        return descend(tree, [&](const Group& node) {
            if (node.weight != kByMinHashes) {
                return holds(node.weight);
            }
            hashes = hashes ? hashes : min_hashes(group, level);
            return *hashes >= *node.payload<MinHashes>();
        });
    }

    Chunk merge(const Groups& shard, const Level& level, Merges& merges) const override {
        return merge_sets(shard, width_, l_, level.height, merges);
    }

   private:
    /// Features that fewer than one in 16 hold say too little to count.
    [[nodiscard]] std::vector<Holders> holders_in(const Groups& sample) const {
        // Counts by a feature's low bits rule out most of those before any is looked up.
        std::array<std::uint32_t, 4096> most{};
        std::vector<std::vector<Feature>> members;
        for (const Group* group : sample) {
            for (const Feature feature : members.emplace_back(coding_.features(*group))) {
                ++most[feature % most.size()];
            }
        }
        const auto is_rare = [&](std::size_t count) { return 16 * count < sample.size(); };
        std::unordered_map<Feature, Holders> found;
        for (std::size_t member = 0; member < sample.size(); ++member) {
            for (const Feature feature : members[member]) {
                if (!is_rare(most[feature % most.size()])) {
                    Holders& holders = found[feature];
                    holders.members[member / kWordBits] |= Word{1} << (member % kWordBits);
                    holders.feature = feature;
                    ++holders.count;
                }
            }
        }
        std::vector<Holders> all;
        for (const auto& [feature, holders] : found) {
            if (!is_rare(holders.count)) {
                all.push_back(holders);
            }
        }
        return all;
    }

    [[nodiscard]] double explained_variance(const Holders& by, const std::vector<Holders>& all,
                                            std::int64_t count) const {
        std::int64_t squares = 0;
        for (const Holders& other : all) {
            const std::int64_t both = kernels_.overlap(by.members.data(), other.members.data(), 8);
            const std::int64_t covariance = (count * both) - (by.count * other.count);
            squares += covariance * covariance;
        }
        return static_cast<double>(squares) / static_cast<double>(by.count * (count - by.count));
    }

    [[nodiscard]] MinHashes min_hashes(const Group& group, const Level& level) const {
        thread_local std::vector<Feature> features;
        features.resize(group.entries);
        coding_.read(group, features.data());
        MinHashes lowest;
        lowest.fill(UINT64_MAX);
        for (const Feature feature : features) {
            std::uint64_t hash = mix(feature ^ level.salt);
            for (std::uint64_t& kept : lowest) {
                hash = std::max(hash, std::exchange(kept, std::min(kept, hash)));
            }
        }
        lowest.back() = group.key;
        return lowest;
    }

    const Kernels& kernels_ = choose_kernels();
    std::size_t width_;
    double l_;
    SetCoding coding_;
    std::vector<double> vigilances_;
    std::size_t shard_size_;
};

}  // namespace

std::unique_ptr<Linkage> set_linkage(std::size_t width, double l, double vigilance,
                                     std::size_t shard_size) {
    return std::make_unique<SetLinkage>(width, l, vigilance, shard_size);
}

}  // namespace resonart
