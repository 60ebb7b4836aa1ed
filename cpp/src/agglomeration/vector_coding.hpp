// A group of vectors as a payload: the scatter about its centre, and then the centre as floats.
//
// Every value lies on a grid of 2^-24, and weights are whole. So sums of rows are exact in a
// double, whatever their order.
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

inline float on_grid(double value) { return static_cast<float>((value + kGridShift) - kGridShift); }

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

/// Without its zeros.
template <class Coding>
SparseVector to_list(const typename Coding::Point& point) {
    SparseVector listed;
    Coding::for_each(point, [&](Feature feature, double value) {
        if (value != 0.0) {
            listed.features.push_back(feature);
            listed.values.push_back(value);
        }
    });
    return listed;
}

struct DenseCoding : DenseSpace {
    using DenseSpace::DenseSpace;
    using DenseSpace::dot;

    [[nodiscard]] std::size_t payload_words() const { return 1 + (padded() / 2); }

    void encode(Group group, double scatter, View centre, Chunk& chunk) const {
        kernels().to_grid(centre.data, padded(), append_payload(group, scatter, padded(), chunk));
    }

    void decode(const Group& group, Vector& centre) const {
        centre.resize(padded());
        kernels().to_doubles(ValueType::kFloat32, values_of(group), sizeof(float), padded(),
                             centre.data());
    }

    [[nodiscard]] double dot(View point, const Group& group) const {
        return kernels().dot_floats(point.data, values_of(group), padded());
    }

    void divide(double divisor, Vector& point) const {
        kernels().divide(point.data(), divisor, padded());
    }

    void from_list(const SparseVector& listed, Vector& point) const {
        point.assign(padded(), 0.0);
        for (std::size_t entry = 0; entry < listed.size(); ++entry) {
            point[listed.features[entry]] = listed.values[entry];
        }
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
        void add(const DenseCoding& coding, double weight, const Group& group) {
            total_.resize(coding.padded());
            coding.kernels().add_floats(weight, values_of(group), total_.size(), total_.data());
        }
        void add(const DenseCoding& coding, const Vector& other) {
            total_.resize(coding.padded());
            coding.blend(1.0, total_, 1.0, other, total_);
        }
        [[nodiscard]] const Vector& total() const { return total_; }

       private:
        Vector total_;
    };
};

struct SparseCoding : SparseSpace {
    using SparseSpace::dot;
    using SparseSpace::SparseSpace;

    static std::size_t payload_words() { return 0; }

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
        OrderedSum sum;
        const auto add = [&](std::size_t own, std::size_t other) {
            sum.add(point.features[own], point.values[own] * values_of(group)[other]);
        };
        const FeatureRange left(point);
        const FeatureRange right(features_of(group), group.entries);
        if (left.size <= right.size) {
            for_each_shared(left, right, add);
        } else {
            for_each_shared(right, left, [&](std::size_t i, std::size_t j) { add(j, i); });
        }
        return sum.total();
    }

    static void divide(double divisor, SparseVector& point) {
        for (double& value : point.values) {
            value /= divisor;
        }
    }

    static void from_list(const SparseVector& listed, SparseVector& point) { point = listed; }

    template <class Visit>
    static void for_each(const SparseVector& point, const Visit& visit) {
        for (std::size_t entry = 0; entry < point.size(); ++entry) {
            visit(point.features[entry], point.values[entry]);
        }
    }

    class Sum {
       public:
        void add(const SparseCoding& /*coding*/, double weight, const Group& group) {
            for (std::size_t entry = 0; entry < group.entries; ++entry) {
                pending_.emplace_back(features_of(group)[entry], weight * values_of(group)[entry]);
            }
            if (pending_.size() > total_.size() + 4096) {
                total();
            }
        }
        void add(const SparseCoding& /*coding*/, const SparseVector& other) {
            for_each(other,
                     [&](Feature feature, double value) { pending_.emplace_back(feature, value); });
        }

        /// One thread at a time may ask for it.
        const SparseVector& total() const {
            if (pending_.empty()) {
                return total_;
            }
            std::sort(pending_.begin(), pending_.end(),
                      [](const auto& a, const auto& b) { return a.first < b.first; });
            SparseVector added;
            for (const auto& [feature, value] : std::exchange(pending_, {})) {
                if (added.size() == 0 || added.features.back() != feature) {
                    added.features.push_back(feature);
                    added.values.push_back(0.0);
                }
                added.values.back() += value;
            }
            SparseVector both;
            blend(1.0, added, 1.0, total_, both);
            return total_ = to_list<SparseCoding>(both);
        }

       private:
        mutable std::vector<std::pair<Feature, double>> pending_;
        mutable SparseVector total_;
    };
};

/// The first `most` groups' centres.
template <class Coding>
std::vector<typename Coding::Point> decoded(const Coding& coding, const Groups& groups,
                                            std::size_t most = SIZE_MAX) {
    std::vector<typename Coding::Point> points(std::min(groups.size(), most));
    for (std::size_t index = 0; index < points.size(); ++index) {
        coding.decode(*groups[index], points[index]);
    }
    return points;
}

template <class Coding>
std::vector<double> half_squares(const Coding& coding,
                                 const std::vector<typename Coding::Point>& points) {
    std::vector<double> halves(points.size());
    std::transform(points.begin(), points.end(), halves.begin(),
                   [&](const auto& point) { return coding.dot(point, point) / 2; });
    return halves;
}

/// Squared.
template <class Coding>
double distance_between(const Coding& coding, const typename Coding::Point& left,
                        const typename Coding::Point& right) {
    return squared_distance(coding.dot(left, left), coding.dot(right, right),
                            coding.dot(left, right));
}

inline double total_weight(const Groups& groups) {
    double total = 0.0;
    for (const Group* group : groups) {
        total += group->weight;
    }
    return total;
}

/// From the sums of some rows, and of their squared lengths. The header has their weight.
template <class Coding>
void encode_mean(const Coding& coding, const Group& header, typename Coding::Point sum,
                 double squares, Chunk& chunk) {
    coding.divide(header.weight, sum);
    coding.encode(header, std::max(squares - (header.weight * coding.dot(sum, sum)), 0.0), sum,
                  chunk);
}

/// The members as one group, with the header's key and row.
template <class Coding>
void encode_mean(const Coding& coding, Group header, const Groups& members, Chunk& chunk) {
    typename Coding::Sum sum;
    typename Coding::Point point;
    double squares = 0.0;
    for (const Group* member : members) {
        coding.decode(*member, point);
        sum.add(coding, member->weight, *member);
        squares += (member->weight * coding.dot(point, point)) + scatter_of(*member);
    }
    header.weight = static_cast<std::uint32_t>(total_weight(members));
    encode_mean(coding, header, sum.total(), squares, chunk);
}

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
