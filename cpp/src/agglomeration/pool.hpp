// The pool of a short-term memory: weighted groups of rows that no cluster suits well.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

#include "resonart/agglomeration/short_term_memory.hpp"
#include "vector_coding.hpp"
#include "ward_tree.hpp"

namespace resonart {

/// A row's weight in the pool. Whole numbers keep sums exact, and these can still fade.
inline constexpr std::uint32_t kRowWeight = 16;

/// Fewer rows cannot tell one new kind from two.
inline constexpr std::uint32_t kFewestFounders = 8;

/// As a Group, a waiting group has its place for its row and its key, and its gain for its scatter.
template <class Coding>
class Pool {
   public:
    using Point = typename Coding::Point;

    explicit Pool(const Coding& coding) : coding_(&coding) {}

    [[nodiscard]] Groups groups() const { return ChunkView(chunk_).groups(); }
    [[nodiscard]] const std::vector<WaitingGroup>& records() const { return records_; }

    void add(const Point& mean, double gain, const WaitingGroup& record) {
        make_room(records_);
        const auto place = static_cast<std::uint32_t>(records_.size());
        coding_->encode({mix(place), place, static_cast<std::uint32_t>(record.weight), 0, 0}, gain,
                        mean, chunk_);
        records_.push_back(record);
    }

    /// Agglomerates the groups. While a branch of their tree gains more than the price, the best
    /// one goes to `born`, up to `most_born` of them. The others stay, merged into at most `size`.
    [[nodiscard]] Pool reviewed(const Linkage& linkage, double price, std::size_t most_born,
                                std::size_t size, Pool& born, Workers& workers) const {
        const Groups all = groups();
        if (all.empty()) {
            return *this;
        }
        const WardTree tree(linkage, all, workers);
        const Groups best =
            born.records_.size() < most_born ? best_branch(all, tree, price) : Groups{};
        Pool staying(*coding_);
        if (best.empty()) {
            const std::vector<Category> labels = tree.labels(size);
            std::vector<Groups> merged(*std::max_element(labels.begin(), labels.end()) + 1);
            for (const Group* group : all) {
                merged[labels[group->row]].push_back(group);
            }
            for (const Groups& members : merged) {
                staying.add_merged(*this, members);
            }
            return staying;
        }
        born.add_merged(*this, best);
        Point mean;
        for (const Group* group : all) {
            if (std::find(best.begin(), best.end(), group) == best.end()) {
                coding_->decode(*group, mean);
                staying.add(mean, scatter_of(*group), records_[group->row]);
            }
        }
        const Group& newborn = *born.groups().back();
        coding_->decode(newborn, mean);
        return staying.beside(mean, rows_in(newborn))
            .reviewed(linkage, price, most_born, size, born, workers);
    }

    /// With a cluster of this mean and weight too. No group gains more than it would add to that.
    [[nodiscard]] Pool beside(const Point& centre, double weight) const {
        Pool capped(*coding_);
        Point mean;
        for (const Group* group : groups()) {
            coding_->decode(*group, mean);
            const double cost = merge_cost(1.0, weight, distance_between(*coding_, mean, centre));
            capped.add(mean, std::min(scatter_of(*group), rows_in(*group) * cost),
                       records_[group->row]);
        }
        return capped;
    }

    /// With the weight of so many rows at most, every group having lost the same share. So known
    /// rows never pile up into a case, and a new kind needs no more rows as the model ages.
    [[nodiscard]] Pool faded(double rows) const {
        const Groups all = groups();
        const double kept = rows * kRowWeight / total_weight(all);
        if (kept >= 1.0) {
            return *this;
        }
        Pool lighter(*coding_);
        Point mean;
        for (const Group* group : all) {
            WaitingGroup record = records_[group->row];
            const double weight = std::floor(group->weight * kept);
            record.weight = static_cast<std::int64_t>(weight);
            record.counted = static_cast<std::int64_t>(static_cast<double>(record.counted) * kept);
            if (record.weight > 0) {
                coding_->decode(*group, mean);
                lighter.add(mean, scatter_of(*group) * weight / group->weight, record);
            }
        }
        return lighter;
    }

   private:
    static double rows_in(const Group& group) {
        return static_cast<double>(group.weight) / kRowWeight;
    }

    /// A merge that costs more than the price joins what would be two clusters.
    static Groups best_branch(const Groups& all, const WardTree& tree, double price) {
        std::vector<Groups> members;
        std::vector<double> gains;
        std::vector<std::uint32_t> joined(all.size());
        std::iota(joined.begin(), joined.end(), 0);
        Groups best;
        double most = price;
        const auto consider = [&](std::uint32_t place) {
            if (gains[place] > most &&
                total_weight(members[place]) >= kFewestFounders * kRowWeight) {
                most = gains[place];
                best = members[place];
            }
        };
        for (const Group* group : all) {
            members.push_back({group});
            gains.push_back(scatter_of(*group));
            consider(group->row);
        }
        for (const Merge& merge : tree.merges()) {
            const double cost = -merge.height / kRowWeight;
            if (cost > price) {
                break;
            }
            std::uint32_t kept = merge.parent;
            while (joined[kept] != kept) {
                kept = joined[kept];
            }
            joined[merge.row] = kept;
            gains[kept] = (gains[kept] + gains[merge.row]) - cost;
            members[kept].insert(members[kept].end(), members[merge.row].begin(),
                                 members[merge.row].end());
            consider(kept);
        }
        return best;
    }

    /// The member that is nearest to the mean gives the home and the example.
    void add_merged(const Pool& from, const Groups& members) {
        Point point;
        if (members.size() == 1) {
            coding_->decode(*members[0], point);
            return add(point, scatter_of(*members[0]), from.records_[members[0]->row]);
        }
        typename Coding::Sum sum;
        std::int64_t counted = 0;
        for (const Group* member : members) {
            sum.add(*coding_, member->weight, *member);
            counted += from.records_[member->row].counted;
        }
        Point mean = sum.total();
        const double weight = total_weight(members);
        coding_->divide(weight, mean);
        double gain = 0.0;
        std::pair central(kInfinity, members[0]->row);
        for (const Group* member : members) {
            coding_->decode(*member, point);
            const double distance = distance_between(*coding_, point, mean);
            gain += scatter_of(*member) - (rows_in(*member) * distance);
            central = std::min(central, {distance, member->row});
        }
        const WaitingGroup& record = from.records_[central.second];
        add(mean, std::max(gain, 0.0),
            {static_cast<std::int64_t>(weight), record.home, counted, record.example});
    }

    const Coding* coding_;
    Chunk chunk_;
    std::vector<WaitingGroup> records_;
};

}  // namespace resonart
