#include "resonart/fit.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "resonart/data/members.hpp"

namespace resonart {
namespace {

/// `pass` returns whether learning is done.
FitReport repeat_passes(const AnyNetwork& network, std::size_t max_passes,
                        const std::function<bool()>& pass) {
    if (network.categories().next_id != 0) {
        throw std::invalid_argument("fit needs an empty network");
    }
    FitReport report;
    for (; !report.converged && report.passes < max_passes; ++report.passes) {
        report.converged = pass();
    }
    return report;
}

/// Within `fit`, a category's id is its place.
void label_categories(const AnyNetwork& network, const Rows& rows, double vigilance,
                      Workers& workers, Label* labels) {
    std::fill_n(labels, rows.count(), kNoCluster);
    network.query(rows, {false, vigilance}, workers, [&](std::size_t row, const auto& best) {
        labels[row] = best.empty() ? kNoCluster : Label{best[0].category};
    });
}

/// The table as if each row had been presented once, and gone to its label.
CategoryTable recounted(CategoryTable table, const Label* labels, std::size_t rows) {
    const auto earlier = std::exchange(table.clock, rows) - static_cast<std::int64_t>(rows);
    for (CategoryRecord& record : table.records) {
        record.size = 0;
        record.last_resonance = std::max<std::int64_t>(record.last_resonance - earlier, 0);
    }
    for (std::size_t row = 0; row < rows; ++row) {
        if (labels[row] != kNoCluster) {
            ++table.records[labels[row]].size;
        }
    }
    return table;
}

/// Drops the categories that no label names, and numbers the rest, and their clusters, from 0 in
/// order of birth. Returns whether any were dropped.
bool drop_empty_categories(AnyNetwork& network, Label* labels, std::size_t rows) {
    CategoryTable table = recounted(network.categories(), labels, rows);
    std::vector<Category> kept;
    std::vector<Label> new_cluster(table.size(), kNoCluster);
    for (Label clusters = 0, category = 0; category < table.size(); ++category) {
        if (CategoryRecord& record = table.records[category]; record.size > 0) {
            Label& cluster = new_cluster[record.cluster];
            record.cluster = cluster = cluster == kNoCluster ? clusters++ : cluster;
            record.id = static_cast<Label>(kept.size());
            kept.push_back(static_cast<Category>(category));
        }
    }
    const bool drops = kept.size() < table.size();
    if (drops) {
        network.keep(kept, true);
    }
    for (std::size_t row = 0; row < rows; ++row) {
        if (labels[row] != kNoCluster) {
            table.records[labels[row]].last_resonance = static_cast<std::int64_t>(row) + 1;
            labels[row] = table.records[labels[row]].id;
        }
    }
    network.rewrite({select(table.records, kept), table.clock, static_cast<Label>(kept.size())});
    return drops;
}

std::vector<std::int64_t> best_matching_members(const AnyNetwork& network, const Rows& rows,
                                                const Label* labels, const Workers& workers) {
    std::vector<double> matches(rows.count());
    const auto list = [&](std::size_t row, std::vector<Category>& categories) {
        categories.assign(labels[row] == kNoCluster ? 0 : 1, static_cast<Category>(labels[row]));
    };
    network.match(rows, list, workers, matches.data());
    std::vector<std::int64_t> members(network.size(), kNoRow);
    for (std::size_t row = 0; row < rows.count(); ++row) {
        if (const Label label = labels[row];
            label != kNoCluster &&
            (members[label] == kNoRow || matches[row] > matches[members[label]])) {
            members[label] = static_cast<std::int64_t>(row);
        }
    }
    return members;
}

/// A binary template is what all members share, so the best match would only be the smallest row.
void choose_representatives(AnyNetwork& network, const Rows& rows, const Label* labels,
                            const Workers& workers) {
    const std::vector<std::int64_t> members =
        network.facts().domain == Domain::kBinary
            ? summarise_members(rows, labels, network.size(), false, workers).central
            : best_matching_members(network, rows, labels, workers);
    CategoryTable table = network.categories();
    for (Category category = 0; category < table.size(); ++category) {
        table.records[category].representative = members[category];
    }
    network.rewrite(std::move(table));
}

}  // namespace

FitReport fit(AnyNetwork& network, const RowSource& source, const FitOptions& options,
              Label* labels) {
    PassOptions pass = options.pass;
    pass.names_categories = true;
    const auto drop_empty = [&] {
        source.invalidate_cache();
        return drop_empty_categories(network, labels, source.count);
    };
    const FitReport report = repeat_passes(network, options.max_passes, [&] {
        const PassReport last = source.present(pass);
        const bool gave_places_back = last.refused && drop_empty();
        return !last.changed && !gave_places_back;
    });
    if (report.converged) {
        drop_empty();
        return report;
    }
    // Learning has not stopped, so a closing pass founds a category for each row that needs one.
    // A further round labels at least one more row, and unlabels none.
    pass.moves_prototypes = false;
    for (bool has_room_for_more = true; has_room_for_more;) {
        source.invalidate_cache();
        const PassReport closing = source.present(pass);
        if (closing.changed) {
            source.relabel();
        }
        has_room_for_more = drop_empty() && closing.refused;
    }
    return report;
}

FitReport fit(AnyNetwork& network, const Rows& rows, const FitOptions& options, Workers& workers,
              Label* labels) {
    network.check(rows, workers);
    const Rows presented = rows.reordered(options.order);
    // Match tracking can reach candidates that the cache would leave dormant.
    const bool caches = network.facts().prototypes_only_shrink && options.max_passes > 1 &&
                        options.pass.epsilon == kNoMatchTracking &&
                        options.pass.upper_vigilance == -kInfinity;
    std::optional<CandidateCache> cache;
    const RowSource source{
        rows.count(),
        [&](const PassOptions& pass) {
            if (caches && pass.moves_prototypes && !cache) {
                cache.emplace(rows.count(), network.facts().row_bytes);
            }
            return network.present(presented, pass, workers, labels, cache ? &*cache : nullptr);
        },
        [&] { label_categories(network, presented, options.pass.vigilance, workers, labels); },
        [&] { cache.reset(); }};
    const FitReport report = fit(network, source, options, labels);
    if (options.order != nullptr) {
        const std::vector<Label> as_presented(labels, labels + rows.count());
        for (std::size_t row = 0; row < rows.count(); ++row) {
            labels[options.order[row]] = as_presented[row];
        }
    }
    choose_representatives(network, rows, labels, workers);
    const auto& records = network.categories().records;
    std::transform(labels, labels + rows.count(), labels, [&](Label label) {
        return label == kNoCluster ? label : records[label].cluster;
    });
    return report;
}

FitReport fit_classifier(AnyNetwork& network, const Rows& rows, const FitOptions& options,
                         Workers& workers, Label* labels) {
    network.check(rows, workers);
    std::vector<Label> learners(rows.count());
    std::vector<Label> winners(rows.count());
    const FitReport report = repeat_passes(network, options.max_passes, [&] {
        const PassReport pass = network.present(rows.reordered(options.order), options.pass,
                                                workers, learners.data(), nullptr);
        label_categories(network, rows.with_classes(nullptr), -kInfinity, workers, winners.data());
        const auto& records = network.categories().records;
        bool are_right = true;
        // A row that excites no category goes to the oldest, as in `classify`.
        for (std::size_t row = 0; pass.changed && are_right && row < rows.count(); ++row) {
            are_right = records[std::max<Label>(winners[row], 0)].class_index == rows.class_of(row);
        }
        return are_right;
    });
    // Where equal rows differ in class, the oldest category wins them all. Each counts for its own.
    const auto& records = network.categories().records;
    for (std::size_t turn = 0; turn < rows.count(); ++turn) {
        const std::size_t row = options.order == nullptr ? turn : options.order[turn];
        if (winners[row] != kNoCluster && records[winners[row]].class_index != rows.class_of(row)) {
            winners[row] = learners[turn];
        }
    }
    network.rewrite(recounted(network.categories(), winners.data(), rows.count()));
    std::copy(winners.begin(), winners.end(), labels);
    return report;
}

}  // namespace resonart
