#include "resonart/predict.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <utility>

namespace resonart {

void predict(const AnyNetwork& network, const Rows& rows, double vigilance, Workers& workers,
             Label* labels) {
    network.check(rows, workers);
    const auto& records = network.categories().records;
    std::fill_n(labels, rows.count(), kNoCluster);
    network.query(rows, {false, vigilance}, workers, [&](std::size_t row, const auto& best) {
        labels[row] = best.empty() ? kNoCluster : records[best[0].category].cluster;
    });
}

void classify(const AnyNetwork& network, const Rows& rows, Workers& workers, std::int64_t* classes,
              double* matches) {
    network.check(rows, workers);
    const auto& records = network.categories().records;
    std::fill_n(classes, rows.count(), records.empty() ? kNoClass : records[0].class_index);
    std::fill_n(matches, matches == nullptr ? 0 : rows.count(),
                std::numeric_limits<double>::quiet_NaN());
    network.query(rows, {}, workers, [&](std::size_t row, const auto& best) {
        if (!best.empty()) {
            classes[row] = records[best[0].category].class_index;
            if (matches != nullptr) {
                matches[row] = best[0].match;
            }
        }
    });
}

void nearest(const AnyNetwork& network, const Rows& rows, std::size_t count, Workers& workers,
             Label* clusters, double* matches) {
    network.check(rows, workers);
    const auto& records = network.categories().records;
    std::fill_n(clusters, clusters == nullptr ? 0 : rows.count() * count, kNoCluster);
    std::fill_n(matches, rows.count() * count, 0.0);
    const auto take = [&](std::size_t row, const auto& best) {
        for (std::size_t rank = 0; rank < best.size(); ++rank) {
            matches[(row * count) + rank] = best[rank].match;
            if (clusters != nullptr) {
                clusters[(row * count) + rank] = records[best[rank].category].cluster;
            }
        }
    };
    network.query(rows, {true, -kInfinity, count, true}, workers, take);
}

void outlier_scores(const AnyNetwork& network, const Rows& rows, Workers& workers, double* scores) {
    constexpr std::size_t kMostClusters = 16;
    network.check(rows, workers);
    const auto& records = network.categories().records;
    const bool has_joined = network.facts().has_joined;
    std::unordered_map<Label, std::int64_t> joined_sizes;
    std::int64_t total = 0;
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    for (const CategoryRecord& record : records) {
        total += record.size;
        least = std::min(least, std::max<std::int64_t>(record.size, 1));
        if (has_joined) {
            joined_sizes[record.cluster] += record.size;
        }
    }
    const double fifth = static_cast<double>(total) / 5;
    const auto count = std::min(kMostClusters, static_cast<std::size_t>(total / 5 / least) + 1);
    std::fill_n(scores, rows.count(), 1.0);
    const auto take = [&](std::size_t row, const auto& best) {
        double reached = 0;
        double sum = 0;
        for (const Node<double>& node : best) {
            const CategoryRecord& record = records[node.category];
            const auto size = has_joined ? joined_sizes.at(record.cluster) : record.size;
            const double weight = std::min(static_cast<double>(size), fifth - reached);
            sum += weight * node.match;
            reached += weight;
        }
        // The rows of the clusters that were not found share nothing with this one.
        scores[row] = 1 - (sum > 0 ? sum / (best.size() < count ? fifth : reached) : 0);
    };
    network.query(rows, {true, -kInfinity, count, true}, workers, take);
}

Neighbours neighbours(const AnyNetwork& network, const Rows& rows, const Query& query,
                      Workers& workers) {
    network.check(rows, workers);
    std::vector<std::vector<Node<double>>> answers(rows.count());
    network.query(rows, query, workers,
                  [&](std::size_t row, const auto& best) { answers[row] = best; });
    Neighbours found{{}, {}, {0}};
    for (auto& answer : answers) {
        for (const Node<double>& node : std::exchange(answer, {})) {
            found.values.push_back(query.ranks_by_match ? node.match : node.choice);
            found.ids.push_back(network.categories().records[node.category].id);
        }
        found.starts.push_back(static_cast<std::int64_t>(found.ids.size()));
    }
    return found;
}

void match_samples(const AnyNetwork& network, const Rows& rows, const Label* labels,
                   Workers& workers, double* matches) {
    network.check(rows, workers);
    const CategoryTable& table = network.categories();
    std::unordered_map<Label, std::vector<Category>> joined;
    for (Category category = 0, end = network.facts().has_joined ? table.size() : 0; category < end;
         ++category) {
        joined[table.records[category].cluster].push_back(category);
    }
    const auto list = [&](std::size_t row, std::vector<Category>& categories) {
        if (const auto found = joined.find(labels[row]); found != joined.end()) {
            categories = found->second;
        } else if (const auto alone = table.find(labels[row]); alone && joined.empty()) {
            categories.push_back(*alone);
        } else if (labels[row] != kNoCluster) {
            throw std::invalid_argument("row " + std::to_string(row) + " has the label " +
                                        std::to_string(labels[row]) +
                                        ", and no cluster has that id");
        }
    };
    network.match(rows, list, workers, matches);
}

}  // namespace resonart
