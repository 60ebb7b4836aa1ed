// `fit`: learning passes, then whatever it takes to leave every row settled in its cluster.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "resonart/candidate_memory.hpp"
#include "resonart/members.hpp"
#include "resonart/network.hpp"
#include "resonart/pass.hpp"
#include "resonart/predict.hpp"

namespace resonart {

struct FitOptions {
    PassOptions pass;
    std::size_t max_passes = 100;
    /// The order in which to present the rows, as a permutation; null for their own.
    const std::int64_t* order = nullptr;
};

struct FitReport {
    std::size_t passes = 0;
    bool converged = false;
};

namespace detail {

/// Drops the categories that no label names, and numbers the rest from 0 in order of birth.
/// Returns whether any were dropped.
template <class Rule>
bool drop_empty_categories(Network<Rule>& network, Label* labels, std::size_t rows) {
    std::vector<Record> records = network.ledger().records;
    for (Record& record : records) {
        record.size = 0;
    }
    for (std::size_t row = 0; row < rows; ++row) {
        if (labels[row] != kNoCluster) {
            Record& record = records[static_cast<std::size_t>(labels[row])];
            ++record.size;
            record.last_resonance = static_cast<std::int64_t>(row) + 1;
        }
    }
    std::vector<Category> kept;
    for (Category category = 0; category < records.size(); ++category) {
        if (records[category].size > 0) {
            records[category].id = static_cast<Label>(kept.size());
            kept.push_back(category);
        }
    }
    const bool drops = kept.size() < records.size();
    if (drops) {
        network.keep_or_perish(kept);
        std::transform(labels, labels + rows, labels, [&](Label old) {
            return old == kNoCluster ? old : records[static_cast<std::size_t>(old)].id;
        });
    }
    network.rewrite_ledger(
        {select(records, kept), static_cast<std::int64_t>(rows), static_cast<Label>(kept.size())});
    return drops;
}

template <class Rule>
FitReport learn_until_stable(Network<Rule>& network, const Rows& rows, const FitOptions& options,
                             Workers& workers, Label* labels) {
    std::optional<CandidateMemory> memory;
    // Match tracking can reach candidates that the memory would leave dormant.
    if (Rule::kPrototypesOnlyShrink && options.max_passes > 1 &&
        options.pass.epsilon == kNoMatchTracking) {
        memory.emplace(rows.count(), network.rule().row_bytes());
    }
    FitReport report;
    while (!report.converged && report.passes < options.max_passes) {
        const PassReport pass =
            Pass<Rule>(network, options.pass, workers, labels, memory ? &*memory : nullptr)
                .run(rows);
        ++report.passes;
        report.converged = !pass.changed;
        if (pass.refused) {
            // Emptied categories give their places back.
            report.converged =
                !drop_empty_categories(network, labels, rows.count()) && !pass.changed;
            if (memory) {
                memory->forget();
            }
        }
    }
    return report;
}

/// Where learning has not stopped, founds a category for each row that resonates with none.
template <class Rule>
void close(Network<Rule>& network, const Rows& rows, PassOptions options, Workers& workers,
           Label* labels) {
    options.moves_prototypes = false;
    // A further round labels at least one more row, and unlabels none.
    for (bool has_room_for_more = true; has_room_for_more;) {
        const PassReport pass = Pass<Rule>(network, options, workers, labels).run(rows);
        if (pass.changed) {
            label_checked_rows(network, rows, options.vigilance, workers, labels);
        }
        has_room_for_more = drop_empty_categories(network, labels, rows.count()) && pass.refused;
    }
}

template <class Rule>
std::vector<std::int64_t> best_matching_members(const Network<Rule>& network, const Rows& rows,
                                                const Label* labels, const Workers& workers) {
    std::vector<std::int64_t> members(network.size(), kNoRow);
    std::vector<double> highest(network.size(), -kInfinity);
    std::vector<double> matches(std::min(rows.count(), kLargestBlock));
    for (std::size_t begin = 0; begin < rows.count(); begin += matches.size()) {
        const std::size_t count = std::min(matches.size(), rows.count() - begin);
        match_checked_rows(network, rows, begin, count, labels, workers, matches.data());
        for (std::size_t row = begin; row < begin + count; ++row) {
            const auto category = static_cast<std::size_t>(labels[row]);
            if (labels[row] != kNoCluster && matches[row - begin] > highest[category]) {
                highest[category] = matches[row - begin];
                members[category] = static_cast<std::int64_t>(row);
            }
        }
    }
    return members;
}

/// A binary template is what all members share, so the best match would only be the smallest row.
template <class Rule>
void choose_representatives(Network<Rule>& network, const Rows& rows, const Label* labels,
                            const Workers& workers) {
    const std::vector<std::int64_t> members =
        Rule::kDomain == Domain::kBinary ? central_members(rows, labels, network.size(), workers)
                                         : best_matching_members(network, rows, labels, workers);
    Ledger ledger = network.ledger();
    for (Category category = 0; category < network.size(); ++category) {
        ledger.records[category].representative = members[category];
    }
    network.rewrite_ledger(std::move(ledger));
}

}  // namespace detail

/// Trains an empty network. Afterwards `labels` equals what `predict` gives, and the categories
/// are numbered from 0 in order of birth, none empty. If it throws, discard the network.
template <class Rule>
FitReport fit(Network<Rule>& network, const Rows& rows, const FitOptions& options, Workers& workers,
              Label* labels) {
    if (network.ledger().next_id != 0) {
        throw std::invalid_argument("fit needs an empty network");
    }
    network.check(rows, workers);
    const Rows presented = rows.reordered(options.order);
    const FitReport report =
        detail::learn_until_stable(network, presented, options, workers, labels);
    if (report.converged) {
        detail::drop_empty_categories(network, labels, rows.count());
    } else {
        detail::close(network, presented, options.pass, workers, labels);
    }
    if (options.order != nullptr) {
        const std::vector<Label> as_presented(labels, labels + rows.count());
        for (std::size_t row = 0; row < rows.count(); ++row) {
            labels[options.order[row]] = as_presented[row];
        }
    }
    detail::choose_representatives(network, rows, labels, workers);
    return report;
}

}  // namespace resonart
