// Agglomeration over ART2A and ART2AE: how vectors are cut into shards, and each shard's limit.
#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "last_merges.hpp"
#include "later_learning.hpp"
#include "resonart/agglomeration/vectors.hpp"
#include "resonart/engine/network.hpp"
#include "vector_fit.hpp"
#include "ward_rule.hpp"

namespace resonart {
namespace {

template <class Coding>
class WardLinkage final : public VectorLinkage {
   public:
    using Point = typename Coding::Point;

    WardLinkage(std::unique_ptr<Geometry<Coding>> geometry, std::size_t shard_size)
        : geometry_(std::move(geometry)), coding_(geometry_->coding), shard_size_(shard_size) {}

    VectorFit fit(const VectorSource& source, const VectorOptions& options, Workers& workers,
                  Label* labels, const Dendrogram& dendrogram) const override {
        check_row_count(source.rows);
        return VectorFitter(*this, *geometry_, shard_size_, source, options, workers, labels,
                            dendrogram)
            .run();
    }

    [[nodiscard]] std::unique_ptr<ShortTermMemory> memory(MemoryState state) const override {
        return std::make_unique<LaterLearning<Coding>>(*this, *geometry_, shard_size_,
                                                       std::move(state));
    }

    [[nodiscard]] SparseTable points(const Rows& rows) const override {
        SparseTable listed(rows.count());
        const Chunk chunk = encode(rows, 0, rows.count(), 0);
        Point point;
        ChunkView(chunk).for_each([&](const Group& group) {
            coding_.decode(group, point);
            listed[group.row] = to_list<Coding>(point);
        });
        return listed;
    }

    [[nodiscard]] std::vector<Chunk> gather(const Rows& rows, const Picks& picks,
                                            std::size_t first_row,
                                            const Workers& workers) const override {
        constexpr std::size_t kRowsInChunk = 512;
        std::vector<Chunk> chunks(divide_up(picks.size(), kRowsInChunk));
        workers.for_ranges(picks.size(), kRowsInChunk, [&](std::size_t from, std::size_t to) {
            chunks[from / kRowsInChunk] = groups_of(rows, &picks[from], to - from, first_row);
        });
        return chunks;
    }

    [[nodiscard]] ClusterSums sum_nearest(const Rows& rows, const Picks& picks, ChunkView means,
                                          const Workers& workers) const override {
        return resonart::sum_nearest(*geometry_, rows, picks, means.groups(), workers);
    }

    bool present(const Rows& rows, ChunkView means, ChunkView trees, Workers& workers,
                 const Presented& out) const override {
        return resonart::present(*geometry_, rows, means.groups(), trees.groups(), workers, out);
    }

    [[nodiscard]] std::optional<Level> level(std::size_t index) const override {
        // A plane parts few near neighbours in a table's few columns, so small shards will do.
        const std::size_t size = geometry_->is_table() ? last_groups() : shard_size_;
        return Level{0.0, size, mix(index)};
    }

    void check(const Rows& rows, const Workers& workers) const override {
        rows.check(Domain::kReal, coding_.width(), coding_.kernels(), workers);
    }

    [[nodiscard]] Chunk encode(const Rows& rows, std::size_t begin, std::size_t end,
                               std::size_t first_row) const override {
        Picks picks;
        for (std::size_t row = begin; row < end; ++row) {
            picks.push_back({static_cast<std::uint32_t>(row), 1});
        }
        return groups_of(rows, picks.data(), picks.size(), first_row);
    }

    /// A few rounds of 2-means, in which a fifth at least goes either way. The node holds the line
    /// between the means, the place on it between the two sides, and the key of the first group
    /// that goes right.
    [[nodiscard]] Chunk split(const Groups& sample, const Level& /*level*/,
                              std::uint64_t /*draw*/) const override {
        const std::size_t count = std::min<std::size_t>(sample.size(), 128);
        std::vector<Point> means = decoded(coding_, sample, 2);
        std::vector<std::tuple<double, std::uint64_t, std::size_t>> places(count);
        Point line;
        for (int round = 1;; ++round) {
            coding_.blend(1.0, means[1], -1.0, means[0], line);
            Chunk node;
            coding_.encode({}, 0.0, line, node);
            coding_.decode(*ChunkView(node).groups()[0], line);
            for (std::size_t index = 0; index < count; ++index) {
                places[index] = {coding_.dot(line, *sample[index]), sample[index]->key, index};
            }
            std::sort(places.begin(), places.end());
            const double middle =
                (coding_.dot(means[1], means[1]) - coding_.dot(means[0], means[0])) / 2.0;
            const std::size_t fewest = divide_up(count, 5);
            std::size_t left = fewest;
            while (left < count - fewest && std::get<0>(places[left]) < middle) {
                ++left;
            }
            if (round == 4) {
                const auto [place, key, index] = places[left];
                node = {};
                coding_.encode({key, 1, 0, 0, 0}, (std::get<0>(places[left - 1]) + place) / 2.0,
                               line, node);
                return node;
            }
            std::array<typename Coding::Sum, 2> sums;
            for (std::size_t rank = 0; rank < count; ++rank) {
                sums[rank < left ? 0 : 1].add(coding_, 1.0, *sample[std::get<2>(places[rank])]);
            }
            for (const std::size_t side : {0U, 1U}) {
                coding_.divide(static_cast<double>(side == 0 ? left : count - left),
                               means[side] = sums[side].total());
            }
        }
    }

    [[nodiscard]] std::uint32_t leaf(const Groups& tree, const Group& group,
                                     const Level& /*level*/) const override {
        thread_local Point point;
        coding_.decode(group, point);
        return descend(tree, [&](const Group& node) {
            return std::pair(coding_.dot(point, node), group.key) >=
                   std::pair(scatter_of(node), node.key);
        });
    }

    Chunk merge(const Groups& shard, const Level& /*level*/, Merges& merges) const override {
        const Counted inputs = join_copies(shard, merges);
        LongTermMemory memory{Rule(coding_.width(), inputs, merges)};
        const Rows rows = Rows::dense(nullptr, ValueType::kBool, inputs.size(), 1, {});
        const PassOptions options{-limit(inputs)};
        std::vector<Label> labels(inputs.size());
        Workers alone;
        run_pass(memory, rows, options, alone, labels.data(), nullptr);
        return memory.rule().groups();
    }

    [[nodiscard]] std::size_t last_groups() const override {
        return std::clamp<std::size_t>(shard_size_ / 4, 2, 4096);
    }

    void conclude(const Groups& last, const Workers& workers, Merges& merges) const override {
        std::vector<Point> points;
        std::vector<Group> groups;
        for (const auto& [group, weight] : join_copies(last, merges)) {
            coding_.decode(*group, points.emplace_back());
            groups.emplace_back(*group).weight = weight;
        }
        merge_cheapest_first(groups, all_products(coding_, points, workers), merges);
    }

   private:
    using Rule = WardRule<Coding>;

    [[nodiscard]] Chunk groups_of(const Rows& rows, const Pick* picks, std::size_t count,
                                  std::size_t first_row) const {
        return encode_rows(*geometry_, rows, picks, count, [&](Pick pick) {
            const auto name = static_cast<std::uint32_t>(first_row + pick.row);
            return Group{hash_row(rows, pick.row, coding_.kernels()), name, pick.weight, 0, 0};
        });
    }

    /// What a merge may cost: the median, over a few groups, of their cheapest one's. So it suits
    /// data of any scale, and each shard has a merge.
    [[nodiscard]] double limit(const Counted& inputs) const {
        const std::size_t count = std::min<std::size_t>(inputs.size(), 15);
        const auto place_of = [&](std::size_t probe) {
            return ((2 * probe) + 1) * inputs.size() / (2 * count);
        };
        std::vector<Centre<Coding>> probes(count);
        for (std::size_t probe = 0; probe < count; ++probe) {
            probes[probe].read(coding_, *inputs[place_of(probe)].first,
                               inputs[place_of(probe)].second);
        }
        std::vector<double> cheapest(count, kInfinity);
        Centre<Coding> other;
        for (std::size_t index = 0; index < inputs.size(); ++index) {
            other.read(coding_, *inputs[index].first, inputs[index].second);
            for (std::size_t probe = 0; probe < count; ++probe) {
                const double squared =
                    squared_distance(probes[probe].square, other.square,
                                     coding_.dot(probes[probe].point, other.point));
                const double cost =
                    merge_cost(probes[probe].group.weight, other.group.weight, squared);
                cheapest[probe] =
                    index == place_of(probe) ? cheapest[probe] : std::min(cheapest[probe], cost);
            }
        }
        std::sort(cheapest.begin(), cheapest.end());
        return count > 1 ? cheapest[count / 2] : 0.0;
    }

    std::unique_ptr<Geometry<Coding>> geometry_;
    const Coding& coding_;
    std::size_t shard_size_;
};

template <class Coding>
std::unique_ptr<VectorLinkage> directions(std::size_t width, double noise_threshold,
                                          std::size_t shard_size) {
    return std::make_unique<WardLinkage<Coding>>(
        std::make_unique<Directions<Coding>>(width, noise_threshold), shard_size);
}

}  // namespace

VectorSource VectorLinkage::source_of(const Rows& rows, Workers& workers) const {
    return {rows.count(), [&](std::uint64_t* keys) { hash_rows(rows, workers, keys); },
            [&](const Picks& picks) { return gather(rows, picks, 0, workers); },
            [&](const Picks& picks, ChunkView means) {
                return sum_nearest(rows, picks, means, workers);
            },
            [&](ChunkView means, ChunkView trees, const Presented& out) {
                return present(rows, means, trees, workers, out);
            }};
}

std::unique_ptr<VectorLinkage> direction_linkage(std::size_t width, double noise_threshold,
                                                 bool is_sparse, std::size_t shard_size) {
    return is_sparse ? directions<SparseCoding>(width, noise_threshold, shard_size)
                     : directions<DenseCoding>(width, noise_threshold, shard_size);
}

std::unique_ptr<VectorLinkage> table_linkage(const Bounds& bounds, std::size_t shard_size) {
    return std::make_unique<WardLinkage<DenseCoding>>(std::make_unique<Columns>(bounds),
                                                      shard_size);
}

}  // namespace resonart
