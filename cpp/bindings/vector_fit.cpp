// A fit over vectors: on rows that are here, or through callbacks on those that are elsewhere.
#include <pybind11/stl.h>

#include "chunks.hpp"
#include "memory_state.hpp"
#include "resonart/agglomeration/vectors.hpp"
#include "shared.hpp"

namespace resonart::bindings {
namespace {

/// A row and a weight for each pick.
using Pairs = py::array_t<std::uint32_t, py::array::c_style>;

template <class T>
void copy_from(const py::handle& values, std::size_t count, T* out) {
    const auto array = values.cast<py::array_t<T, py::array::c_style>>();
    std::copy_n(data_of(std::optional(array), count), count, out);
}

Words copy_of(ChunkView chunk) { return Words(chunk.end - chunk.begin, chunk.begin); }

Pairs copy_of(const Picks& picks) {
    return Pairs({picks.size(), std::size_t{2}},
                 reinterpret_cast<const std::uint32_t*>(picks.data()));
}

Picks picks_of(const Pairs& pairs, const HeldRows& held) {
    const auto* first = reinterpret_cast<const Pick*>(pairs.data());
    Picks picks(first, first + (pairs.size() / 2));
    const auto is_a_row = [&](Pick pick) { return pick.row < held.rows.count(); };
    require(std::all_of(picks.begin(), picks.end(), is_a_row), "a pick names no row");
    return picks;
}

ClusterSums sums_of(const py::tuple& found) {
    return {table_of(found[0]), numbers_of<double>(found[1])};
}

/// `steps` has VectorSource's, and is trusted to give what the linkage's own steps do.
VectorSource remote_source(std::size_t rows, const py::object& steps) {
    return {rows,
            [=, &steps](std::uint64_t* keys) {
                const py::gil_scoped_acquire locked;
                copy_from(steps.attr("hash")(), rows, keys);
            },
            [&steps](const Picks& picks) {
                const py::gil_scoped_acquire locked;
                std::vector<Chunk> chunks;
                for (const py::handle words : steps.attr("gather")(copy_of(picks))) {
                    Chunk& chunk = chunks.emplace_back();
                    view_of(words.cast<Words>()).for_each([&](const Group& group) {
                        chunk.append(group);
                    });
                }
                return chunks;
            },
            [&steps](const Picks& picks, ChunkView means) {
                const py::gil_scoped_acquire locked;
                return sums_of(steps.attr("sum_nearest")(copy_of(picks), copy_of(means)));
            },
            [=, &steps](ChunkView means, ChunkView trees, const Presented& out) {
                const py::gil_scoped_acquire locked;
                const py::tuple found = steps.attr("present")(copy_of(means), copy_of(trees));
                copy_from(found[0], rows, out.labels);
                copy_from(found[1], rows, out.matches);
                copy_from(found[2], rows, out.leaves);
                return found[3].cast<bool>();
            }};
}

/// `rows` is the core's Rows, or else the steps that reach them.
py::dict fit_vectors(const VectorLinkage& linkage, const py::object& rows,
                     const std::optional<Floats>& weights, const std::optional<Integers>& earlier,
                     double vigilance, std::size_t clusters, std::size_t most_clusters,
                     const HeldDendrogram& tree, const Call& call) {
    const Dendrogram dendrogram = tree.view();
    const auto* held = py::isinstance<HeldRows>(rows) ? rows.cast<const HeldRows*>() : nullptr;
    require(held == nullptr || held->rows.count() == dendrogram.rows,
            "the dendrogram is of other rows");
    const VectorOptions options{clusters, most_clusters, data_of(weights, dendrogram.rows),
                                data_of(earlier, dendrogram.rows), vigilance};
    const Output<Label> labels(std::vector{dendrogram.rows});
    const VectorFit fit = result_of(call, [&](Workers& workers) {
        return linkage.fit(held == nullptr ? remote_source(dendrogram.rows, rows)
                                           : linkage.source_of(held->rows, workers),
                           options, workers, labels.data, dendrogram);
    });
    using py::arg;
    return py::dict(arg("labels") = labels.array,
                    arg("prototypes") = export_prototypes(fit.prototypes, 0),
                    arg("sizes") = as_array(fit.sizes), arg("last_rows") = as_array(fit.last_rows),
                    arg("representatives") = as_array(fit.representatives),
                    arg("scores") = fit.scores, arg("height") = fit.cut.height,
                    arg("vigilance") = fit.vigilance, arg("memory") = as_dict(fit.memory));
}

py::array hash_all(const HeldRows& held, const Call& call) {
    const Output<std::uint64_t> keys(held);
    call.run([&](Workers& workers) { hash_rows(held.rows, workers, keys.data); });
    return keys.array;
}

py::list gather_picked(const VectorLinkage& linkage, const HeldRows& held, const Pairs& picks,
                       std::size_t first_row, const Call& call) {
    const Picks picked = picks_of(picks, held);
    return as_words(result_of(call, [&](Workers& workers) {
        return linkage.gather(held.rows, picked, first_row, workers);
    }));
}

py::tuple sum_picked(const VectorLinkage& linkage, const HeldRows& held, const Pairs& picks,
                     const Words& means, const Call& call) {
    const Picks picked = picks_of(picks, held);
    const ClusterSums found = result_of(call, [&, centres = view_of(means)](Workers& workers) {
        return linkage.sum_nearest(held.rows, picked, centres, workers);
    });
    return py::make_tuple(export_prototypes(found.sums, 0), as_array(found.weights));
}

py::tuple present_all(const VectorLinkage& linkage, const HeldRows& held, const Words& means,
                      const Words& trees, const Call& call) {
    const Output<Label> labels(held);
    const Output<double> matches(held);
    const Output<std::uint32_t> leaves(held);
    const bool has_ties =
        result_of(call, [&, centres = view_of(means), nodes = view_of(trees)](Workers& workers) {
            return linkage.present(held.rows, centres, nodes, workers,
                                   {labels.data, matches.data, leaves.data});
        });
    return py::make_tuple(labels.array, matches.array, leaves.array, has_ties);
}

/// The caller owns `labels`, and lets one thread at a time use the memory.
void present_later(ShortTermMemory& memory, const HeldRows& held, Shared& shared,
                   const PassOptions& options, Integers labels, const Call& call) {
    std::ignore = held.per_row(labels);
    Label* out = labels.mutable_data();
    shared.run(Access::kWrite, held.rows.count(), call, [&](Workers& workers) {
        memory.present(*shared.network, held.rows, options, workers, out);
    });
}

}  // namespace

void bind_vector_fit(py::module_& module) {
    using py::arg;
    py::class_<ShortTermMemory>(module, "ShortTermMemory")
        .def("present", present_later, arg("rows"), arg("network"), arg("options"),
             arg("labels").noconvert(), arg("call"))
        .def("state", [](const ShortTermMemory& memory) { return as_dict(memory.state()); })
        .def("prototypes", [](const ShortTermMemory& memory) {
            return std::visit([](const auto& table) { return export_prototypes(table, 0); },
                              memory.prototypes());
        });
    module.def("hash_rows", hash_all, arg("rows"), arg("call"));
    py::class_<VectorLinkage, Linkage>(module, "VectorLinkage")
        .def_static("directions", direction_linkage, arg("width"), arg("noise_threshold"),
                    arg("is_sparse"), arg("shard_size"))
        .def_static(
            "tables",
            [](const std::vector<double>& lows, const std::vector<double>& highs,
               std::size_t shard_size) { return table_linkage({lows, highs}, shard_size); },
            arg("lows"), arg("highs"), arg("shard_size"))
        .def("fit", fit_vectors, arg("rows"), arg("weights"), arg("earlier"), arg("vigilance"),
             arg("clusters"), arg("most_clusters"), arg("dendrogram"), arg("call"))
        .def(
            "memory",
            [](const VectorLinkage& linkage, const py::dict& state) {
                return linkage.memory(state_of(state));
            },
            arg("state"), py::keep_alive<0, 1>())
        .def(
            "points",
            [](const VectorLinkage& linkage, const HeldRows& held) {
                return export_prototypes(linkage.points(held.rows), 0);
            },
            arg("rows"))
        .def("gather", gather_picked, arg("rows"), arg("picks"), arg("first_row"), arg("call"))
        .def("sum_nearest", sum_picked, arg("rows"), arg("picks"), arg("means"), arg("call"))
        .def("present", present_all, arg("rows"), arg("means"), arg("trees"), arg("call"));
}

}  // namespace resonart::bindings
