// Agglomeration over ART2A and ART2AE: how vectors are cut into shards, and each shard's limit.
#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <mutex>
#include <tuple>
#include <utility>

#include "last_merges.hpp"
#include "resonart/agglomeration/vectors.hpp"
#include "resonart/data/members.hpp"
#include "resonart/engine/network.hpp"
#include "resonart/rules/art2a.hpp"
#include "resonart/rules/art2ae.hpp"
#include "ward_rule.hpp"

namespace resonart {
namespace {

using Centres = std::vector<Centre<DenseCoding>>;

std::vector<double> all_products(const DenseCoding& coding, const Centres& centres,
                                 const Workers& workers) {
    const std::size_t size = centres.size();
    std::vector<double> products(size * size);
    workers.for_ranges(size, 8, [&](std::size_t from, std::size_t to) {
        stop_if_cancelled();
        for (std::size_t j = from; j < size; ++j) {
            for (std::size_t i = from; i < to; ++i) {
                products[(i * size) + j] = coding.dot(centres[i].point, centres[j].point);
            }
        }
    });
    return products;
}

/// Feature by feature, so that a pair costs by what it shares.
std::vector<double> all_products(const SparseCoding& /*coding*/,
                                 const std::vector<Centre<SparseCoding>>& centres,
                                 const Workers& workers) {
    using Entry = std::tuple<Feature, std::uint32_t, float>;
    std::vector<Entry> entries;
    for (std::uint32_t index = 0; index < centres.size(); ++index) {
        SparseCoding::for_each(centres[index].point, [&](Feature feature, double value) {
            entries.emplace_back(feature, index, static_cast<float>(value));
        });
    }
    std::sort(entries.begin(), entries.end());
    std::vector<double> products(centres.size() * centres.size());
    workers.for_each(centres.size(), 8, [&](std::size_t i) {
        SparseCoding::for_each(centres[i].point, [&](Feature feature, double value) {
            auto other = std::lower_bound(entries.begin(), entries.end(),
                                          Entry{feature, static_cast<std::uint32_t>(i), -2.0F});
            for (; other != entries.end() && std::get<0>(*other) == feature; ++other) {
                products[(i * centres.size()) + std::get<1>(*other)] += value * std::get<2>(*other);
            }
        });
    });
    return products;
}

template <class Coding>
class WardLinkage final : public VectorLinkage {
   public:
    using Point = typename Coding::Point;
    /// The network's own encoding. It returns false for a blank row.
    using Read = std::function<bool(const Rows&, std::size_t, Point&)>;

    WardLinkage(std::size_t width, std::size_t shard_size, Read read)
        : coding_(width), shard_size_(shard_size), read_(std::move(read)) {}

    [[nodiscard]] std::optional<Level> level(std::size_t index) const override {
        return Level{0.0, shard_size_, mix(index)};
    }

    void check(const Rows& rows, const Workers& workers) const override {
        rows.check(Domain::kReal, coding_.width(), coding_.kernels(), workers);
    }

    [[nodiscard]] Chunk encode(const Rows& rows, std::size_t begin, std::size_t end,
                               std::size_t first_row) const override {
        Chunk chunk;
        chunk.reserve(end - begin, Rule::kIsDense ? (end - begin) * (2 + (rows.width() / 2)) : 0);
        Point point;
        for (std::size_t row = begin; row < end; ++row) {
            stop_if_cancelled();
            if (!read_(rows, row, point)) {
                continue;
            }
            std::uint64_t key = 0;
            Coding::for_each(point, [&](Feature feature, double value) {
                const float stored = on_grid(value);
                std::uint32_t bits = 0;
                std::memcpy(&bits, &stored, sizeof bits);
                key += bits == 0 ? 0 : mix((std::uint64_t{feature} << 32U) | bits);
            });
            const auto name = static_cast<std::uint32_t>(first_row + row);
            coding_.encode({mix(key), name, 1, 0, 0}, 0.0, point, chunk);
        }
        return chunk;
    }

    /// A few rounds of 2-means, in which a fifth at least goes either way. The node holds the line
    /// between the means, and the place on it and the key of the first group that goes right.
    [[nodiscard]] Chunk split(const Groups& sample, const Level& /*level*/,
                              std::uint64_t /*draw*/) const override {
        const std::size_t count = std::min<std::size_t>(sample.size(), 128);
        std::vector<Point> points(count);
        for (std::size_t index = 0; index < count; ++index) {
            coding_.decode(*sample[index], points[index]);
        }
        std::array<Point, 2> means{points[0], points[1]};
        std::vector<std::tuple<double, std::uint64_t, std::size_t>> places(count);
        for (int round = 1;; ++round) {
            Point line;
            coding_.blend(1.0, means[1], -1.0, means[0], line);
            Chunk node;
            coding_.encode({}, 0.0, line, node);
            for (std::size_t index = 0; index < count; ++index) {
                places[index] = {coding_.dot(points[index], *ChunkView(node).groups()[0]),
                                 sample[index]->key, index};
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
                node = {};
                coding_.encode({std::get<1>(places[left]), 1, 0, 0, 0}, std::get<0>(places[left]),
                               line, node);
                return node;
            }
            std::array<typename Coding::Sum, 2> sums;
            for (std::size_t rank = 0; rank < count; ++rank) {
                sums[rank < left ? 0 : 1].add(points[std::get<2>(places[rank])]);
            }
            for (const std::size_t side : {0U, 1U}) {
                const Point sum = sums[side].take();
                const auto members = static_cast<double>(side == 0 ? left : count - left);
                coding_.blend(1.0 / members, sum, 0.0, sum, means[side]);
            }
        }
    }

    [[nodiscard]] std::uint32_t leaf(const Groups& tree, const Group& group,
                                     const Level& /*level*/) const override {
        thread_local Point point;
        point = {};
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
        return std::min<std::size_t>(2 * shard_size_, 4096);
    }

    Scores conclude(const Groups& last, const Workers& workers, Merges& merges) const override {
        std::vector<Centre<Coding>> centres;
        std::vector<Group> groups;
        std::vector<double> scatters;
        for (const auto& [group, count] : join_copies(last, merges)) {
            centres.emplace_back().read(coding_, *group, count);
            groups.push_back(centres.back().group);
            scatters.push_back(centres.back().scatter);
        }
        return merge_cheapest_first(groups, scatters, all_products(coding_, centres, workers),
                                    merges);
    }

    [[nodiscard]] MemberSums sum_members(const Rows& rows, const Label* labels,
                                         std::size_t clusters,
                                         const Workers& workers) const override {
        const std::vector<std::size_t> ordered = Membership(labels, rows.count(), clusters).rows;
        MemberSums found;
        std::mutex mutex;
        workers.for_ranges(ordered.size(), 4096, [&](std::size_t from, std::size_t to) {
            typename Coding::Sum sum;
            Point point;
            for (std::size_t position = from; position < to; ++position) {
                stop_if_cancelled();
                rows.prefetch(ordered[std::min(position + 2, to - 1)]);
                read_(rows, ordered[position], point);
                sum.add(point);
                if (position + 1 == to ||
                    labels[ordered[position + 1]] != labels[ordered[position]]) {
                    SparseVector listed;
                    Coding::for_each(sum.take(), [&](Feature feature, double value) {
                        if (value != 0.0) {
                            listed.features.push_back(feature);
                            listed.values.push_back(value);
                        }
                    });
                    const std::scoped_lock lock(mutex);
                    found.clusters.push_back(labels[ordered[position]]);
                    found.sums.push_back(std::move(listed));
                }
            }
        });
        return found;
    }

   private:
    using Rule = WardRule<Coding>;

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

    Coding coding_;
    std::size_t shard_size_;
    Read read_;
};

template <class Coding>
std::unique_ptr<VectorLinkage> directions(std::size_t width, double noise_threshold,
                                          std::size_t shard_size) {
    const Art2ALearning<Coding> rule(width, 0.0, noise_threshold);
    return std::make_unique<WardLinkage<Coding>>(
        width, shard_size,
        [rule](const Rows& rows, std::size_t row, typename Coding::Point& point) {
            return rule.encode(rows, row, point);
        });
}

}  // namespace

std::unique_ptr<VectorLinkage> direction_linkage(std::size_t width, double noise_threshold,
                                                 bool is_sparse, std::size_t shard_size) {
    return is_sparse ? directions<SparseCoding>(width, noise_threshold, shard_size)
                     : directions<DenseCoding>(width, noise_threshold, shard_size);
}

std::unique_ptr<VectorLinkage> table_linkage(const Bounds& bounds, std::size_t shard_size) {
    const auto read = [rule = Art2AE(bounds)](const Rows& rows, std::size_t row, Vector& point) {
        Art2AE::Input input{std::move(point)};
        rule.encode(rows, row, input);
        point = std::move(input.point);
        std::transform(point.begin(), point.end(), point.begin(), with_short_tail);
        return true;
    };
    return std::make_unique<WardLinkage<DenseCoding>>(bounds.width, shard_size, read);
}

}  // namespace resonart
