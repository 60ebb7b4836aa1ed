// AgglomerativeART over real vectors: the centres are learned from samples, and every row is then
// presented once. docs/theory.md has the steps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "resonart/agglomerate.hpp"
#include "resonart/agglomeration/linkage.hpp"
#include "resonart/agglomeration/short_term_memory.hpp"
#include "resonart/data/bounds.hpp"

namespace resonart {

/// A row of a sample, and its weight there.
struct Pick {
    std::uint32_t row;
    std::uint32_t weight;
};

/// By ascending row.
using Picks = std::vector<Pick>;

/// The caller's arrays, with an entry for each row.
struct Presented {
    Label* labels;
    double* matches;
    /// The leaf of its cluster's tree that the row falls in.
    std::uint32_t* leaves;
};

/// Rows that lie anywhere, as `hash_rows` and VectorLinkage's steps see them.
struct VectorSource {
    std::size_t rows;
    std::function<void(std::uint64_t*)> hash;
    std::function<std::vector<Chunk>(const Picks&)> gather;
    std::function<ClusterSums(const Picks&, ChunkView)> sum_nearest;
    std::function<bool(ChunkView, ChunkView, const Presented&)> present;
};

struct VectorOptions {
    /// 0 leaves the count to the rows.
    std::size_t clusters = 0;
    std::size_t most_clusters = kMostCategories;
    /// One for each row, or null. A weight of 2 is two copies.
    const double* weights = nullptr;
    /// For each row, its cluster in an earlier model, or null. Those are kept if they still suit.
    const Label* earlier = nullptr;
    /// The novelty threshold where no cluster has two different rows to measure one by.
    double vigilance = 0.0;
};

/// For each count of clusters that was tried, how well it suits the rows.
using Scores = std::map<std::size_t, double>;

/// Clusters are numbered from the heaviest.
struct VectorFit {
    /// As the network stores them.
    SparseTable prototypes;
    /// The row that matches each best.
    std::vector<std::int64_t> representatives;
    /// The number of each one's rows, and the last of them.
    std::vector<std::int64_t> sizes;
    std::vector<std::int64_t> last_rows;
    Scores scores;
    /// The dendrogram's cut that gives the labels.
    Cut cut{1.0};
    /// About 1% of later rows that are like these match below it.
    double vigilance = 0.0;
    /// What later learning starts from.
    MemoryState memory;
};

/// Checks the rows too. Copies of a row have one key, whatever their container.
void hash_rows(const Rows& rows, const Workers& workers, std::uint64_t* keys);

/// A group is a centre and a weight, and a merge costs the scatter that it adds (Ward 1963).
class VectorLinkage : public Linkage {
   public:
    /// In the dendrogram, a merge's height is the match of a typical row after it.
    virtual VectorFit fit(const VectorSource& source, const VectorOptions& options,
                          Workers& workers, Label* labels, const Dendrogram& dendrogram) const = 0;
    [[nodiscard]] VectorSource source_of(const Rows& rows, Workers& workers) const;

    /// It refers to this linkage.
    [[nodiscard]] virtual std::unique_ptr<ShortTermMemory> memory(MemoryState state) const = 0;
    /// The rows as a memory adds them up.
    [[nodiscard]] virtual SparseTable points(const Rows& rows) const = 0;

    // The steps that run where the rows are. `hash_rows` must have checked those.

    /// A group for each picked row that is not blank. Row i is called `first_row` + i.
    [[nodiscard]] virtual std::vector<Chunk> gather(const Rows& rows, const Picks& picks,
                                                    std::size_t first_row,
                                                    const Workers& workers) const = 0;
    /// Adds each picked row to the cluster whose centre is nearest.
    [[nodiscard]] virtual ClusterSums sum_nearest(const Rows& rows, const Picks& picks,
                                                  ChunkView means,
                                                  const Workers& workers) const = 0;
    /// Gives each row what the network would. Returns whether any matched two clusters equally.
    virtual bool present(const Rows& rows, ChunkView means, ChunkView trees, Workers& workers,
                         const Presented& out) const = 0;
};

/// For ART2A's rows. `is_sparse` bears on speed alone.
std::unique_ptr<VectorLinkage> direction_linkage(std::size_t width, double noise_threshold,
                                                 bool is_sparse, std::size_t shard_size);

/// For ART2AE's rows.
std::unique_ptr<VectorLinkage> table_linkage(const Bounds& bounds, std::size_t shard_size);

}  // namespace resonart
