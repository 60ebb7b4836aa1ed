#include "resonart/data/members.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "resonart/runtime/dispatch.hpp"

namespace resonart {

Membership::Membership(const Label* labels, std::size_t count, std::size_t clusters)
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

namespace {

/// Reads a row's features as small numbers, by which a column's sum is found.
class ColumnReader {
   public:
    ColumnReader(const Rows& rows, const Kernels& kernels)
        : reader_(rows, kernels), width_(rows.width() <= kWidestBitLanes ? rows.width() : 0) {}

    [[nodiscard]] std::size_t columns() const { return width_ == 0 ? features_.size() : width_; }
    [[nodiscard]] Feature feature_of(Feature column) const {
        return width_ == 0 ? features_[column] : column;
    }

    void forget() {
        if (!features_.empty()) {
            column_of_ = {};
            features_.clear();
        }
    }

    void append(std::size_t row, std::vector<Feature>& columns) {
        std::size_t entry = columns.size();
        reader_.append(row, columns);
        for (; width_ == 0 && entry < columns.size(); ++entry) {
            const auto [found, is_new] =
                column_of_.try_emplace(columns[entry], static_cast<Feature>(features_.size()));
            if (is_new) {
                features_.push_back(columns[entry]);
            }
            columns[entry] = found->second;
        }
    }

   private:
    FeatureReader reader_;
    /// 0 for rows too wide for a sum of every column.
    std::size_t width_;
    std::unordered_map<Feature, Feature> column_of_;
    std::vector<Feature> features_;
};

class Centrality {
   public:
    Centrality(const Rows& rows, const Kernels& kernels) : rows_(rows), reader_(rows, kernels) {}

    void summarise(const std::size_t* members, std::size_t count, std::size_t cluster,
                   MemberSummaries& summaries) {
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
        double largest = 0.0;
        for (std::size_t first = 0; first < count; first += ends_.size()) {
            if (!was_read_whole) {
                read(members + first, count - first);
            }
            for (std::size_t member = 0, entry = 0; member < ends_.size(); ++member) {
                const auto ones = static_cast<double>(ends_[member] - entry);
                largest = std::max(largest, ones);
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
        summaries.central[cluster] = static_cast<std::int64_t>(members[best]);
        if (!summaries.templates.empty()) {
            summaries.largest[cluster] = largest;
            const auto shared_end =
                std::stable_partition(columns_.data(), columns_.data() + ends_[0],
                                      [&](Feature column) { return sums_[column] == count; });
            std::vector<Feature>& shared = summaries.templates[cluster].features;
            shared.assign(columns_.data(), shared_end);
            for (Feature& column : shared) {
                column = reader_.feature_of(column);
            }
        }
        if (was_read_whole) {
            std::for_each(columns_.begin(), columns_.end(),
                          [&](Feature column) { sums_[column] = 0; });
        } else {
            sums_.clear();
        }
    }

   private:
    /// Reads as many of the members as stay in the cache.
    void read(const std::size_t* members, std::size_t count) {
        constexpr std::size_t kMostEntries = std::size_t{1} << 17U;
        constexpr std::size_t kAhead = 8;
        columns_.clear();
        ends_.clear();
        std::size_t fetched = 0;
        for (std::size_t member = 0; member < count && columns_.size() < kMostEntries; ++member) {
            stop_if_cancelled();
            for (; fetched < std::min(member + kAhead, count); ++fetched) {
                rows_.prefetch(members[fetched]);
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

FeatureReader::FeatureReader(const Rows& rows, const Kernels& kernels)
    : rows_(rows),
      kernels_(kernels),
      words_(rows.width() <= kWidestBitLanes && !rows.is_sparse()
                 ? divide_up(rows.width(), kWordBits)
                 : 0),
      listed_((words_ * kWordBits) + 8),
      padded_(Table<Word>::padded(words_)) {}

void FeatureReader::append(std::size_t row, std::vector<Feature>& features) {
    if (words_ == 0) {
        rows_.read_nonzeros(row, Domain::kBinary, kernels_, ones_);
        features.insert(features.end(), ones_.features.begin(), ones_.features.end());
        return;
    }
    rows_.read_bits(row, kernels_, padded_.data());
    kernels_.list_features(padded_.data(), words_, listed_.data());
    const std::uint32_t ones = kernels_.overlap(padded_.data(), padded_.data(), padded_.size());
    features.insert(features.end(), listed_.begin(), listed_.begin() + ones);
}

namespace {

MemberSummaries blank_summaries(std::size_t clusters, bool with_templates) {
    const std::size_t templates = with_templates ? clusters : 0;
    return {std::vector<std::int64_t>(clusters, kNoRow), SparseTable(templates),
            std::vector<double>(templates), std::vector<std::int64_t>(clusters),
            std::vector<std::int64_t>(clusters, kNoRow)};
}

MemberSummaries summarise_at_once(const Rows& rows, const Label* labels, std::size_t clusters,
                                  bool with_templates, const Workers& workers) {
    const Membership membership(labels, rows.count(), clusters);
    const Kernels& kernels = choose_kernels();
    MemberSummaries summaries = blank_summaries(clusters, with_templates);
    const std::size_t grain = std::clamp<std::size_t>(clusters / (64 * workers.threads()), 1, 256);
    workers.for_ranges(clusters, grain, [&](std::size_t from, std::size_t to) {
        Centrality centrality(rows, kernels);
        for (std::size_t cluster = from; cluster < to; ++cluster) {
            const std::size_t* members = membership.rows.data() + membership.starts[cluster];
            const std::size_t count = membership.starts[cluster + 1] - membership.starts[cluster];
            summaries.sizes[cluster] = static_cast<std::int64_t>(count);
            summaries.last_rows[cluster] =
                count > 0 ? static_cast<std::int64_t>(members[count - 1]) : kNoRow;
            if (count > (with_templates ? 0 : 2)) {
                centrality.summarise(members, count, cluster, summaries);
            } else if (count > 0) {  // Of two members, each is as central as the other.
                summaries.central[cluster] = static_cast<std::int64_t>(members[0]);
            }
        }
    });
    return summaries;
}

/// A copy of the members of every kSweeps-th cluster, which are read in their order.
struct Sweep {
    static constexpr std::size_t kSweeps = 8;

    void read(const Rows& all, const Label* all_labels, std::size_t sweep, const Workers& workers) {
        constexpr std::size_t kGrain = std::size_t{1} << 14U;
        const auto is_taken = [&](Label label) {
            return label != kNoCluster && static_cast<std::size_t>(label) % kSweeps == sweep;
        };
        std::vector<std::size_t> starts(divide_up(all.count(), kGrain) + 1);
        workers.for_ranges(all.count(), kGrain, [&](std::size_t from, std::size_t to) {
            starts[(from / kGrain) + 1] =
                std::count_if(all_labels + from, all_labels + to, is_taken);
        });
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        words = divide_up(all.width(), kWordBits);
        make_anew(rows, starts.back());
        make_anew(labels, rows.size());
        make_anew(bits, rows.size() * words);
        const Kernels& kernels = choose_kernels();
        workers.for_ranges(all.count(), kGrain, [&](std::size_t from, std::size_t to) {
            const std::size_t end = starts[(from / kGrain) + 1];
            for (std::size_t row = from, place = starts[from / kGrain]; row < to; ++row) {
                if (is_taken(all_labels[row])) {
                    rows[place] = static_cast<std::int64_t>(row);
                    labels[place++] =
                        static_cast<Label>(static_cast<std::size_t>(all_labels[row]) / kSweeps);
                }
            }
            for (std::size_t place = starts[from / kGrain]; place < end; ++place) {
                all.prefetch(rows[std::min(place + 8, end - 1)]);
                all.read_bits(rows[place], kernels, &bits[place * words]);
            }
        });
    }

    /// Keeps its pages for the next sweep, if it can.
    template <class T>
    static void make_anew(UnfilledVector<T>& vector, std::size_t size) {
        if (size > vector.capacity()) {
            vector = UnfilledVector<T>();
            vector.reserve(size + (size / 4));
        }
        vector.resize(size);
    }

    UnfilledVector<std::int64_t> rows;
    UnfilledVector<Label> labels;
    UnfilledVector<Word> bits;
    std::size_t words = 0;
};

}  // namespace

MemberSummaries summarise_members(const Rows& rows, const Label* labels, std::size_t clusters,
                                  bool with_templates, const Workers& workers) {
    workers.begin_phase("describing the clusters");
    // More rows may lie on a disk, where reading them cluster by cluster would take hours.
    constexpr std::size_t kMostAtOnce = std::size_t{1} << 21U;
    if (rows.count() <= kMostAtOnce || rows.is_sparse()) {
        return summarise_at_once(rows, labels, clusters, with_templates, workers);
    }
    MemberSummaries all = blank_summaries(clusters, with_templates);
    Sweep own;
    for (std::size_t sweep = 0; sweep < Sweep::kSweeps; ++sweep) {
        own.read(rows, labels, sweep, workers);
        const Rows copy = Rows::packed(reinterpret_cast<const std::uint8_t*>(own.bits.data()),
                                       BitOrder::kLittle, own.rows.size(), rows.width(),
                                       {static_cast<std::ptrdiff_t>(own.words * sizeof(Word)), 1});
        const std::size_t count = (clusters + Sweep::kSweeps - 1 - sweep) / Sweep::kSweeps;
        MemberSummaries some =
            summarise_at_once(copy, own.labels.data(), count, with_templates, workers);
        workers.for_each(count, 1024, [&](std::size_t index) {
            const std::size_t cluster = (index * Sweep::kSweeps) + sweep;
            all.sizes[cluster] = some.sizes[index];
            if (some.sizes[index] > 0) {
                all.central[cluster] = own.rows[some.central[index]];
                all.last_rows[cluster] = own.rows[some.last_rows[index]];
            }
            if (with_templates) {
                all.templates[cluster] = std::move(some.templates[index]);
                all.largest[cluster] = some.largest[index];
            }
        });
    }
    return all;
}

}  // namespace resonart
