// Each row's nearest centre, a block of rows at a time. A screen bounds x . z - |z|^2 / 2 for every
// pair. Where that leaves more than one centre in the running, the caller's exact score decides, so
// the screen cannot change a result.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <cstddef>
#include <tuple>
#include <vector>

#include "resonart/screens/product_bound.hpp"
#include "vector_coding.hpp"

namespace resonart {

/// For each row of a block.
template <std::size_t kRows>
struct Winners {
    Winners() { scores.fill(-kInfinity); }  // NOLINT(*-member-init): the search fills `centres`

    /// A row's centres must come in ascending order. The first wins a tie.
    void contest(std::size_t row, Category centre, double score) {
        is_tied[row] = score == scores[row] || (is_tied[row] && score < scores[row]);
        if (score > scores[row]) {
            centres[row] = centre;
            scores[row] = score;
        }
    }

    alignas(kAlignment) std::array<Category, kRows> centres;
    /// Known only where there was a contest.
    std::array<double, kRows> scores;
    std::bitset<kRows> is_tied;
};

template <class Coding>
class Nearest;

template <>
class Nearest<DenseCoding> {
   public:
    static constexpr std::size_t kBlockRows = kByteLanes;
    struct Block {
        RowLanes lanes;
        /// Covers the rounding of the exact scores.
        std::array<float, kBlockRows> slack{};
    };

    /// `typical` points say where the screen's origin is best put.
    Nearest(const DenseCoding& coding, const std::vector<Vector>& typical)
        : coding_(&coding),
          is_narrow_(coding.width() <= kWidestInFloats),
          basis_(centred(coding, typical)),
          bytes_(coding.width() * (is_narrow_ ? kQuad : 1)) {}

    void clear(Block& block) const { block.lanes.reset(divide_up(bytes_.columns(), kQuad)); }

    void add(const Vector& point, Block& block) const {
        thread_local AlignedVector<std::uint8_t> row;
        row.resize(bytes_.stride());
        const double* values = basis_.place(point.data()).values;
        const RowTerms<float> terms =
            is_narrow_ ? RowTerms<float>{0, 0, 0, as_floats(values, row.data()), 0}
                       : row_as_bytes(kernels(), values, coding_->width(), row.data());
        block.slack[block.lanes.view().count] =
            kExactSlack * (1.0F + (terms.length * terms.length) + basis_.origin_square());
        block.lanes.add(row.data(), terms);
    }

    /// After a block's last row.
    static void seal(Block& /*block*/) {}

    void aim_at(const std::vector<Vector>& centres, const Workers& workers) {
        terms_.resize(centres.size());
        while (bytes_.size() < centres.size()) {
            bytes_.append();
        }
        workers.for_each(centres.size(), 32, [&](std::size_t centre) {
            const double* values = basis_.place(centres[centre].data()).values;
            PrototypeTerms& terms = terms_[centre];
            if (is_narrow_) {
                terms = {};
                terms.error = static_cast<float>(kFloatSlack) * as_floats(values, bytes_[centre]);
            } else {
                terms = prototype_as_bytes(kernels(), values, coding_->width(), bytes_[centre]);
            }
            const double square = coding_->dot(values, values);
            terms.offset = static_cast<float>(square * (0.5 - kFloatSlack));
            terms.denominator = static_cast<float>(square * 3 * kFloatSlack);
        });
    }

    /// `score(row, centre)` is exact, and is the higher the nearer.
    template <class Score>
    [[nodiscard]] Winners<kBlockRows> find(const Block& block, const Score& score) const {
        thread_local AlignedVector<float> bounds;
        const auto count = static_cast<Category>(terms_.size());
        bounds.resize(std::max(bounds.size(), count * kByteLanes));
        std::array<float, kByteLanes> floors = block.slack;
        Winners<kBlockRows> winners;
        const ByteLanes lanes = block.lanes.view();
        const bool is_open = (is_narrow_ ? kernels().rank_floats : kernels().rank_bytes)(
            lanes, {bytes_[0], bytes_.stride(), 0, terms_.data()}, count,
            {bounds.data(), winners.centres.data(), floors.data()});
        auto contest = [&](Category centre, std::uint32_t lane, std::int32_t /*unused*/) {
            if (lane < lanes.count) {  // A spare lane may hold anything.
                winners.contest(lane, centre, score(lane, centre));
            }
        };
        if (is_open) {
            kernels().report_contenders(bounds.data(), count, floors.data(), report_to(contest));
        }
        return winners;
    }

   private:
    /// Floats take four times as long as bytes, but leave next to no contest.
    static constexpr std::size_t kWidestInFloats = 64;
    static constexpr float kExactSlack = 1e-11F;

    static Basis centred(const DenseCoding& coding, const std::vector<Vector>& points) {
        Table<double> some(coding.width());
        for (std::size_t index = 0; index < std::min<std::size_t>(points.size(), 30); ++index) {
            some.append(points[index].data());
        }
        return Basis::centred(some, coding.kernels());
    }

    [[nodiscard]] const Kernels& kernels() const { return coding_->kernels(); }

    /// Returns their length.
    float as_floats(const double* values, std::uint8_t* out) const {
        std::copy_n(values, coding_->padded(), reinterpret_cast<float*>(out));
        return static_cast<float>(coding_->length(values));
    }

    const DenseCoding* coding_;
    bool is_narrow_;
    Basis basis_;
    Table<std::uint8_t> bytes_;
    std::vector<PrototypeTerms> terms_;
};

/// The rows are indexed by feature, since they stay while the centres move.
template <>
class Nearest<SparseCoding> {
   public:
    static constexpr std::size_t kBlockRows = 2048;
    struct Block {
        std::size_t count = 0;
        /// Feature, row and value, until it is sealed.
        std::vector<std::tuple<Feature, Feature, double>> entries;
        /// Each one's values are its postings' weights, and its features their rows.
        SparseVector postings;
        /// The features that the rows have, and where each one's postings start.
        SparseVector present;
        std::vector<std::size_t> starts;
    };

    Nearest(const SparseCoding& coding, const SparseTable& /*typical*/) : coding_(&coding) {}

    static void clear(Block& block) { block = {}; }

    static void add(const SparseVector& point, Block& block) {
        SparseCoding::for_each(point, [&](Feature feature, double value) {
            block.entries.emplace_back(feature, block.count, value);
        });
        ++block.count;
    }

    static void seal(Block& block) {
        std::sort(block.entries.begin(), block.entries.end());
        for (const auto& [feature, row, value] : std::exchange(block.entries, {})) {
            if (block.starts.empty() || block.present.features.back() != feature) {
                block.present.features.push_back(feature);
                block.starts.push_back(block.postings.size());
            }
            block.postings.features.push_back(row);
            block.postings.values.push_back(value);
        }
        block.starts.push_back(block.postings.size());
    }

    /// They must outlive the search.
    void aim_at(const SparseTable& centres, const Workers& /*workers*/) {
        centres_ = &centres;
        halves_ = half_squares(*coding_, centres);
    }

    template <class Score>
    [[nodiscard]] Winners<kBlockRows> find(const Block& block, const Score& score) const {
        Winners<kBlockRows> winners;
        std::vector<double> products(block.count);
        std::vector<double> best(block.count, -kInfinity);
        std::vector<double> second = best;
        for (Category centre = 0; centre < centres_->size(); ++centre) {
            stop_if_cancelled();
            add_products(block, (*centres_)[centre], products);
            for (std::size_t row = 0; row < block.count; ++row) {
                const double product = std::exchange(products[row], 0.0) - halves_[centre];
                if (product > best[row]) {
                    winners.centres[row] = centre;
                }
                second[row] = std::max(second[row], std::min(best[row], product));
                best[row] = std::max(best[row], product);
            }
        }
        for (std::size_t row = 0; row < block.count; ++row) {
            for (Category centre = 0; best[row] - second[row] < 1e-9 && centre < centres_->size();
                 ++centre) {
                winners.contest(row, centre, score(row, centre));
            }
        }
        return winners;
    }

   private:
    static void add_products(const Block& block, const SparseVector& centre,
                             std::vector<double>& products) {
        for_each_shared(centre, block.present, [&](std::size_t entry, std::size_t list) {
            const double value = centre.values[entry];
            for (std::size_t at = block.starts[list]; at < block.starts[list + 1]; ++at) {
                products[block.postings.features[at]] += value * block.postings.values[at];
            }
        });
    }

    const SparseCoding* coding_;
    const SparseTable* centres_ = nullptr;
    std::vector<double> halves_;
};

}  // namespace resonart
