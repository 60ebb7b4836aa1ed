// Prototypes to and from Python, for each way of storing them.
#pragma once

#include <pybind11/numpy.h>

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <vector>

#include "resonart/engine/any_network.hpp"

namespace resonart::bindings {

namespace py = pybind11;

/// Bytes, in little bit order.
inline py::object export_prototypes(const Table<Word>& table, std::size_t width) {
    const std::size_t bytes = divide_up(width, 8);
    py::array_t<std::uint8_t> array({table.size(), bytes});
    for (std::size_t row = 0; row < table.size(); ++row) {
        std::memcpy(array.mutable_data() + (row * bytes), table[row], bytes);
    }
    return std::move(array);
}

/// A row's two parts stand side by side.
inline py::object export_prototypes(const Table<double>& table, std::size_t /*width*/) {
    py::array_t<double> array({table.size(), table.columns() + table.extra_columns()});
    double* out = array.mutable_data();
    for (std::size_t row = 0; row < table.size(); ++row) {
        out = std::copy_n(table[row], table.columns(), out);
        out = std::copy_n(table.extra(row), table.extra_columns(), out);
    }
    return std::move(array);
}

/// The three arrays of a CSR matrix.
inline py::object export_prototypes(const SparseTable& table, std::size_t /*width*/) {
    py::array_t<std::int64_t> row_starts(static_cast<py::ssize_t>(table.size() + 1));
    std::int64_t* start = row_starts.mutable_data();
    *start = 0;
    for (const SparseVector& row : table) {
        start[1] = start[0] + static_cast<std::int64_t>(row.size());
        ++start;
    }
    py::array_t<double> values(*start);
    py::array_t<std::int64_t> columns(*start);
    double* value = values.mutable_data();
    std::int64_t* column = columns.mutable_data();
    for (const SparseVector& row : table) {
        column = std::copy(row.features.begin(), row.features.end(), column);
        for (std::size_t entry = 0; entry < row.size(); ++entry) {
            *value++ = row.value(entry);
        }
    }
    return py::make_tuple(values, columns, row_starts);
}

inline py::object export_prototypes(const AnyNetwork& network) {
    return std::visit(
        [&](const auto* table) { return export_prototypes(*table, network.facts().width); },
        network.prototypes());
}

/// Reads prototypes as rows are read, so any container will do, and its indices are checked.
template <class Stored>
Stored read_prototypes(Stored table, const AnyNetwork::Facts& rule, const Rows& rows,
                       const Workers& workers) {
    std::size_t width = rule.width;
    if constexpr (std::is_same_v<Stored, Table<double>>) {
        width = table.columns() + table.extra_columns();
    }
    rows.check(rule.domain, width, rule.kernels, workers);
    table.reserve(rows.count());
    [[maybe_unused]] std::vector<double> parts;
    for (std::size_t row = 0; row < rows.count(); ++row) {
        stop_if_cancelled();
        if constexpr (std::is_same_v<Stored, Table<Word>>) {
            rows.read_bits(row, rule.kernels, table.append());
        } else if constexpr (std::is_same_v<Stored, Table<double>>) {
            parts.resize(width);
            rows.read_values(row, rule.kernels, parts.data());
            table.append(parts.data(), parts.data() + table.columns());
        } else {
            rows.read_nonzeros(row, rule.domain, rule.kernels, table.emplace_back());
        }
    }
    return table;
}

inline AnyPrototypes import_prototypes(const AnyNetwork& network, const Rows& rows,
                                       const Workers& workers) {
    return std::visit(
        [&](const auto* like) -> AnyPrototypes {
            return read_prototypes(select(*like, {}), network.facts(), rows, workers);
        },
        network.prototypes());
}

}  // namespace resonart::bindings
