// A network of any rule. All that does not touch a rule's arithmetic is written once, against this.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "resonart/art/map_field.hpp"
#include "resonart/art/rule.hpp"
#include "resonart/runtime/workers.hpp"

namespace resonart {

class CandidateCache;

struct PassOptions {
    double vigilance = 0.0;
    std::size_t max_clusters = kMostCategories;
    /// False in the closing pass of `fit`, which only founds categories.
    bool moves_prototypes = true;
    /// The step of match tracking, for rows that have classes.
    double epsilon = kNoMatchTracking;
    /// Whether the labels are the ids of categories, as within `fit`, or of their clusters.
    bool names_categories = false;
    /// Dual vigilance: a winner that falls short of this founds a category in its own cluster.
    double upper_vigilance = -kInfinity;
    /// TopoART: if given, each row with a second winner writes the two ids here, one pair after
    /// another. The second learns at this share of the rule's rate.
    Label* links = nullptr;
    double second_share = 0.0;
    /// If given, for each row the id of a category that holds it already, or kNoCluster. A row
    /// that founds a category is then its representative.
    const Label* known = nullptr;
};

struct PassReport {
    /// A prototype moved, or a category was born.
    bool changed = false;
    /// A row needed a category, and max_clusters allowed none.
    bool refused = false;
};

/// A query for each row's best categories among those that pass vigilance.
struct Query {
    /// Otherwise by choice, as the search goes. Either way, a tie goes to the older.
    bool ranks_by_match = false;
    double vigilance = -kInfinity;
    std::size_t count = 1;
    bool one_per_cluster = false;
    /// If given, row i meets only the categories whose id is above this plus i.
    std::optional<Label> own_id = std::nullopt;
};

/// Takes one row's answer, best first. It is called from several threads, and not for a blank row.
using TakeAnswer = std::function<void(std::size_t row, const std::vector<Node<double>>& best)>;
/// Gives the categories that a row is to be matched with.
using ListCategories = std::function<void(std::size_t row, std::vector<Category>& categories)>;

struct SearchStep {
    /// Of the category's cluster.
    Label id;
    double choice;
    double match;
    /// False if the category was reset.
    bool resonates;
};

using AnyPrototypes = std::variant<Table<Word>, Table<double>, SparseTable>;
using PrototypesView = std::variant<const Table<Word>*, const Table<double>*, const SparseTable*>;

/// Its methods take rows that `check` has passed.
class AnyNetwork {
   public:
    struct Facts {
        Domain domain;
        std::size_t width;
        std::size_t row_bytes;
        const Kernels& kernels;
        bool prototypes_only_shrink;
        bool screen_prunes;
        bool has_joined;
    };

    AnyNetwork() = default;
    AnyNetwork(const AnyNetwork&) = delete;
    AnyNetwork& operator=(const AnyNetwork&) = delete;
    AnyNetwork(AnyNetwork&&) = default;
    AnyNetwork& operator=(AnyNetwork&&) = default;
    virtual ~AnyNetwork() = default;

    [[nodiscard]] virtual Facts facts() const = 0;
    [[nodiscard]] virtual const CategoryTable& categories() const = 0;
    [[nodiscard]] virtual const NamedArrays& arrays() const = 0;
    [[nodiscard]] virtual PrototypesView prototypes() const = 0;
    [[nodiscard]] Category size() const { return categories().size(); }

    void check(const Rows& rows, const Workers& workers) const {
        const Facts rule = facts();
        rows.check(rule.domain, rule.width, rule.kernels, workers);
    }

    /// One pass. With a `cache`, `labels` must still hold what the pass before wrote.
    virtual PassReport present(const Rows& rows, const PassOptions& options, Workers& workers,
                               Label* labels, CandidateCache* cache) = 0;

    /// Replaces the categories by one for each row that is not blank, with the row's number as its
    /// id. `vigilance` is what the queries will use.
    virtual void index_rows(const Rows& rows, double vigilance, const Workers& workers) = 0;

    virtual void query(const Rows& rows, const Query& query, Workers& workers,
                       const TakeAnswer& take) const = 0;
    /// As kriging.hpp has them. Only ART1, ART2A and ART2AE can be networks of means.
    virtual void average(const Rows& rows, const Label* labels, const double* targets) = 0;
    virtual void measure_gaps(const std::vector<Node<double>>& best, Neighbourhood& near) const = 0;
    /// Writes each row's highest match with the categories listed for it, or 0 if there are none.
    virtual void match(const Rows& rows, const ListCategories& list, const Workers& workers,
                       double* matches) const = 0;
    /// The first row's search, with nothing screened out.
    [[nodiscard]] virtual std::vector<SearchStep> steps(const Rows& rows,
                                                        double vigilance) const = 0;

    /// Drops every category but `kept`, which must ascend. Ids do not change. `in_place` takes less
    /// memory, but leaves the network unusable if it throws.
    virtual void keep(const std::vector<Category>& kept, bool in_place) = 0;
    /// Replaces the table by another account of the same categories.
    virtual void rewrite(CategoryTable categories) = 0;
    virtual void restore(AnyPrototypes prototypes, NamedArrays arrays,
                         CategoryTable categories) = 0;
};

}  // namespace resonart
