#include "last_merges.hpp"

#include <algorithm>
#include <array>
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

namespace {

/// The place of the first of the lowest. Four running minima need not wait for each other.
std::size_t place_of_lowest(const double* values, std::size_t count) {
    std::array<double, 4> lows{kInfinity, kInfinity, kInfinity, kInfinity};
    std::size_t index = 0;
    for (; index + lows.size() <= count; index += lows.size()) {
        for (std::size_t lane = 0; lane < lows.size(); ++lane) {
            lows[lane] = values[index + lane] < lows[lane] ? values[index + lane] : lows[lane];
        }
    }
    for (; index < count; ++index) {
        lows[0] = std::min(lows[0], values[index]);
    }
    return static_cast<std::size_t>(
        std::find(values, values + count, *std::min_element(lows.begin(), lows.end())) - values);
}

}  // namespace

void merge_cheapest_first(std::vector<Group> groups, std::vector<double> products, Merges& merges) {
    // The table becomes one of costs, in both triangles. What cannot merge costs infinity.
    std::vector<double> table = std::move(products);
    const std::size_t size = groups.size();
    std::vector<double> weights(size);
    std::vector<double> squares(size);
    for (std::size_t i = 0; i < size; ++i) {
        weights[i] = groups[i].weight;
        squares[i] = table[i * (size + 1)];
    }
    // Each group's cheapest merge with a later one.
    std::vector<double> cheapest(size, kInfinity);
    std::vector<std::size_t> partners(size);
    const auto find_cheapest = [&](std::size_t i) {
        partners[i] = i + place_of_lowest(&table[i * (size + 1)], size - i);
        cheapest[i] = table[(i * size) + partners[i]];
    };
    for (std::size_t i = 0; i < size; ++i) {
        double* costs = &table[i * size];
        for (std::size_t j = i + 1; j < size; ++j) {
            costs[j] = merge_cost(weights[i], weights[j],
                                  squared_distance(squares[i], squares[j], costs[j]));
        }
        for (std::size_t j = 0; j < i; ++j) {
            costs[j] = table[(j * size) + i];
        }
        costs[i] = kInfinity;
        find_cheapest(i);
    }
    std::vector<std::size_t> live(size);
    std::iota(live.begin(), live.end(), 0);
    while (live.size() > 1) {
        stop_if_cancelled();
        const std::size_t kept = place_of_lowest(cheapest.data(), size);
        const std::size_t ended = partners[kept];
        const double cost = cheapest[kept];
        merges.push_back({groups[ended].key, -cost, groups[ended].row, groups[kept].row});
        live.erase(std::lower_bound(live.begin(), live.end(), ended));
        cheapest[ended] = kInfinity;
        const double left = weights[kept];
        const double right = weights[ended];
        weights[kept] += right;
        double* joint = &table[kept * size];
        const double* gone = &table[ended * size];
        for (const std::size_t other : live) {  // Lance and Williams's update.
            const double count = weights[other];
            const double parts = ((left + count) * joint[other]) + ((right + count) * gone[other]);
            joint[other] = std::max(parts - (count * cost), 0.0) / (left + right + count);
            table[(other * size) + kept] = joint[other];
            table[(other * size) + ended] = kInfinity;
        }
        for (const std::size_t other : live) {
            if (partners[other] == kept || partners[other] == ended ||
                (joint[other] <= cheapest[other] && other < kept)) {
                find_cheapest(other);
            }
        }
    }
    merges.push_back({groups[0].key, 0.0, groups[0].row, groups[0].row});
}

}  // namespace resonart
