// A short-term memory's state as a dict. Tables leave as CSR's three arrays, and come as Rows.
#pragma once

#include <vector>

#include "input.hpp"
#include "prototypes.hpp"
#include "resonart/agglomeration/short_term_memory.hpp"

namespace resonart::bindings {

inline constexpr std::size_t kWaitingFields = sizeof(WaitingGroup) / sizeof(std::int64_t);

inline SparseTable table_of(const py::handle& held) {
    const Rows& rows = held.cast<const HeldRows&>().rows;
    const Kernels& kernels = choose_kernels();
    SparseTable table(rows.count());
    for (std::size_t row = 0; row < rows.count(); ++row) {
        rows.read_nonzeros(row, Domain::kReal, kernels, table[row]);
    }
    return table;
}

template <class T>
std::vector<T> numbers_of(const py::handle& values) {
    const auto array = values.cast<py::array_t<T, py::array::c_style>>();
    return {array.data(), array.data() + array.size()};
}

inline py::dict as_dict(const MemoryState& state) {
    using py::arg;
    const Integers groups({state.groups.size(), kWaitingFields},
                          reinterpret_cast<const std::int64_t*>(state.groups.data()));
    return py::dict(
        arg("means") = export_prototypes(state.means, 0), arg("weights") = as_array(state.weights),
        arg("sums") = export_prototypes(state.collected.sums, 0),
        arg("later_rows") = as_array(state.collected.weights),
        arg("waiting") = export_prototypes(state.waiting, 0), arg("gains") = as_array(state.gains),
        arg("groups") = groups, arg("doubt") = state.doubt, arg("price") = state.price,
        arg("window") = state.window, arg("unpublished") = state.unpublished,
        arg("arrivals") = state.arrivals);
}

/// The caller vouches that its parts fit each other, and the linkage's width.
inline MemoryState state_of(const py::dict& given) {
    const auto groups = given["groups"].cast<Integers>();
    const auto* first = reinterpret_cast<const WaitingGroup*>(groups.data());
    return {table_of(given["means"]),
            numbers_of<double>(given["weights"]),
            {table_of(given["sums"]), numbers_of<double>(given["later_rows"])},
            table_of(given["waiting"]),
            numbers_of<double>(given["gains"]),
            {first, first + (groups.size() / kWaitingFields)},
            given["doubt"].cast<double>(),
            given["price"].cast<double>(),
            given["window"].cast<std::int64_t>(),
            given["unpublished"].cast<std::int64_t>(),
            given["arrivals"].cast<std::int64_t>()};
}

}  // namespace resonart::bindings
