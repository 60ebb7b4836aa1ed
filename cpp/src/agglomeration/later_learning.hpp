// The short-term memory: each row's turn, births, and giving the network its new prototypes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include "pool.hpp"
#include "row_passes.hpp"

namespace resonart {

template <class Coding>
class LaterLearning final : public ShortTermMemory {
   public:
    using Point = typename Coding::Point;

    /// It refers to the linkage and the geometry. `shard_size` sets the pool's sizes.
    LaterLearning(const Linkage& linkage, const Geometry<Coding>& geometry, std::size_t shard_size,
                  MemoryState state)
        : linkage_(linkage),
          geometry_(geometry),
          shard_size_(shard_size),
          pool_(geometry.coding),
          state_(std::move(state)) {
        Point point;
        for (std::size_t place = 0; place < state_.weights.size(); ++place) {
            coding().from_list(state_.means[place], point);
            clusters_.push_back(cluster_at(point, state_.weights[place]));
            coding().from_list(state_.collected.sums[place], point);
            clusters_.back().collected.add(coding(), point);
            clusters_.back().later_rows = state_.collected.weights[place];
        }
        for (std::size_t place = 0; place < state_.groups.size(); ++place) {
            coding().from_list(state_.waiting[place], point);
            pool_.add(point, state_.gains[place], state_.groups[place]);
        }
        state_ = {{},
                  {},
                  {},
                  {},
                  {},
                  {},
                  state_.doubt,
                  state_.price,
                  state_.window,
                  state_.unpublished,
                  state_.arrivals};
    }

    void present(AnyNetwork& network, const Rows& rows, const PassOptions& options,
                 Workers& workers, Label* labels) override {
        network.check(rows, workers);
        if (network.size() != clusters_.size()) {
            throw std::invalid_argument("the memory is of another network");
        }
        catch_up(network, options, workers);
        // A change wastes the rest of a block, so blocks grow only while there is none.
        std::size_t block = 256;
        for (std::size_t begin = 0; begin < rows.count();) {
            const auto left = static_cast<std::size_t>(state_.window - state_.unpublished);
            const std::size_t count = std::min({block, rows.count() - begin, left});
            const std::size_t before = changes_;
            begin +=
                take_block(network, rows.slice(begin, count), options, workers, labels + begin);
            block = changes_ > before ? 64 : std::min<std::size_t>(2 * block, 4096);
        }
    }

    [[nodiscard]] MemoryState state() const override {
        MemoryState state = state_;
        for (const Cluster& cluster : clusters_) {
            state.means.push_back(to_list<Coding>(cluster.mean));
            state.weights.push_back(cluster.weight);
            state.collected.sums.push_back(to_list<Coding>(cluster.collected.total()));
            state.collected.weights.push_back(cluster.later_rows);
        }
        Point mean;
        for (const Group* group : pool_.groups()) {
            coding().decode(*group, mean);
            state.waiting.push_back(to_list<Coding>(mean));
            state.gains.push_back(scatter_of(*group));
        }
        state.groups = pool_.records();
        return state;
    }

    [[nodiscard]] AnyPrototypes prototypes() const override { return prototypes_of(clusters_, {}); }

   private:
    /// A row founds a cluster at once, if it is this many times as far as the vigilance allows.
    static constexpr double kFarReaches = 3.0;
    /// However tight the fitted clusters are, a new one must gain what so many new rows would.
    static constexpr double kLeastRows = 4.0;

    /// A row that is new brings the next review so many times nearer than one that is doubted.
    static constexpr std::int64_t kUrgency = 4;

    /// The mean of fewer rows is rough, so it moves each time that its rows have doubled.
    static constexpr double kGrownRows = 32;

    struct Cluster {
        Point mean;
        double square;
        double weight;
        typename Coding::Sum collected{};
        double later_rows = 0.0;
    };

    [[nodiscard]] const Coding& coding() const { return geometry_.coding; }

    [[nodiscard]] Cluster cluster_at(const Point& mean, double weight) const {
        Chunk rounded;
        coding().encode({}, 0.0, mean, rounded);
        Point point;
        coding().decode(*ChunkView(rounded).groups()[0], point);
        return {point, coding().dot(point, point), weight};
    }

    [[nodiscard]] bool is_review_due() const {
        return static_cast<std::size_t>(state_.arrivals) >= divide_up(shard_size_, 16);
    }

    /// Up to the first change of the network. Returns how many rows it took.
    std::size_t take_block(AnyNetwork& network, const Rows& rows, const PassOptions& options,
                           Workers& workers, Label* labels) {
        std::vector<Node<double>> nearest(rows.count(), {0.0, -kInfinity, kNoCategory});
        network.query(rows, {true}, workers, [&](std::size_t row, const auto& best) {
            nearest[row] = best.empty() ? nearest[row] : best[0];
        });
        const std::vector<Chunk> chunks = encode_all(rows, workers);
        const Groups groups = groups_in(chunks);
        const std::size_t before = changes_;
        const double reach = geometry_.squared_distance_at(options.vigilance);
        auto next = groups.begin();
        std::size_t row = 0;
        while (row < rows.count() && changes_ == before) {
            // The records change with the sums, and go back whatever befalls the next row.
            Recording recording{network, network.categories()};
            CategoryTable& table = recording.table;
            for (; row < rows.count() && !is_review_due(); ++row) {
                const bool is_blank = next == groups.end() || (*next)->row != row;
                const Group* group = is_blank ? nullptr : *next++;
                const auto& [choice, match, home, is_exact, taken_after] = nearest[row];
                const bool is_new = home == kNoCategory || match < options.vigilance;
                const bool waits = !is_blank && (is_new || match < state_.doubt);
                const double distance = waits ? read_and_measure(*group, home) : 0.0;
                if (waits && is_new && distance > kFarReaches * kFarReaches * reach &&
                    clusters_.size() < options.max_clusters) {
                    recording.finish();
                    Pool<Coding> born(coding());
                    born.add(point_, 0.0, {kRowWeight, 0, 0, network.categories().clock});
                    found_clusters(network, born, 1);
                    labels[row] = network.categories().next_id - 1;
                    workers.count_rows(row + 1);
                    return row + 1;
                }
                if (home != kNoCategory) {
                    const double gain = merge_cost(1.0, clusters_[home].weight, distance);
                    if (waits) {
                        pool_.add(point_, gain,
                                  {kRowWeight, home, is_new ? 0 : kRowWeight, table.clock});
                        state_.arrivals += is_new ? kUrgency : 1;
                    }
                    // A row may miss a young cluster only because that one's mean is still rough.
                    if (!is_new || (clusters_[home].weight < kGrownRows && gain <= reach)) {
                        clusters_[home].collected.add(coding(), 1.0, *group);
                        ++clusters_[home].later_rows;
                    }
                }
                ++state_.unpublished;
                ++table.clock;
                labels[row] = is_new ? kNoCluster : table.records[home].cluster;
                if (!is_new) {
                    ++table.records[home].size;
                    table.records[home].last_resonance = table.clock;
                }
            }
            recording.finish();
            catch_up(network, options, workers);
        }
        workers.count_rows(row);
        return row;
    }

    /// A copy of a network's records, which replaces them when it ends.
    struct Recording {
        AnyNetwork& network;
        CategoryTable table;
        bool is_finished = false;

        void finish() {
            if (!std::exchange(is_finished, true)) {
                network.rewrite(std::move(table));
            }
        }
        ~Recording() { finish(); }
    };

    [[nodiscard]] std::vector<Chunk> encode_all(const Rows& rows, const Workers& workers) const {
        constexpr std::size_t kRowsInChunk = 64;
        Picks picks(rows.count());
        for (std::uint32_t row = 0; row < picks.size(); ++row) {
            picks[row] = {row, 1};
        }
        std::vector<Chunk> chunks(divide_up(picks.size(), kRowsInChunk));
        workers.for_ranges(picks.size(), kRowsInChunk, [&](std::size_t from, std::size_t to) {
            chunks[from / kRowsInChunk] =
                encode_rows(geometry_, rows, &picks[from], to - from,
                            [](Pick pick) { return Group{0, pick.row, 1, 0, 0}; });
        });
        return chunks;
    }

    /// Leaves the row in `point_`, and returns its squared distance from the cluster's mean.
    double read_and_measure(const Group& row, Category home) {
        coding().decode(row, point_);
        if (home == kNoCategory) {
            return kInfinity;
        }
        const Cluster& cluster = clusters_[home];
        return squared_distance(coding().dot(point_, point_), cluster.square,
                                coding().dot(point_, cluster.mean));
    }

    /// Does what is due. Each step changes nothing until it cannot be cancelled.
    void catch_up(AnyNetwork& network, const PassOptions& options, Workers& workers) {
        if (is_review_due()) {
            const auto is_young = [](const Cluster& cluster) {
                return cluster.weight < kGrownRows && cluster.later_rows >= cluster.weight;
            };
            if (std::any_of(clusters_.begin(), clusters_.end(), is_young)) {
                move_means(network, is_young);
            }
            const double price = std::max(
                state_.price, kLeastRows * geometry_.squared_distance_at(options.vigilance));
            const std::size_t room =
                options.max_clusters - std::min(options.max_clusters, clusters_.size());
            Pool<Coding> born(coding());
            Pool<Coding> staying = pool_.reviewed(linkage_, price, room,
                                                  divide_up(3 * shard_size_, 32), born, workers);
            if (!born.records().empty()) {
                found_clusters(network, born, 0);
            }
            // Half of the known rows wait, so this is most of a window's.
            pool_ = staying.faded(static_cast<double>(state_.window) / 3);
            state_.arrivals = 0;
        }
        if (state_.unpublished >= state_.window) {
            move_means(network, [](const Cluster& /*cluster*/) { return true; });
            state_.unpublished = 0;
        }
    }

    /// Those that `is_moved` names take in what they have collected.
    template <class IsMoved>
    void move_means(AnyNetwork& network, const IsMoved& is_moved) {
        std::vector<Cluster> moved;
        Pool<Coding> pool = pool_;
        Point mean;
        for (const Cluster& cluster : clusters_) {
            if (cluster.later_rows == 0.0 || !is_moved(cluster)) {
                moved.push_back(cluster);
                continue;
            }
            coding().blend(cluster.weight, cluster.mean, 1.0, cluster.collected.total(), mean);
            coding().divide(cluster.weight + cluster.later_rows, mean);
            moved.push_back(cluster_at(mean, cluster.weight + cluster.later_rows));
            if (cluster.weight < kGrownRows) {
                pool = pool.beside(moved.back().mean, moved.back().weight);
            }
        }
        network.restore(prototypes_of(moved, {}), {}, network.categories());
        clusters_ = std::move(moved);
        pool_ = std::move(pool);
        ++changes_;
    }

    [[nodiscard]] AnyPrototypes prototypes_of(const std::vector<Cluster>& some,
                                              const std::vector<Cluster>& others) const {
        auto stored = coding().empty_storage();
        Point prototype;
        for (const auto* clusters : {&some, &others}) {
            for (const Cluster& cluster : *clusters) {
                geometry_.prototype(prototype = cluster.mean);
                Coding::append(stored, prototype);
            }
        }
        return stored;
    }

    /// `rows` are counted on the clock too. A newborn's home gives up what it has collected, since
    /// the newborn's rows are among that, and would drag it.
    void found_clusters(AnyNetwork& network, const Pool<Coding>& born, std::int64_t rows) {
        CategoryTable table = network.categories();
        table.clock += rows;
        std::vector<Cluster> added;
        Point mean;
        for (const Group* group : born.groups()) {
            const auto& [weight, home, counted, example] = born.records()[group->row];
            if (counted > 0) {
                std::int64_t& size = table.records[home].size;
                size = std::max(size - (counted / kRowWeight), std::min<std::int64_t>(size, 1));
            }
            const Label id = table.next_id++;
            table.records.push_back(
                {id, (weight + kRowWeight - 1) / kRowWeight, table.clock, example, kNoClass, id});
            coding().decode(*group, mean);
            added.push_back(cluster_at(mean, static_cast<double>(weight) / kRowWeight));
        }
        make_room(clusters_, added.size());
        network.restore(prototypes_of(clusters_, added), {}, std::move(table));
        for (const WaitingGroup& record : born.records()) {
            if (record.counted > 0) {
                clusters_[record.home].collected = {};
                clusters_[record.home].later_rows = 0.0;
            }
        }
        std::move(added.begin(), added.end(), std::back_inserter(clusters_));
        ++changes_;
    }

    const Linkage& linkage_;
    const Geometry<Coding>& geometry_;
    std::size_t shard_size_;
    std::vector<Cluster> clusters_;
    Pool<Coding> pool_;
    /// Its numbers alone.
    MemoryState state_;
    /// How often the network has been changed.
    std::size_t changes_ = 0;
    Point point_;
};

}  // namespace resonart
