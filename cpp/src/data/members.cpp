#include "resonart/data/members.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "resonart/runtime/dispatch.hpp"

namespace resonart {
namespace {

/// Each cluster's rows, in ascending order.
struct Membership {
    Membership(const Label* labels, std::size_t count, std::size_t clusters)
        : starts(clusters + 2) {
        for (std::size_t row = 0; row < count; ++row) {
            if (labels[row] < kNoCluster || labels[row] >= static_cast<Label>(clusters)) {
                throw std::invalid_argument("a label names no cluster");
            }
            starts[labels[row] + 2] += labels[row] == kNoCluster ? 0 : 1;
        }
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        rows.resize(starts.back());
        for (std::size_t row = 0; row < count; ++row) {
            if (labels[row] != kNoCluster) {
                rows[starts[labels[row] + 1]++] = row;
            }
        }
    }

    std::vector<std::size_t> starts;
    std::vector<std::size_t> rows;
};

/// Reads a row's features as small numbers, by which a column's sum is found.
class ColumnReader {
   public:
    ColumnReader(const Rows& rows, const Kernels& kernels)
        : rows_(rows),
          kernels_(kernels),
          words_(rows.width() <= kWidestBitLanes ? divide_up(rows.width(), kWordBits) : 0),
          listed_((words_ * kWordBits) + 8),
          padded_(Table<Word>::padded(words_)) {}

    [[nodiscard]] std::size_t columns() const {
        return words_ == 0 ? column_of_.size() : rows_.width();
    }

    void forget() { column_of_ = {}; }

    void append(std::size_t row, std::vector<Feature>& columns) {
        if (words_ == 0) {
            rows_.read_nonzeros(row, Domain::kBinary, kernels_, ones_);
            for (const Feature feature : ones_.features) {
                const auto next = static_cast<Feature>(column_of_.size());
                columns.push_back(column_of_.try_emplace(feature, next).first->second);
            }
            return;
        }
        rows_.read_bits(row, kernels_, padded_.data());
        kernels_.list_features(padded_.data(), words_, listed_.data());
        const std::uint32_t ones = kernels_.overlap(padded_.data(), padded_.data(), padded_.size());
        columns.insert(columns.end(), listed_.begin(), listed_.begin() + ones);
    }

   private:
    const Rows& rows_;
    const Kernels& kernels_;
    /// 0 for rows too wide to pack.
    std::size_t words_;
    std::vector<std::uint16_t> listed_;
    AlignedVector<Word> padded_;
    SparseVector ones_;
    std::unordered_map<Feature, Feature> column_of_;
};

class Centrality {
   public:
    Centrality(const Rows& rows, const Kernels& kernels) : rows_(rows), reader_(rows, kernels) {}

    std::size_t most_central(const std::size_t* members, std::size_t count) {
        reader_.forget();
        double all_ones = 0.0;
        for (std::size_t first = 0; first < count; first += ends_.size()) {
            read(members + first, count - first);
            sums_.resize(std::max(sums_.size(), reader_.columns()));
            for (const Feature column : columns_) {
                ++sums_[column];
            }
            all_ones += static_cast<double>(columns_.size());
        }
        const bool was_read_whole = ends_.size() == count;
        std::size_t best = 0;
        double highest = -1.0;
        for (std::size_t first = 0; first < count; first += ends_.size()) {
            if (!was_read_whole) {
                read(members + first, count - first);
            }
            for (std::size_t member = 0, entry = 0; member < ends_.size(); ++member) {
                const auto ones = static_cast<double>(ends_[member] - entry);
                std::uint64_t sum = 0;
                for (; entry < ends_[member]; ++entry) {
                    sum += sums_[columns_[entry]];
                }
                const double shared = static_cast<double>(sum) - ones;
                const double similarity =
                    shared / ((static_cast<double>(count - 2) * ones) + all_ones - shared);
                if (similarity > highest) {
                    highest = similarity;
                    best = first + member;
                }
            }
        }
        if (was_read_whole) {
            std::for_each(columns_.begin(), columns_.end(), [&](Feature at) { sums_[at] = 0; });
        } else {
            sums_.clear();
        }
        return members[best];
    }

   private:
    /// Reads as many of the members as stay in the cache.
    void read(const std::size_t* members, std::size_t count) {
        constexpr std::size_t kMostEntries = std::size_t{1} << 17U;
        constexpr std::size_t kAhead = 4;
        columns_.clear();
        ends_.clear();
        for (std::size_t member = 0; member < count && columns_.size() < kMostEntries; ++member) {
            stop_if_cancelled();
            if (member + kAhead < count) {
                rows_.prefetch(members[member + kAhead]);
            }
            reader_.append(members[member], columns_);
            ends_.push_back(columns_.size());
        }
    }

    const Rows& rows_;
    ColumnReader reader_;
    std::vector<Feature> columns_;
    std::vector<std::size_t> ends_;
    std::vector<std::uint64_t> sums_;
};

}  // namespace

std::vector<std::int64_t> central_members(const Rows& rows, const Label* labels,
                                          std::size_t clusters, const Workers& workers) {
    const Membership membership(labels, rows.count(), clusters);
    const Kernels& kernels = choose_kernels();
    std::vector<std::int64_t> central(clusters, -1);
    const std::size_t grain = std::clamp<std::size_t>(clusters / (64 * workers.threads()), 1, 256);
    workers.for_ranges(clusters, grain, [&](std::size_t from, std::size_t to) {
        Centrality centrality(rows, kernels);
        for (std::size_t cluster = from; cluster < to; ++cluster) {
            const std::size_t* members = membership.rows.data() + membership.starts[cluster];
            const std::size_t count = membership.starts[cluster + 1] - membership.starts[cluster];
            if (count > 0) {  // Of two members, each is as central as the other.
                central[cluster] = static_cast<std::int64_t>(
                    count <= 2 ? members[0] : centrality.most_central(members, count));
            }
        }
    });
    return central;
}

}  // namespace resonart
