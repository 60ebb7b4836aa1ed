#include "input.hpp"

#include <array>
#include <stdexcept>
#include <string>

namespace resonart::bindings {
namespace {

ValueType type_of(const py::array& array) {
    struct Known {
        char kind;
        py::ssize_t bytes;
    };
    // In the order of ValueType.
    constexpr std::array<Known, 12> kKnown{{{'b', 1},
                                            {'i', 1},
                                            {'u', 1},
                                            {'i', 2},
                                            {'u', 2},
                                            {'i', 4},
                                            {'u', 4},
                                            {'i', 8},
                                            {'u', 8},
                                            {'f', 2},
                                            {'f', 4},
                                            {'f', 8}}};
    const py::dtype dtype = array.dtype();
    for (std::size_t index = 0; index < kKnown.size(); ++index) {
        if (dtype.kind() == kKnown[index].kind && dtype.itemsize() == kKnown[index].bytes &&
            dtype.byteorder() != '>') {
            return static_cast<ValueType>(index);
        }
    }
    throw std::invalid_argument("the core cannot read values of type " +
                                std::string(py::str(dtype)));
}

bool is_flat(const py::array& array) {
    return array.ndim() == 1 && (array.flags() & py::array::c_style) != 0;
}

HeldRows dense(const py::array& values) {
    require(values.ndim() == 2, "dense rows need two dimensions");
    return {Rows::dense(values.data(), type_of(values), extent(values, 0), extent(values, 1),
                        {values.strides(0), values.strides(1)}),
            values};
}

HeldRows packed(const py::array& bytes, std::size_t width, bool is_big) {
    require(bytes.ndim() == 2 && type_of(bytes) == ValueType::kUInt8 &&
                extent(bytes, 1) == divide_up(width, 8),
            "packed rows need one byte for every 8 bits");
    return {Rows::packed(static_cast<const std::uint8_t*>(bytes.data()),
                         is_big ? BitOrder::kBig : BitOrder::kLittle, extent(bytes, 0), width,
                         {bytes.strides(0), bytes.strides(1)}),
            bytes};
}

HeldRows sparse(const py::array& values, const py::array& columns, const py::array& row_starts,
                std::size_t width) {
    const ValueType index_type = type_of(columns);
    require(is_flat(values) && is_flat(columns) && is_flat(row_starts) && row_starts.size() > 0 &&
                values.size() == columns.size() && type_of(row_starts) == index_type &&
                (index_type == ValueType::kInt32 || index_type == ValueType::kInt64),
            "the sparse matrix is damaged: its three arrays do not fit together");
    return {Rows::sparse(values.data(), type_of(values), extent(row_starts, 0) - 1, width,
                         {row_starts.data(), columns.data(), index_type == ValueType::kInt64,
                          extent(values, 0)}),
            py::make_tuple(values, columns, row_starts)};
}

}  // namespace

const std::int64_t* HeldRows::per_row(const std::optional<Integers>& array) const {
    if (!array) {
        return nullptr;
    }
    require(array->ndim() == 1 && extent(*array, 0) == rows.count(),
            "there must be exactly one label for each row");
    return array->data();
}

void bind_rows(py::module_& module) {
    py::class_<HeldRows>(module, "Rows")
        .def_static("dense", dense, py::arg("values"))
        .def_static("packed", packed, py::arg("bytes"), py::arg("width"), py::arg("is_big"))
        .def_static("sparse", sparse, py::arg("values"), py::arg("columns"), py::arg("row_starts"),
                    py::arg("width"))
        .def(
            "binarized",
            [](const HeldRows& held, double threshold) {
                return HeldRows{held.rows.binarized(threshold), held.owners};
            },
            py::arg("threshold"))
        .def(
            "with_classes",
            [](const HeldRows& held, const Integers& classes) {
                return HeldRows{held.rows.with_classes(held.per_row(classes)),
                                py::make_tuple(held.owners, classes)};
            },
            py::arg("classes"));
}

}  // namespace resonart::bindings
