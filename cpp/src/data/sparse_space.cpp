#include <algorithm>
#include <array>
#include <utility>

#include "resonart/data/spaces.hpp"

namespace resonart {
namespace {

void add_entry(SparseVector& vector, Feature feature, double value) {
    vector.features.push_back(feature);
    vector.values.push_back(value);
}

}  // namespace

double SparseSpace::dot(const Point& left, const Point& right) {
    OrderedSum sum;
    for_each_shared(left, right, [&](std::size_t i, std::size_t j) {
        sum.add(left.features[i], left.values[i] * right.values[j]);
    });
    return sum.total();
}

bool SparseSpace::normalise(Point& vector) const {
    const double norm = safe_length(vector.values, [&] {
        OrderedSum sum;
        for (std::size_t entry = 0; entry < vector.size(); ++entry) {
            sum.add(vector.features[entry], vector.values[entry] * vector.values[entry]);
        }
        return sum.total();
    });
    std::vector<double>& values = vector.values;
    values.resize(Table<double>::padded(vector.size()));  // The kernel takes whole cache lines.
    kernels().divide(values.data(), norm > 0.0 ? norm : 1.0, values.size());
    auto kept =
        static_cast<std::size_t>(std::find(values.begin(), values.end(), 0.0) - values.begin());
    for (std::size_t entry = kept; entry < vector.size(); ++entry) {
        vector.features[kept] = vector.features[entry];
        values[kept] = values[entry];
        kept += values[kept] == 0.0 ? 0 : 1;
    }
    vector.features.resize(kept);
    values.resize(kept);
    return norm > 0.0;
}

void SparseSpace::suppress(const Point& values, const Point& gate, double threshold, Point& out) {
    Point kept;
    for_each_shared(values, gate, [&](std::size_t i, std::size_t j) {
        if (std::abs(gate.values[j]) > threshold) {
            add_entry(kept, values.features[i], values.values[i]);
        }
    });
    out = std::move(kept);
}

void SparseSpace::blend(double left_share, const Point& left, double right_share,
                        const Point& right, Point& out) {
    out.features.resize(left.size() + right.size());
    out.values.resize(out.size());
    std::size_t j = 0;
    std::size_t written = 0;
    // In whole runs, since a prototype may have a thousand times the entries of a row.
    const auto take_right_before = [&](std::size_t end) {
        const Feature* first = right.data() + j;
        const auto run = static_cast<std::size_t>(
            std::lower_bound(first, right.data() + right.size(), end) - first);
        std::copy_n(first, run, out.features.data() + written);
        std::transform(right.values.data() + j, right.values.data() + j + run,
                       out.values.data() + written,
                       [=](double value) { return right_share * value; });
        j += run;
        written += run;
    };
    for (std::size_t i = 0; i < left.size(); ++i) {
        take_right_before(left.features[i]);
        const bool is_shared = j < right.size() && right.features[j] == left.features[i];
        out.features[written] = left.features[i];
        out.values[written++] =
            (left_share * left.values[i]) + (is_shared ? right_share * right.values[j++] : 0.0);
    }
    take_right_before(kMostFeatures);
    out.features.resize(written);
    out.values.resize(written);
}

bool SparseSpace::overwrite(Point& row, const Point& vector) {
    if (row.features == vector.features && row.values == vector.values) {
        return false;
    }
    // Room first, so that running out of memory cannot leave half a row.
    make_room(row.features, vector.size() - std::min(vector.size(), row.size()));
    make_room(row.values, vector.size() - std::min(vector.size(), row.size()));
    row = vector;
    return true;
}

}  // namespace resonart
