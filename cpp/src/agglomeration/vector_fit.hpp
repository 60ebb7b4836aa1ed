// The steps of a fit over vectors, in their order.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "cluster_tree.hpp"
#include "far_rows.hpp"
#include "first_partition.hpp"
#include "pool.hpp"
#include "resonart/agglomeration/levels.hpp"
#include "row_passes.hpp"

namespace resonart {

template <class Coding>
class VectorFitter {
   public:
    VectorFitter(const Linkage& linkage, const Geometry<Coding>& geometry, std::size_t shard_size,
                 const VectorSource& source, const VectorOptions& options, Workers& workers,
                 Label* labels, const Dendrogram& dendrogram)
        : linkage_(linkage),
          geometry_(geometry),
          source_(source),
          options_(options),
          workers_(workers),
          labels_(labels),
          dendrogram_(dendrogram),
          shard_size_(shard_size),
          wanted_(std::min({options.clusters, options.most_clusters, source.rows})),
          rows_(hashed(), options.weights, source.rows, workers) {}

    VectorFit run() && {
        workers_.begin_phase("clustering the sample");
        const std::size_t size =
            std::max(16 * (shard_size_ + std::min(wanted_, shard_size_)), 8 * wanted_);
        is_whole_ = rows_.count() <= size;
        const std::vector<Chunk> chunks = source_.gather(rows_.pick(size, 0));
        points_ = by_key(chunks);
        if (points_.empty()) {
            std::fill_n(labels_, source_.rows, kNoCluster);
            std::fill_n(dendrogram_.parents, source_.rows, kNoRow);
            std::fill_n(dendrogram_.heights, source_.rows, 0.0);
            fit_.vigilance = options_.vigilance;
            prepare_memory();
            return fit_;
        }
        settle_on_the_sample();
        if (wanted_ > 0) {
            sample_.reset();  // Only far rows need it again.
        }
        workers_.begin_phase("moving the centres");
        refine(size);
        const std::size_t learned = means().size();
        workers_.begin_phase("presenting every row");
        present_every_row();
        const std::size_t far = std::max(means().size(), learned) - learned;
        for (const auto& [count, score] : std::exchange(fit_.scores, {})) {
            fit_.scores[count + far] = score;
        }
        workers_.begin_phase("describing the clusters");
        describe_clusters();
        prepare_memory();
        matches_ = UnfilledVector<double>();
        workers_.begin_phase("building the tree");
        build_dendrogram();
        return std::move(fit_);
    }

   private:
    using Point = typename Coding::Point;

    static constexpr std::size_t kMostPresentations = 8;
    static constexpr std::size_t kRowsInTask = 1U << 15U;
    static constexpr std::size_t kSampledInLeaf = 16;
    /// The gain that founds a cluster later, against the cost at which the fit stopped merging.
    static constexpr double kPrice = 0.85;
    /// In place of its row, marks the mean of a cluster that the sample did not give.
    static constexpr std::uint32_t kBornLate = UINT32_MAX;

    const std::uint64_t* hashed() {
        workers_.begin_phase("hashing the rows");
        source_.hash(dendrogram_.keys);
        return dendrogram_.keys;
    }

    static Groups by_key(const std::vector<Chunk>& chunks) {
        Groups groups = groups_in(chunks);
        std::sort(groups.begin(), groups.end(), [](auto* a, auto* b) { return a->key < b->key; });
        return groups;
    }

    [[nodiscard]] Groups means() const { return ChunkView(means_).groups(); }

    void add_mean(const Point& mean, Chunk& chunk, std::uint32_t mark) const {
        geometry_.coding.encode({0, mark, 1, 0, 0}, 0.0, mean, chunk);
    }

    void settle_on_the_sample() {
        WardTree tree(linkage_, points_, workers_);
        const double usual = CountScore::usual_count(points_.size(), geometry_.is_table());
        tree.set_outliers_aside(wanted_ > 0 ? wanted_ : static_cast<std::size_t>(usual));
        sample_ = std::make_unique<Sample<Coding>>(geometry_, tree.inliers(), workers_);
        const Sample<Coding>& sample = *sample_;
        const FirstPartition<Coding> first{linkage_, tree, sample, shard_size_, workers_};
        const std::size_t unsampled = is_whole_ ? 0 : rows_.count() - points_.size();
        const auto labels = wanted_ > 0 ? tree.labels(wanted_)
                                        : first.best_labels(options_.most_clusters, rows_.copies(),
                                                            unsampled, fit_.scores);
        auto partition = options_.earlier == nullptr
                             ? first.swapped(labels)
                             : first.resumed(options_.earlier, labels, fit_.scores);
        if (const auto costs = tree.costs(); partition.size() <= costs.size()) {
            const std::size_t last = partition.size() - 1;
            last_cost_ = std::sqrt(costs[last] * costs[last - std::min<std::size_t>(last, 1)]) /
                         total_weight(points_);
        }
        std::size_t rounds = is_whole_ ? kMostRounds : 0;
        partition.settle(0.0, rounds, workers_);
        means_ = partition.means();
        members_.resize(partition.size());
        for (std::size_t row = 0; row < sample.groups.size(); ++row) {
            members_[partition.labels()[row]].push_back(sample.groups[row]);
        }
    }

    /// One round on each of some samples that grow by half. Each is drawn afresh: in many columns,
    /// a row that has moved a centre stays with it for that reason alone.
    void refine(std::size_t size) {
        // The last sample is as large as costs little, either alone or beside the final pass.
        const std::size_t count = means().size();
        const std::size_t most = std::max(
            {size + (size / 2), std::min(256 * shard_size_, (std::size_t{1} << 30U) / count),
             std::min(rows_.count() / 8, 256 * count)});
        for (std::uint64_t round = 1; size < rows_.count() && (size += size / 2) <= most; ++round) {
            const ClusterSums found = source_.sum_nearest(rows_.pick(size, round), means_);
            const Groups before = means();
            Chunk moved;
            Point mean;
            for (std::size_t cluster = 0; cluster < before.size(); ++cluster) {
                if (found.weights[cluster] == 0.0) {
                    moved.append(*before[cluster]);
                    continue;
                }
                geometry_.coding.from_list(found.sums[cluster], mean);
                geometry_.coding.divide(found.weights[cluster], mean);
                add_mean(mean, moved, before[cluster]->row);
            }
            means_ = std::move(moved);
        }
    }

    /// Again only if that finds an empty cluster or far rows, or if the numbering decides a tie.
    void present_every_row() {
        const std::size_t count = means().size();
        matches_.resize(source_.rows);
        leaves_.resize(source_.rows);
        for (std::size_t turn = 1;; ++turn) {
            grow_trees();
            const bool has_ties =
                source_.present(means_, trees_, {labels_, matches_.data(), leaves_.data()});
            const bool labels_hold = renumber(has_ties);
            if (!(turn < kMostPresentations && add_clusters(count)) && labels_hold) {
                return;
            }
        }
    }

    /// A tree for each cluster, whose leaves stand for the rows that were not sampled.
    void grow_trees() {
        std::vector<Groups> members(means().size());
        const Groups clusters = means();
        for (std::size_t cluster = 0; cluster < clusters.size() && !is_whole_; ++cluster) {
            if (clusters[cluster]->row != kBornLate) {
                members[cluster] = members_[clusters[cluster]->row];
            }
        }
        trees_ =
            grow_forest(linkage_, std::move(members), {0.0, kSampledInLeaf, 0}, workers_, in_leaf_);
    }

    /// From the heaviest, and without the empty. Returns whether each row still has the label that
    /// the network would give it.
    bool renumber(bool has_ties) {
        const Groups before = means();
        std::vector<double> weights(before.size());
        const auto add = [&](std::size_t row, std::vector<double>& sums) {
            if (labels_[row] != kNoCluster) {
                sums[labels_[row]] += rows_.weight(row);
            }
        };
        for (const auto& sums : workers_.fold(source_.rows, 16 * weights.size(), weights, add)) {
            std::transform(sums.begin(), sums.end(), weights.begin(), weights.begin(), std::plus());
        }
        std::vector<Category> order(before.size());
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(),
                         [&](Category a, Category b) { return weights[a] > weights[b]; });
        const bool is_in_order = std::is_sorted(order.begin(), order.end());
        std::vector<Label> renamed(before.size(), kNoCluster);
        Chunk kept;
        weights_.clear();
        for (const Category cluster : order) {
            if (weights[cluster] > 0.0) {
                renamed[cluster] = static_cast<Label>(weights_.size());
                weights_.push_back(weights[cluster]);
                kept.append(*before[cluster]);
            }
        }
        means_ = std::move(kept);
        workers_.for_ranges(source_.rows, kRowsInTask, [&](std::size_t from, std::size_t to) {
            std::transform(labels_ + from, labels_ + to, labels_ + from, [&](Label label) {
                return label == kNoCluster ? kNoCluster : renamed[label];
            });
        });
        return weights_.size() == before.size() && (is_in_order || !has_ties);
    }

    /// The rows that match worst make up the count, or else found clusters if they are far.
    bool add_clusters(std::size_t count) {
        const std::size_t present = weights_.size();
        const std::size_t missing = count - std::min(count, present);
        if (missing == 0 && (wanted_ > 0 || present >= options_.most_clusters)) {
            return false;
        }
        const std::vector<Chunk> chunks = worst_rows(missing > 0 ? missing : shard_size_);
        Groups worst = by_key(chunks);
        if (worst.empty()) {
            return false;
        }
        std::stable_sort(worst.begin(), worst.end(),
                         [&](auto* a, auto* b) { return matches_[a->row] < matches_[b->row]; });
        auto born = missing > 0 ? decoded(geometry_.coding, worst)
                                : far_clusters(*sample_, means(), worst, 4 * shard_size_, workers_);
        born.resize(std::min(born.size(), options_.most_clusters - present));
        for (const Point& mean : born) {
            add_mean(mean, means_, kBornLate);
        }
        return !born.empty();
    }

    [[nodiscard]] bool is_learned(std::size_t row) const {
        return labels_[row] != kNoCluster && rows_.weight(row) > 0.0;
    }

    /// Each weighs the number of its copies.
    [[nodiscard]] std::vector<Chunk> worst_rows(std::size_t count) const {
        using Entry = std::tuple<double, std::uint64_t, std::size_t>;
        const Groups clusters = means();
        const auto offer = [&](std::size_t row, std::vector<Entry>& heap) {
            const Entry entry(matches_[row], dendrogram_.keys[row], row);
            if ((heap.size() < count || entry < heap[0]) && is_learned(row) &&
                clusters[labels_[row]]->row != kBornLate) {
                heap.push_back(entry);
                std::push_heap(heap.begin(), heap.end());
                if (heap.size() > count) {
                    std::pop_heap(heap.begin(), heap.end());
                    heap.pop_back();
                }
            }
        };
        std::vector<Entry> heap;
        for (const auto& some : workers_.fold(source_.rows, 16 * count, heap, offer)) {
            for (const Entry& entry : some) {
                offer(std::get<2>(entry), heap);
            }
        }
        Picks picks;
        for (const auto& [match, key, row] : heap) {
            const double copies = std::min(std::ceil(rows_.weight(row)), 1024.0);
            picks.push_back({static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(copies)});
        }
        std::sort(picks.begin(), picks.end(), [](Pick a, Pick b) { return a.row < b.row; });
        return source_.gather(picks);
    }

    void describe_clusters() {
        for (const Point& prototype : geometry_.prototypes_of(means())) {
            fit_.prototypes.push_back(to_list<Coding>(prototype));
        }
        struct Tally {
            std::int64_t size = 0;
            std::int64_t last_row = kNoRow;
            double learned = 0.0;
            double highest = -kInfinity;
            std::int64_t best_row = kNoRow;

            void add(const Tally& later) {
                size += later.size;
                last_row = std::max(last_row, later.last_row);
                learned += later.learned;
                best_row = later.highest > highest ? later.best_row : best_row;
                highest = std::max(highest, later.highest);
            }
        };
        std::vector<Tally> tallies(weights_.size());
        const auto add = [&](std::size_t row, std::vector<Tally>& some) {
            if (const auto own = static_cast<std::int64_t>(row); labels_[row] != kNoCluster) {
                some[labels_[row]].add(is_learned(row) ? Tally{1, own, 1.0, matches_[row], own}
                                                       : Tally{1, own});
            }
        };
        for (const auto& some : workers_.fold(source_.rows, 16 * tallies.size(), tallies, add)) {
            for (std::size_t cluster = 0; cluster < tallies.size(); ++cluster) {
                tallies[cluster].add(some[cluster]);
            }
        }
        std::vector<double> members;
        for (const Tally& tally : tallies) {
            fit_.representatives.push_back(tally.best_row);
            fit_.sizes.push_back(tally.size);
            fit_.last_rows.push_back(tally.last_row);
            members.push_back(tally.learned);
        }
        set_thresholds(members);
    }

    /// A row matches its cluster the better for having moved it, so each is measured as if it had
    /// not. That uses up `matches_`.
    void set_thresholds(const std::vector<double>& members) {
        std::vector<double> lengths =
            half_squares(geometry_.coding, decoded(geometry_.coding, means()));
        std::transform(lengths.begin(), lengths.end(), lengths.begin(),
                       [](double half) { return std::sqrt(2 * half); });
        workers_.for_ranges(source_.rows, kRowsInTask, [&](std::size_t from, std::size_t to) {
            for (std::size_t row = from; row < to; ++row) {
                const Label label = labels_[row];
                matches_[row] =
                    is_learned(row) && members[label] > 1
                        ? geometry_.match_without(matches_[row], members[label], lengths[label])
                        : kInfinity;
            }
        });
        std::size_t count = 0;
        for (const double size : members) {
            count += size > 1 ? static_cast<std::size_t>(size) : 0;
        }
        fit_.vigilance = options_.vigilance;
        if (count > 0) {
            const Novelty novelty = measure_novelty(matches_.data(), source_.rows, count, workers_);
            fit_.memory.doubt = novelty.median;
            fit_.vigilance = novelty.threshold;
        }
    }

    void prepare_memory() {
        // A pool's weights are counted in 32 bits.
        constexpr double kMostRemembered = 0x1p26;
        MemoryState& memory = fit_.memory;
        for (const Point& mean : decoded(geometry_.coding, means())) {
            memory.means.push_back(to_list<Coding>(mean));
        }
        memory.weights = weights_;
        memory.collected = {SparseTable(weights_.size()), std::vector<double>(weights_.size())};
        const double total =
            std::min(std::accumulate(weights_.begin(), weights_.end(), 0.0), kMostRemembered);
        memory.price = kPrice * last_cost_ * total;
        memory.window = static_cast<std::int64_t>(
            std::max(total, static_cast<double>(divide_up(shard_size_, 4))));
    }

    /// Each row hangs from the founder of its leaf. If all rows were sampled, each is a leaf.
    void build_dendrogram() {
        using Founders = std::vector<std::pair<std::uint64_t, std::int64_t>>;
        const auto offer = [&](std::size_t row, Founders& some) {
            if (dendrogram_.keys[row] <= some[leaves_[row]].first && is_learned(row)) {
                some[leaves_[row]] = {dendrogram_.keys[row], row};
            }
        };
        Founders founders(in_leaf_.size(), {UINT64_MAX, kNoRow});
        for (const auto& some :
             workers_.fold(is_whole_ ? 0 : source_.rows, 16 * founders.size(), founders, offer)) {
            for (std::size_t leaf = 0; leaf < founders.size(); ++leaf) {
                founders[leaf] =
                    some[leaf].first <= founders[leaf].first ? some[leaf] : founders[leaf];
            }
        }
        workers_.for_ranges(source_.rows, kRowsInTask, [&](std::size_t from, std::size_t to) {
            for (std::size_t row = from; row < to; ++row) {
                const std::uint32_t first = rows_.first_copy(row);
                std::int64_t parent =
                    is_whole_ && is_learned(first) ? first : founders[leaves_[row]].second;
                if (parent == kNoRow && labels_[row] != kNoCluster) {  // It has no weight.
                    parent = fit_.representatives[labels_[row]];
                }
                dendrogram_.parents[row] = labels_[row] == kNoCluster ? kNoRow : parent;
                dendrogram_.heights[row] = kHighest;
                dendrogram_.keys[row] = is_learned(first) ? dendrogram_.keys[row] : 0;
            }
        });
        const Groups clusters = means();
        std::vector<Chunk> chunks(in_leaf_.size());
        workers_.for_each(chunks.size(), 64, [&](std::size_t leaf) {
            if (const auto [key, row] = founders[leaf]; row != kNoRow) {
                const Group header{key, static_cast<std::uint32_t>(row), 0, 0, 0};
                const Groups& members = in_leaf_[leaf];
                encode_mean(geometry_.coding, header,
                            members.empty() ? Groups{clusters[labels_[row]]} : members,
                            chunks[leaf]);
            }
        });
        std::vector<Groups> leaves(clusters.size());
        for (const Group* leaf : is_whole_ ? points_ : by_key(chunks)) {
            leaves[labels_[leaf->row]].push_back(leaf);
        }
        fit_.cut = join_leaves(linkage_, geometry_, leaves, workers_, dendrogram_);
    }

    const Linkage& linkage_;
    const Geometry<Coding>& geometry_;
    const VectorSource& source_;
    const VectorOptions& options_;
    Workers& workers_;
    Label* labels_;
    const Dendrogram& dendrogram_;
    /// It also sets the sizes of the samples, and the patience of the swaps.
    std::size_t shard_size_;
    std::size_t wanted_;
    DistinctRows rows_;

    /// The first sample, whether that is all of the distinct rows, and its inliers.
    Groups points_;
    bool is_whole_ = false;
    std::unique_ptr<Sample<Coding>> sample_;
    /// Each cluster's mean. Its `row` is the place of its sampled members.
    Chunk means_;
    std::vector<Groups> members_;
    Chunk trees_;
    std::vector<Groups> in_leaf_;
    UnfilledVector<double> matches_;
    UnfilledVector<std::uint32_t> leaves_;
    /// Each cluster's.
    std::vector<double> weights_;
    /// Between that of the last merge that was made and the next, for each of the rows.
    double last_cost_ = 0.0;
    VectorFit fit_;
};

}  // namespace resonart
