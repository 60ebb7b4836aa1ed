#include "last_merges.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "vector_coding.hpp"

namespace resonart {
namespace {

/// The mean silhouette (Rousseeuw 1987) of the rows. Two groups' rows are taken to lie at their
/// root mean square distance, so it is exact where each group is one row.
class Silhouette {
   public:
    Silhouette(const std::vector<Group>& groups, const std::vector<double>& scatters,
               std::vector<double> squared_distances)
        : size_(groups.size()), sums_(std::move(squared_distances)), cluster_of_(size_) {
        std::iota(cluster_of_.begin(), cluster_of_.end(), 0);
        std::vector<double> variances;
        for (std::size_t group = 0; group < size_; ++group) {
            variances.push_back(scatters[group] / counts_.emplace_back(groups[group].weight));
            rows_ += groups[group].weight;
        }
        for (std::size_t from = 0; from < size_; ++from) {
            double* sums = &sums_[from * size_];
            for (std::size_t to = 0; to < size_; ++to) {
                sums[to] = counts_[from] * std::sqrt(sums[to] + (variances[from] + variances[to]));
            }
            sums[from] = std::sqrt(2.0 * scatters[from] * (counts_[from] - 1.0));
        }
    }

    [[nodiscard]] std::size_t rows() const { return rows_; }

    void merge(std::size_t kept, std::size_t ended) {
        for (std::size_t group = 0; group < size_; ++group) {
            sums_[(kept * size_) + group] += sums_[(ended * size_) + group];
            cluster_of_[group] = cluster_of_[group] == ended ? kept : cluster_of_[group];
        }
    }

    /// Rows of small clusters score 0, and are no other row's neighbour. None unless two clusters
    /// are left then.
    [[nodiscard]] std::optional<double> mean(const std::vector<Group>& groups,
                                             const std::vector<std::size_t>& clusters) const {
        const std::size_t least = std::max<std::size_t>(least_cluster(rows_, clusters.size()), 2);
        std::vector<double> nearest(size_, kInfinity);
        for (const std::size_t cluster : clusters) {
            const double count = groups[cluster].weight;
            for (std::size_t group = 0; group < size_ && groups[cluster].weight >= least; ++group) {
                const double distance = sums_[(cluster * size_) + group] / count;
                nearest[group] = cluster_of_[group] == cluster ? nearest[group]
                                                               : std::min(nearest[group], distance);
            }
        }
        if (*std::max_element(nearest.begin(), nearest.end()) == kInfinity) {
            return std::nullopt;
        }
        double total = 0.0;
        for (std::size_t group = 0; group < size_; ++group) {
            if (const std::uint32_t count = groups[cluster_of_[group]].weight; count >= least) {
                const double own = sums_[(cluster_of_[group] * size_) + group] / (count - 1);
                total += counts_[group] * (nearest[group] - own) /
                         std::max({nearest[group], own, 1e-300});
            }
        }
        return total / static_cast<double>(rows_);
    }

   private:
    std::size_t size_;
    std::size_t rows_ = 0;
    std::vector<double> counts_;
    /// For each cluster and each group: one row of the group's distances to the cluster's rows.
    std::vector<double> sums_;
    std::vector<std::size_t> cluster_of_;
};

/// Each count up to 32, and then 16 to each doubling.
bool is_scored(std::size_t clusters) {
    while (clusters >= 32 && clusters % 2 == 0) {
        clusters /= 2;
    }
    return clusters < 32;
}

}  // namespace

Scores merge_cheapest_first(std::vector<Group> groups, const std::vector<double>& scatters,
                            std::vector<double> products, Merges& merges) {
    const std::size_t size = groups.size();
    std::vector<double> table = std::move(products);
    const auto cell = [&](std::size_t i, std::size_t j) -> double& {
        return table[(std::min(i, j) * size) + std::max(i, j)];
    };
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = i + 1; j < size; ++j) {
            table[(j * size) + i] = cell(i, j) =
                squared_distance(cell(i, i), cell(j, j), cell(i, j));
        }
    }
    Silhouette silhouette(groups, scatters, table);
    std::vector<std::size_t> live(size);
    std::iota(live.begin(), live.end(), 0);
    // Each group's cheapest merge with a later one. From here on, the table holds costs.
    std::vector<std::pair<double, std::size_t>> cheapest(size);
    const auto find_cheapest = [&](std::size_t i) {
        cheapest[i] = {kInfinity, i};
        for (auto j = std::upper_bound(live.begin(), live.end(), i); j != live.end(); ++j) {
            cheapest[i] = std::min(cheapest[i], {cell(i, *j), *j});
        }
    };
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = i + 1; j < size; ++j) {
            cell(i, j) = merge_cost(groups[i].weight, groups[j].weight, cell(i, j));
        }
        find_cheapest(i);
    }
    Scores scores;
    while (live.size() > 1) {
        stop_if_cancelled();
        if (is_scored(live.size()) && 2 * live.size() <= silhouette.rows()) {
            if (const auto mean = silhouette.mean(groups, live)) {
                scores[live.size()] = *mean;
            }
        }
        const std::size_t kept = *std::min_element(live.begin(), live.end(), [&](auto a, auto b) {
            return cheapest[a].first < cheapest[b].first;
        });
        const auto [cost, ended] = cheapest[kept];
        merges.push_back({groups[ended].key, -cost, groups[ended].row, groups[kept].row});
        silhouette.merge(kept, ended);
        live.erase(std::lower_bound(live.begin(), live.end(), ended));
        const double left = groups[kept].weight;
        const double right = groups[ended].weight;
        groups[kept].weight += groups[ended].weight;
        for (const std::size_t other : live) {
            if (const double count = groups[other].weight; other != kept) {  // Lance and Williams.
                const double parts =
                    ((left + count) * cell(other, kept)) + ((right + count) * cell(other, ended));
                cell(other, kept) = std::max(parts - (count * cost), 0.0) / (left + right + count);
            }
        }
        for (const std::size_t other : live) {
            if (cheapest[other].second == kept || cheapest[other].second == ended) {
                find_cheapest(other);
            } else if (other < kept) {
                cheapest[other] = std::min(cheapest[other], {cell(other, kept), kept});
            }
        }
    }
    merges.push_back({groups[0].key, 0.0, groups[0].row, groups[0].row});
    return scores;
}

}  // namespace resonart
