#include "ward_tree.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "resonart/agglomeration/levels.hpp"
#include "vector_coding.hpp"

namespace resonart {
namespace {

/// A small cluster is far at this many times the root mean square distance of a row from its mean.
constexpr double kFarRadii = 3.0;
/// Two groups are equal but for rounding up to this share of the variance, in squared distance. It
/// is never less than the grid's own rounding, nor more than a float's.
constexpr double kRounding = 1e-8;
constexpr double kLeastRounding = 0x1p-46;
constexpr double kMostRounding = 1e-9;

/// The clusters, as merges are made again.
class Forest {
   public:
    struct Cluster {
        std::uint32_t parent;
        /// The members form a ring.
        std::uint32_t next;
        /// Of its inliers.
        double weight;
        double size = 0.0;
    };

    Forest(const Groups& groups, const std::vector<bool>& is_outlier) {
        clusters_.reserve(groups.size());
        for (std::uint32_t place = 0; place < groups.size(); ++place) {
            clusters_.push_back({place, place, is_outlier[place] ? 0.0 : groups[place]->weight});
        }
    }

    Cluster& of(std::uint32_t place) {
        while (clusters_[place].parent != place) {
            place = clusters_[place].parent = clusters_[clusters_[place].parent].parent;
        }
        return clusters_[place];
    }

    template <class Visit>
    void for_each_member(const Cluster& cluster, const Visit& visit) const {
        for (std::uint32_t place = cluster.next; place != cluster.parent;
             place = clusters_[place].next) {
            visit(place);
        }
        visit(cluster.parent);
    }

    /// Returns the two clusters as they were.
    std::pair<Cluster, Cluster> merge(const Merge& merge) {
        Cluster& ended = of(merge.row);
        Cluster& kept = of(merge.parent);
        const std::pair before(ended, kept);
        ended.parent = kept.parent;
        std::swap(ended.next, kept.next);
        kept.weight += ended.weight;
        kept.size += ended.size;
        return before;
    }

   private:
    std::vector<Cluster> clusters_;
};

double squared_gap(const Merge& merge, double left_weight, double right_weight) {
    return -merge.height * (left_weight + right_weight) / (left_weight * right_weight);
}

}  // namespace

WardTree::WardTree(const Linkage& linkage, Groups groups, Workers& workers)
    : groups_(std::move(groups)), is_outlier_(groups_.size()) {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> places;
    Chunks views;
    for (const Group* group : groups_) {
        places.emplace_back(group->row, places.size());
        views.emplace_back(*group);
    }
    std::sort(places.begin(), places.end());
    const auto place_of = [&](std::uint32_t row) {
        return std::lower_bound(places.begin(), places.end(), std::pair(row, 0U))->second;
    };
    std::mutex mutex;
    finish_levels(linkage, HeldGroups(views), 0, workers, [&](const Merges& merges) {
        const std::scoped_lock lock(mutex);
        for (const auto& [key, height, row, parent] : merges) {
            if (row == parent) {
                root_ = place_of(row);
            } else {
                merges_.push_back({key, height, place_of(row), place_of(parent)});
            }
        }
    });
    std::sort(merges_.begin(), merges_.end(), is_cheaper);
}

void WardTree::set_outliers_aside(std::size_t clusters) {
    const auto count = static_cast<double>(groups_.size());
    const double least = std::ceil(std::sqrt(count / static_cast<double>(clusters)) / 2);
    const double total = total_weight(groups_);
    Forest unmerged(groups_, is_outlier_);
    std::size_t large = 0;
    const auto counts = [&](double size) -> std::size_t { return size >= least ? 1 : 0; };
    for (std::uint32_t place = 0; place < groups_.size(); ++place) {
        large +=
            counts(unmerged.of(place).size = std::max(groups_[place]->weight * count / total, 1.0));
    }
    // The last cut that has so many clusters which are not small.
    Forest forest = unmerged;
    std::size_t cut = merges_.size();
    double scatter = 0.0;
    double variance = 0.0;
    for (std::size_t index = 0; index < merges_.size(); ++index) {
        const auto [left, right] = forest.merge(merges_[index]);
        large = large + counts(left.size + right.size) - counts(left.size) - counts(right.size);
        scatter -= merges_[index].height;
        if (large >= clusters) {
            cut = index + 1;
            variance = scatter / total;
        }
    }
    forest = unmerged;
    for (std::size_t index = 0; index < merges_.size(); ++index) {
        const Merge& merge = merges_[index];
        const auto& left = forest.of(merge.row);
        const auto& right = forest.of(merge.parent);
        const auto& lighter = left.size <= right.size ? left : right;
        if (index >= cut && lighter.size < least &&
            squared_gap(merge, left.weight, right.weight) > kFarRadii * kFarRadii * variance) {
            forest.for_each_member(lighter,
                                   [&](std::uint32_t place) { is_outlier_[place] = true; });
        }
        forest.merge(merge);
    }
}

Groups WardTree::inliers() const {
    Groups kept;
    for (std::size_t place = 0; place < groups_.size(); ++place) {
        if (!is_outlier_[place]) {
            kept.push_back(groups_[place]);
        }
    }
    return kept;
}

std::vector<Category> WardTree::labels(std::size_t clusters) const {
    Forest forest(groups_, is_outlier_);
    auto left = static_cast<std::size_t>(std::count(is_outlier_.begin(), is_outlier_.end(), false));
    for (const Merge& merge : merges_) {
        if (left <= clusters && merge.height < 0.0) {
            break;
        }
        const auto [one, other] = forest.merge(merge);
        left -= one.weight > 0.0 && other.weight > 0.0 ? 1 : 0;
    }
    std::vector<Category> label_of_root(groups_.size(), kNoCategory);
    std::vector<Category> labels;
    Category next = 0;
    for (std::uint32_t place = 0; place < groups_.size(); ++place) {
        if (!is_outlier_[place]) {
            Category& label = label_of_root[forest.of(place).parent];
            label = label == kNoCategory ? next++ : label;
            labels.push_back(label);
        }
    }
    return labels;
}

std::vector<double> WardTree::costs() const {
    Forest forest(groups_, is_outlier_);
    double scatter = 0.0;
    for (const Merge& merge : merges_) {
        scatter -= merge.height;
    }
    const double rounding =
        std::clamp(kRounding * scatter / total_weight(groups_), kLeastRounding, kMostRounding);
    std::vector<double> costs;
    for (const Merge& merge : merges_) {
        const auto [one, other] = forest.merge(merge);
        if (one.weight > 0.0 && other.weight > 0.0 &&
            squared_gap(merge, one.weight, other.weight) > rounding) {
            costs.push_back(-merge.height);
        }
    }
    std::reverse(costs.begin(), costs.end());
    return costs;
}

}  // namespace resonart
