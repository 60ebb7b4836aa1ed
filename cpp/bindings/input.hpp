// NumPy arrays as the core's rows.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstdint>
#include <optional>

#include "resonart/data/rows.hpp"

namespace resonart::bindings {

namespace py = pybind11;

using Integers = py::array_t<std::int64_t, py::array::c_style>;
using Floats = py::array_t<double, py::array::c_style>;

inline void require(bool condition, const char* message) {
    if (!condition) {
        throw std::invalid_argument(message);
    }
}

inline std::size_t extent(const py::array& array, py::ssize_t axis) {
    return static_cast<std::size_t>(array.shape(axis));
}

template <class Values>
py::array as_array(const Values& values) {
    return py::array_t<typename Values::value_type>(static_cast<py::ssize_t>(values.size()),
                                                    values.data());
}

/// The data of an array that must have this length; null for none.
template <class Array>
const auto* data_of(const std::optional<Array>& array, std::size_t length) {
    require(!array || (array->ndim() == 1 && extent(*array, 0) == length),
            "an array must have exactly one entry for each row");
    return array ? array->data() : nullptr;
}

/// A view of rows, and the arrays that it points into.
struct HeldRows {
    Rows rows;
    py::object owners;

    /// The data of an array that must have one entry for each row; null for none.
    [[nodiscard]] const std::int64_t* per_row(const std::optional<Integers>& array) const;
};

/// An array for the core to fill.
template <class T>
struct Output {
    explicit Output(const HeldRows& held) : Output(std::vector{held.rows.count()}) {}
    explicit Output(const std::vector<std::size_t>& shape)
        : array(shape), data(array.mutable_data()) {}

    py::array_t<T> array;
    T* data;
};

void bind_rows(py::module_& module);

}  // namespace resonart::bindings
