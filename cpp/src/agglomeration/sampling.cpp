#include "sampling.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "resonart/data/weights.hpp"
#include "resonart/runtime/dispatch.hpp"

namespace resonart {
namespace {

constexpr std::size_t kRowsInRange = 1U << 15U;

/// Gives each later copy the first row with its key, and that row its weight. Each task has its own
/// share of the keys.
void find_first_copies(const std::uint64_t* keys, std::size_t rows, const Workers& workers,
                       std::uint32_t* firsts, double* weights) {
    constexpr std::uint32_t kFree = UINT32_MAX;
    constexpr std::size_t kAhead = 16;
    const std::size_t shares = std::min(workers.threads(), divide_up(rows, kRowsInRange));
    workers.for_each(shares, 1, [&](std::size_t share) {
        UnfilledVector<std::uint32_t> own((rows / shares) + 1);
        std::size_t count = 0;
        for (std::size_t row = 0; row < rows; ++row) {
            if (count == own.size()) {
                own.resize(count + (count / 4) + 1);
            }
            own[count] = static_cast<std::uint32_t>(row);
            count += ((keys[row] >> 32U) * shares) >> 32U == share ? 1 : 0;
        }
        const std::size_t mask = (std::size_t{4} << std::ilogb(static_cast<double>(count + 1))) - 1;
        AlignedVector<std::uint32_t> slots(mask + 1, kFree);
        for (std::size_t index = 0; index < count; ++index) {
            __builtin_prefetch(&slots[keys[own[std::min(index + kAhead, count - 1)]] & mask]);
            const std::uint32_t row = own[index];
            std::size_t slot = keys[row] & mask;
            while (slots[slot] != kFree && keys[slots[slot]] != keys[row]) {
                slot = (slot + 1) & mask;
            }
            if (slots[slot] == kFree) {
                slots[slot] = row;
            } else {
                firsts[row] = slots[slot];
                weights[slots[slot]] += std::exchange(weights[row], 0.0);
            }
        }
    });
}

}  // namespace

std::uint64_t hash_row(const Rows& rows, std::size_t row, const Kernels& kernels) {
    thread_local SparseVector read;
    Word sum = 0;
    if (rows.is_sparse()) {
        rows.read_nonzeros(row, Domain::kReal, kernels, read);
        for (std::size_t entry = 0; entry < read.size(); ++entry) {
            sum += kernels.hash(&read.values[entry], 1, read.features[entry]);
        }
    } else {
        read.values.resize(rows.width());
        rows.read_values(row, kernels, read.values.data());
        sum = kernels.hash(read.values.data(), rows.width(), 0);
    }
    if (!kernels.all_finite(read.values.data(), read.values.size())) {
        rows.check(Domain::kReal, rows.width(), kernels, Workers());  // It names the place.
    }
    return mix(sum);
}

void hash_rows(const Rows& rows, const Workers& workers, std::uint64_t* keys) {
    const Kernels& kernels = choose_kernels();
    workers.for_each(rows.count(), 2048, [&](std::size_t row) {
        rows.prefetch_values(std::min(row + 2, rows.count() - 1));
        keys[row] = hash_row(rows, row, kernels);
    });
}

DistinctRows::DistinctRows(const std::uint64_t* keys, const double* weights, std::size_t rows,
                           const Workers& workers)
    : keys_(keys), workers_(&workers), firsts_(rows), weights_(rows) {
    const std::size_t copies = count_copies(weights, rows);
    const SumGrid rounded(copies);
    workers.for_ranges(rows, kRowsInRange, [&](std::size_t from, std::size_t to) {
        for (auto row = static_cast<std::uint32_t>(from); row < to; ++row) {
            firsts_[row] = row;
            weights_[row] = weights == nullptr ? 1.0 : rounded(weights[row]);
        }
    });
    find_first_copies(keys, rows, workers, firsts_.data(), weights_.data());
    using Part = std::pair<std::size_t, double>;
    const auto add = [&](std::size_t row, Part& part) {
        part.first += weights_[row] > 0.0 ? 1 : 0;
        part.second += weights_[row];
    };
    for (const auto& [count, total] : workers.fold(rows, 0, Part(), add)) {
        count_ += count;
        total_ += total;
    }
    if (count_ == 0) {
        throw std::invalid_argument("no row has any weight");
    }
    copies_ = static_cast<double>(copies);
}

std::vector<std::pair<double, std::uint32_t>> DistinctRows::below(double limit,
                                                                  std::uint64_t salt) const {
    const std::uint64_t factor = mix(salt) | 1U;
    std::vector<std::vector<std::pair<double, std::uint32_t>>> parts(
        divide_up(weights_.size(), kRowsInRange));
    workers_->for_ranges(weights_.size(), kRowsInRange, [&](std::size_t from, std::size_t to) {
        auto& found = parts[from / kRowsInRange];
        for (std::size_t row = from; row < to; ++row) {
            const auto draw = static_cast<std::int64_t>((keys_[row] * factor) >> 11U) + 1;
            if (const double priority = static_cast<double>(draw) * 0x1p-53 / weights_[row];
                priority < limit) {
                found.emplace_back(priority, row);
            }
        }
    });
    for (std::size_t part = 1; part < parts.size(); ++part) {
        parts[0].insert(parts[0].end(), parts[part].begin(), parts[part].end());
    }
    return std::move(parts[0]);
}

Picks DistinctRows::pick(std::size_t size, std::uint64_t salt) const {
    // With even weights, about `size` priorities lie below size / total.
    double limit = size < count_ ? 1.02 * static_cast<double>(size + 500) / total_ : kInfinity;
    auto found = below(limit, salt);
    if (size < count_) {
        while (found.size() <= size) {
            found = below(limit *= 4, salt);
        }
        std::vector<double> priorities(found.size());
        std::transform(found.begin(), found.end(), priorities.begin(),
                       [](auto both) { return both.first; });
        const auto first_left_out = priorities.begin() + static_cast<std::ptrdiff_t>(size);
        std::nth_element(priorities.begin(), first_left_out, priorities.end());
        limit = *first_left_out;
    }
    // The weights come to about 2^23, so that their sums with values of 2^-24 fit a double.
    const double unit = std::ldexp(1.0, 23 - std::ilogb(total_));
    Picks picks;
    for (const auto& [priority, row] : found) {
        if (priority < limit) {
            const double weight = std::floor((std::max(weights_[row], 1.0 / limit) * unit) + 0.5);
            picks.push_back({row, static_cast<std::uint32_t>(std::max(weight, 1.0))});
        }
    }
    return picks;
}

}  // namespace resonart
