#include "last_merges.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "vector_coding.hpp"

namespace resonart {

std::vector<double> all_products(const DenseCoding& coding, const std::vector<Vector>& points,
                                 const Workers& workers) {
    const std::size_t size = points.size();
    std::vector<double> products(size * size);
    workers.for_ranges(size, size < 64 ? 64 : 8, [&](std::size_t from, std::size_t to) {
        stop_if_cancelled();
        for (std::size_t j = from; j < size; ++j) {
            for (std::size_t i = from; i < std::min(to, j + 1); ++i) {
                products[(i * size) + j] = coding.dot(points[i], points[j]);
            }
        }
    });
    return products;
}

/// Feature by feature, so that a pair costs by what it shares. Products of values on the grid
/// are exact, so the order of their sum does not matter.
std::vector<double> all_products(const SparseCoding& /*coding*/, const SparseTable& points,
                                 const Workers& workers) {
    using Entry = std::tuple<Feature, std::uint32_t, float>;
    std::vector<Entry> entries;
    for (std::uint32_t index = 0; index < points.size(); ++index) {
        SparseCoding::for_each(points[index], [&](Feature feature, double value) {
            entries.emplace_back(feature, index, static_cast<float>(value));
        });
    }
    std::sort(entries.begin(), entries.end());
    std::vector<double> products(points.size() * points.size());
    workers.for_each(points.size(), 8, [&](std::size_t i) {
        SparseCoding::for_each(points[i], [&](Feature feature, double value) {
            auto other = std::lower_bound(entries.begin(), entries.end(),
                                          Entry{feature, static_cast<std::uint32_t>(i), -2.0F});
            for (; other != entries.end() && std::get<0>(*other) == feature; ++other) {
                products[(i * points.size()) + std::get<1>(*other)] += value * std::get<2>(*other);
            }
        });
    });
    return products;
}

void merge_cheapest_first(std::vector<Group> groups, std::vector<double> products, Merges& merges) {
    const std::size_t size = groups.size();
    std::vector<double> table = std::move(products);
    const auto cell = [&](std::size_t i, std::size_t j) -> double& {
        return table[(std::min(i, j) * size) + std::max(i, j)];
    };
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = i + 1; j < size; ++j) {
            cell(i, j) = squared_distance(cell(i, i), cell(j, j), cell(i, j));
        }
    }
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
    while (live.size() > 1) {
        stop_if_cancelled();
        const std::size_t kept = *std::min_element(live.begin(), live.end(), [&](auto a, auto b) {
            return cheapest[a].first < cheapest[b].first;
        });
        const auto [cost, ended] = cheapest[kept];
        merges.push_back({groups[ended].key, -cost, groups[ended].row, groups[kept].row});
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
}

}  // namespace resonart
