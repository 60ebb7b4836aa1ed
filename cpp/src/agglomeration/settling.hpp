// Moving centres until they rest (Lloyd 1982), and swapping them to where they do more good.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "geometry.hpp"
#include "nearest.hpp"
#include "ward_tree.hpp"

namespace resonart {

/// Some groups, made ready to meet centres again and again.
template <class Coding>
class Sample {
   public:
    using Point = typename Coding::Point;
    using Points = std::vector<Point>;
    static constexpr std::size_t kBlockRows = Nearest<Coding>::kBlockRows;

    Sample(const Geometry<Coding>& of, Groups members, const Workers& workers)
        : geometry(of),
          groups(std::move(members)),
          squares(groups.size()),
          screen_(of.coding, decoded(of.coding, groups, 30)),
          blocks_(divide_up(groups.size(), kBlockRows)) {
        workers.for_ranges(groups.size(), kBlockRows, [&](std::size_t from, std::size_t to) {
            stop_if_cancelled();
            Point point;
            auto& block = blocks_[from / kBlockRows];
            screen_.clear(block);
            for (std::size_t row = from; row < to; ++row) {
                of.coding.decode(*groups[row], point);
                squares[row] = of.coding.dot(point, point);
                screen_.add(point, block);
            }
            screen_.seal(block);
        });
    }

    [[nodiscard]] std::vector<Category> nearest(const Points& centres,
                                                const Workers& workers) const {
        Nearest<Coding> screen = screen_;
        screen.aim_at(centres, workers);
        const std::vector<double> halves = half_squares(geometry.coding, centres);
        std::vector<Category> labels(groups.size());
        workers.for_each(blocks_.size(), divide_up(64, centres.size()), [&](std::size_t block) {
            const std::size_t first = block * kBlockRows;
            const auto score = [&](std::size_t row, Category centre) {
                return geometry.coding.dot(centres[centre], *groups[first + row]) - halves[centre];
            };
            std::copy_n(screen.find(blocks_[block], score).centres.begin(),
                        std::min(kBlockRows, labels.size() - first), &labels[first]);
        });
        return labels;
    }

    /// Each group's, from the centre that its label names.
    [[nodiscard]] std::vector<double> squared_distances(const Points& centres,
                                                        const std::vector<Category>& labels) const {
        const std::vector<double> halves = half_squares(geometry.coding, centres);
        std::vector<double> found(groups.size());
        for (std::size_t row = 0; row < groups.size(); ++row) {
            found[row] = squared_distance(squares[row], 2 * halves[labels[row]],
                                          geometry.coding.dot(centres[labels[row]], *groups[row]));
        }
        return found;
    }

    const Geometry<Coding>& geometry;
    Groups groups;
    /// Each one's squared length.
    std::vector<double> squares;

   private:
    Nearest<Coding> screen_;
    std::vector<typename Nearest<Coding>::Block> blocks_;
};

/// A sample's groups in clusters, none of which is empty.
template <class Coding>
class Partition {
   public:
    using Point = typename Coding::Point;

    /// Every label up to the highest must be in use.
    Partition(const Sample<Coding>& sample, const std::vector<Category>& labels,
              const Workers& workers)
        : sample_(&sample), labels_(labels.size(), kNoCategory) {
        resize(*std::max_element(labels.begin(), labels.end()) + 1);
        for (std::size_t row = 0; row < labels.size(); ++row) {
            squares_ += sample.groups[row]->weight * sample.squares[row];
        }
        move_to(labels);
        move_centres(workers);
    }

    [[nodiscard]] std::size_t size() const { return clusters_.size(); }
    [[nodiscard]] const std::vector<Category>& labels() const { return labels_; }

    /// The weighted sum of the squared distances from the centres.
    [[nodiscard]] double inertia() const {
        double left = squares_;
        for (const Cluster& cluster : clusters_) {
            left -= cluster.gain;
        }
        return left;
    }

    /// A group for each cluster, named by its label.
    [[nodiscard]] Chunk means() const {
        const std::vector<double> squares = squares_by_cluster();
        Chunk chunk;
        for (std::uint32_t label = 0; label < size(); ++label) {
            const auto weight = static_cast<std::uint32_t>(clusters_[label].weight);
            encode_mean(coding(), {mix(label), label, weight, 0, 0}, clusters_[label].sum.total(),
                        squares[label], chunk);
        }
        return chunk;
    }

    /// Until a round gains no more than this share of the inertia, or `rounds` are used up.
    void settle(double tolerance, std::size_t& rounds, const Workers& workers) {
        for (double before = inertia(); rounds > 0; before = inertia()) {
            --rounds;
            if (!assign(workers) || (tolerance > 0.0 && before - inertia() <= tolerance * before)) {
                break;
            }
        }
    }

    /// Into so many clusters, if it has fewer.
    void split_into(std::size_t count, std::uint64_t draw, const Workers& workers) {
        while (size() < count) {
            split(std::min(size(), count - size()), mix(draw + size()), workers);
        }
    }

    /// Into so many clusters, by Ward's cost.
    [[nodiscard]] Partition merged(const Linkage& linkage, std::size_t count,
                                   Workers& workers) const {
        const Chunk chunk = means();
        const auto joined = WardTree(linkage, ChunkView(chunk).groups(), workers).labels(count);
        return {*sample_, select(joined, labels_), workers};
    }

   private:
    static constexpr double kNudge = 1.0 / 16;

    struct Cluster {
        typename Coding::Sum sum;
        double weight = 0.0;
        /// How much less its members' squared distances are from its centre than from the origin.
        double gain = 0.0;
        bool has_changed = true;
    };

    [[nodiscard]] const Coding& coding() const { return sample_->geometry.coding; }

    void resize(std::size_t count) {
        clusters_.resize(count);
        centres_.resize(count);
    }

    [[nodiscard]] std::vector<double> squares_by_cluster() const {
        std::vector<double> squares(size());
        for (std::size_t row = 0; row < labels_.size(); ++row) {
            const Group& group = *sample_->groups[row];
            squares[labels_[row]] += (group.weight * sample_->squares[row]) + scatter_of(group);
        }
        return squares;
    }

    /// Parts so many clusters, most likely those of most scatter, each towards a member and away.
    void split(std::size_t count, std::uint64_t draw, const Workers& workers) {
        const std::vector<double> squares = squares_by_cluster();
        std::vector<std::pair<double, Category>> ranked;
        for (Category label = 0; label < size(); ++label) {
            const double chance =
                1.0 + (3.0 * static_cast<double>(mix(draw + label) >> 11U) * 0x1p-53);
            ranked.emplace_back((clusters_[label].gain - squares[label]) * chance, label);
        }
        std::sort(ranked.begin(), ranked.end());
        std::vector<std::pair<std::uint64_t, const Group*>> drawn(size(), {UINT64_MAX, nullptr});
        for (std::size_t row = 0; row < labels_.size(); ++row) {
            const Group* group = sample_->groups[row];
            drawn[labels_[row]] = std::min(drawn[labels_[row]], {mix(group->key ^ draw), group});
        }
        const std::size_t first = size();
        resize(first + count);
        Point member;
        for (std::size_t index = 0; index < count; ++index) {
            const Category label = ranked[index].second;
            coding().decode(*drawn[label].second, member);
            const Point centre = centres_[label];
            for (const auto& [side, share] : {std::pair(first + index, kNudge), {label, -kNudge}}) {
                coding().blend(1.0 - share, centre, share, member, centres_[side]);
                sample_->geometry.centre(centres_[side]);
                clusters_[side].has_changed = true;
            }
        }
        assign(workers);
    }

    /// One round. Returns whether any group moved.
    bool assign(const Workers& workers) {
        std::vector<Category> labels = sample_->nearest(centres_, workers);
        const bool has_moved = move_to(labels);
        const auto is_empty = [](const Cluster& cluster) { return cluster.weight == 0.0; };
        if (std::any_of(clusters_.begin(), clusters_.end(), is_empty)) {
            fill_empty_clusters(labels);
            move_to(labels);
        }
        move_centres(workers);
        return has_moved;
    }

    /// Each takes the farthest group that is not alone.
    void fill_empty_clusters(std::vector<Category>& labels) const {
        std::vector<std::uint32_t> members(size());
        for (const Category label : labels) {
            ++members[label];
        }
        const std::vector<double> distances = sample_->squared_distances(centres_, labels);
        std::vector<std::uint32_t> rows(labels.size());
        std::iota(rows.begin(), rows.end(), 0);
        std::stable_sort(rows.begin(), rows.end(),
                         [&](auto a, auto b) { return distances[a] > distances[b]; });
        auto row = rows.begin();
        for (Category label = 0; label < size(); ++label) {
            for (; members[label] == 0; ++row) {
                if (members[labels[*row]] > 1) {
                    --members[std::exchange(labels[*row], label)];
                    members[label] = 1;
                }
            }
        }
    }

    /// Sums are exact, so only what moves need be added and taken away.
    bool move_to(const std::vector<Category>& labels) {
        constexpr std::size_t kRun = 16;
        bool has_moved = false;
        for (std::size_t from = 0; from < labels.size(); from += kRun) {
            const std::size_t to = std::min(from + kRun, labels.size());
            if (to - from == kRun &&
                std::equal(&labels[from], &labels[from] + kRun, &labels_[from])) {
                continue;
            }
            for (std::size_t row = from; row < to; ++row) {
                if (labels[row] != labels_[row]) {
                    add(labels_[row], *sample_->groups[row], -1.0);
                    add(labels_[row] = labels[row], *sample_->groups[row], 1.0);
                    has_moved = true;
                }
            }
        }
        return has_moved;
    }

    void move_centres(const Workers& workers) {
        workers.for_each(size(), divide_up(4096, coding().width()), [&](std::size_t label) {
            if (Cluster& cluster = clusters_[label]; std::exchange(cluster.has_changed, false)) {
                const Point& sum = cluster.sum.total();
                Point& centre = centres_[label] = sum;
                coding().divide(cluster.weight, centre);
                sample_->geometry.centre(centre);
                cluster.gain = (2.0 * coding().dot(sum, centre)) -
                               (cluster.weight * coding().dot(centre, centre));
            }
        });
    }

    void add(Category label, const Group& group, double sign) {
        if (label != kNoCategory) {
            clusters_[label].sum.add(coding(), sign * group.weight, group);
            clusters_[label].weight += sign * group.weight;
            clusters_[label].has_changed = true;
        }
    }

    const Sample<Coding>* sample_;
    std::vector<Category> labels_;
    std::vector<Cluster> clusters_;
    std::vector<Point> centres_;
    double squares_ = 0.0;
};

/// Splits some clusters and merges as many, in either order by turns, and keeps the result if it is
/// tighter: a form of Fritzke's breathing k-means (2020). It ends after many failures in a row.
template <class Coding>
void swap_centres(const Linkage& linkage, Partition<Coding>& best, std::size_t rounds,
                  Workers& workers) {
    constexpr double kTolerance = 3e-5;
    constexpr double kLooseTolerance = 3e-4;
    constexpr double kWithinReach = 1.003;
    constexpr std::size_t kPatience = 16;
    const std::size_t count = best.size();
    const std::size_t deepest =
        std::min({count, best.labels().size() - count, std::max<std::size_t>(count / 8, 5)});
    best.settle(kTolerance, rounds, workers);
    for (std::size_t failures = 0, attempt = 0;
         count > 1 && deepest > 0 && failures < kPatience && rounds > 0; ++attempt) {
        const std::size_t depth = 1 + (mix(attempt) % deepest);
        const bool splits_first = attempt % 2 == 0;
        auto trial =
            splits_first ? best : best.merged(linkage, count - std::min(depth, count - 1), workers);
        if (splits_first) {
            trial.split_into(count + depth, mix(attempt), workers);
        }
        trial.settle(kLooseTolerance, rounds, workers);
        if (splits_first) {
            trial = trial.merged(linkage, count, workers);
        }
        trial.split_into(count, mix(attempt), workers);
        trial.settle(kLooseTolerance, rounds, workers);
        if (trial.inertia() < kWithinReach * best.inertia()) {
            trial.settle(kTolerance, rounds, workers);
        }
        failures = trial.inertia() < (1.0 - kTolerance) * best.inertia() ? 0 : failures + 1;
        if (trial.inertia() < best.inertia()) {
            best = std::move(trial);
        }
    }
}

}  // namespace resonart
