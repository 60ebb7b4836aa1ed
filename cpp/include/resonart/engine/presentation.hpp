// One row's presentation: what a rule's `respond` may query and do.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "resonart/art/responses.hpp"
#include "resonart/art/search.hpp"
#include "resonart/engine/any_network.hpp"
#include "resonart/screens/recognition_field.hpp"

namespace resonart {

/// What the presentations of one pass share.
template <class Rule>
struct PassState {
    struct Change {
        Category category;
        bool is_birth;
    };

    PassState(LongTermMemory<Rule>& learned, const PassOptions& requested)
        : memory(learned),
          options(requested),
          vigilance(std::max(requested.vigilance, Rule::kLeastMatch)) {}

    [[nodiscard]] MapField map_field(const Rows& rows, std::size_t row) const {
        return MapField::of(rows, row, memory.categories(), options.epsilon);
    }

    [[nodiscard]] std::optional<Category> known_category(std::size_t row) const {
        return options.known == nullptr ? std::nullopt
                                        : memory.categories().find(options.known[row]);
    }

    /// Counts a row, and returns its label.
    Label end_row(std::optional<Category> category) {
        memory.count_row(category);
        if (!category) {
            return kNoCluster;
        }
        const CategoryRecord& record = memory.categories().records[*category];
        return options.names_categories ? record.id : record.cluster;
    }

    LongTermMemory<Rule>& memory;
    PassOptions options;
    double vigilance;
    PassReport report;
    /// Those that the latest row made.
    std::vector<Change> changes;
};

template <class Rule>
class Presentation {
   public:
    using Candidate = Node<typename Rule::Choice>;

    /// `candidates` must be true of the prototypes as they stand.
    Presentation(PassState<Rule>& pass, const typename Rule::Input& input,
                 Shortlist<typename Rule::Choice>& candidates, const MapField& map_field)
        : pass_(pass), input_(input), map_field_(map_field), f2_(pass.memory, input, candidates) {
        pass_.changes.clear();
    }

    /// Lets the rule respond, unless the pass asks for another response. Returns the row's label.
    Label run() {
        const PassOptions& options = pass_.options;
        if (options.links != nullptr) {
            return pass_.end_row(respond_with_links(*this));
        }
        if (options.upper_vigilance > -kInfinity) {
            return pass_.end_row(respond_with_dual_vigilance(*this, options.upper_vigilance));
        }
        return pass_.end_row(pass_.memory.rule().respond(*this));
    }

    /// The category that resonates, once any that did before have been reset.
    std::optional<Candidate> next_winner() {
        if (has_winner_) {
            f2_.reset();
        }
        const auto winner = search(f2_, pass_.vigilance, map_field_);
        has_winner_ = winner.has_value();
        return winner;
    }

    /// `options` go to the rule's `learn`.
    template <class... Options>
    void learn(const Candidate& winner, Options... options) {
        make_room(pass_.changes);
        if (pass_.options.moves_prototypes && pass_.memory.learn(input_, winner, options...)) {
            note_change(winner.category, false);
        }
    }

    /// Founds a category, in the cluster of `sibling` if there is one, unless there is no room.
    std::optional<Category> commit(std::optional<Category> sibling = std::nullopt) {
        if (pass_.memory.size() >= pass_.options.max_clusters) {
            pass_.report.refused = true;
            return std::nullopt;
        }
        make_room(pass_.changes);
        const Category newborn = pass_.memory.commit(input_, map_field_.row_class, sibling);
        if (pass_.options.known != nullptr) {
            pass_.memory.name_representative(newborn);
        }
        note_change(newborn, true);
        return newborn;
    }

    [[nodiscard]] const PassOptions& options() const { return pass_.options; }

    void link(const Candidate& winner, const Candidate& second) {
        if constexpr (Rule::kLearnsInPart) {
            learn(second, pass_.options.second_share);
        }
        for (const Category category : {winner.category, second.category}) {
            *pass_.options.links++ = pass_.memory.categories().records[category].id;
        }
    }

    void join(Category left, Category right) { pass_.memory.join(left, right); }

   private:
    void note_change(Category category, bool is_birth) {
        pass_.report.changed = true;
        pass_.changes.push_back({category, is_birth});
    }

    PassState<Rule>& pass_;
    const typename Rule::Input& input_;
    MapField map_field_;
    RecognitionField<Rule> f2_;
    bool has_winner_ = false;
};

}  // namespace resonart
