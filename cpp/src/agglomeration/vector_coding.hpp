// A group of vectors as a payload: the scatter about its centre, and then the centre as floats.
//
// Every value lies on a grid of 2^-24. So sums of rows, and products of unit vectors, are exact in
// a double whatever their order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "resonart/agglomeration/linkage.hpp"
#include "resonart/data/spaces.hpp"

namespace resonart {

inline float on_grid(double value) {
    constexpr double kShift = 0x1.8p28;  // Its last bit is 2^-24.
    return static_cast<float>((value + kShift) - kShift);
}

inline double scatter_of(const Group& group) { return *group.payload<double>(); }
inline const float* values_of(const Group& group) { return group.payload<float>() + 2; }

/// A sparse centre's features follow its values.
inline const Feature* features_of(const Group& group) {
    return group.payload<Feature>() + 2 + group.entries;
}

inline float* append_payload(Group group, double scatter, std::size_t quads, Chunk& chunk) {
    group.words = static_cast<std::uint32_t>(1 + divide_up(quads, 2));
    auto* payload = chunk.append<double>(group);
    *payload = scatter;
    return reinterpret_cast<float*>(payload + 1);
}

/// Ward's criterion, from two centres' counts and their squared distance.
inline double merge_cost(double left_count, double right_count, double squared_distance) {
    return left_count * right_count / (left_count + right_count) * squared_distance;
}

inline double squared_distance(double left_square, double right_square, double dot) {
    return std::max((left_square + right_square) - (2.0 * dot), 0.0);
}

struct DenseCoding : DenseSpace {
    using DenseSpace::DenseSpace;
    using DenseSpace::dot;

    void encode(Group group, double scatter, View centre, Chunk& chunk) const {
        group.entries = static_cast<std::uint32_t>(width());
        std::transform(centre.data, centre.data + width(),
                       append_payload(group, scatter, width(), chunk), on_grid);
    }

    void decode(const Group& group, Vector& centre) const {
        centre.resize(padded());
        kernels().to_doubles(ValueType::kFloat32, values_of(group), sizeof(float), width(),
                             centre.data());
    }

    [[nodiscard]] double dot(const Vector& point, const Group& group) const {
        thread_local Vector centre;
        centre.resize(padded());
        std::fill(centre.data() + width(), centre.data() + padded(), 0.0);
        decode(group, centre);
        return dot(point, centre);
    }

    /// Calls `visit(feature, value)` for each entry.
    template <class Visit>
    static void for_each(const Vector& point, const Visit& visit) {
        for (std::size_t feature = 0; feature < point.size(); ++feature) {
            visit(static_cast<Feature>(feature), point[feature]);
        }
    }

    class Sum {
       public:
        void add(const Vector& point) {
            total_.resize(point.size());
            for (std::size_t feature = 0; feature < point.size(); ++feature) {
                total_[feature] += on_grid(point[feature]);
            }
        }
        Vector take() { return std::exchange(total_, {}); }

       private:
        Vector total_;
    };
};

struct SparseCoding : SparseSpace {
    using SparseSpace::dot;
    using SparseSpace::SparseSpace;

    static void encode(Group group, double scatter, const SparseVector& centre, Chunk& chunk) {
        const auto is_kept = [](double value) { return on_grid(value) != 0.0F; };
        group.entries = static_cast<std::uint32_t>(
            std::count_if(centre.values.begin(), centre.values.end(), is_kept));
        float* values = append_payload(group, scatter, 2 * std::size_t{group.entries}, chunk);
        auto* features = reinterpret_cast<Feature*>(values + group.entries);
        for_each(centre, [&](Feature feature, double value) {
            if (is_kept(value)) {
                *features++ = feature;
                *values++ = on_grid(value);
            }
        });
    }

    static void decode(const Group& group, SparseVector& centre) {
        centre.features.assign(features_of(group), features_of(group) + group.entries);
        centre.values.assign(values_of(group), values_of(group) + group.entries);
    }

    static double dot(const SparseVector& point, const Group& group) {
        const Feature* first = features_of(group);
        const Feature* end = first + group.entries;
        const Feature* cursor = first;
        double sum = 0.0;
        for_each(point, [&](Feature feature, double value) {
            cursor = std::lower_bound(cursor, end, feature);
            sum += cursor != end && *cursor == feature ? value * values_of(group)[cursor - first]
                                                       : 0.0;
        });
        return sum;
    }

    template <class Visit>
    static void for_each(const SparseVector& point, const Visit& visit) {
        for (std::size_t entry = 0; entry < point.size(); ++entry) {
            visit(point.features[entry], point.values[entry]);
        }
    }

    class Sum {
       public:
        void add(const SparseVector& point) {
            for_each(point, [&](Feature feature, double value) {
                entries_.emplace_back(feature, on_grid(value));
            });
        }

        SparseVector take() {
            std::sort(entries_.begin(), entries_.end());
            SparseVector total;
            for (const auto& [feature, value] : std::exchange(entries_, {})) {
                if (total.size() == 0 || total.features.back() != feature) {
                    total.features.push_back(feature);
                    total.values.push_back(0.0);
                }
                total.values.back() += value;
            }
            return total;
        }

       private:
        std::vector<std::pair<Feature, float>> entries_;
    };
};

/// A group with its centre decoded.
template <class Coding>
struct Centre {
    Group group{};
    double scatter = 0.0;
    typename Coding::Point point;
    double square = 0.0;

    void read(const Coding& coding, const Group& coded, std::uint32_t count) {
        group = coded;
        group.weight = count;
        scatter = scatter_of(coded);
        coding.decode(coded, point);
        square = coding.dot(point, point);
    }

    // As the screens read it.
    [[nodiscard]] const auto* data() const { return point.data(); }
    operator const typename Coding::Point&() const { return point; }  // NOLINT(*-explicit-*)
};

/// The distinct groups, each with the count of its copies' rows, heaviest first.
using Counted = std::vector<std::pair<const Group*, std::uint32_t>>;

inline Counted join_copies(const Groups& ascending, Merges& merges) {
    Counted counted;
    for (const Group* group : ascending) {
        if (!counted.empty() && are_copies(*group, *counted.back().first)) {
            merges.push_back({group->key, 0.0, group->row, counted.back().first->row});
            counted.back().second += group->weight;
        } else {
            counted.emplace_back(group, group->weight);
        }
    }
    std::stable_sort(counted.begin(), counted.end(),
                     [](const auto& a, const auto& b) { return a.second > b.second; });
    return counted;
}

}  // namespace resonart
