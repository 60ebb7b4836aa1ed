// Measuring a table's bounds.
#include "resonart/scaling.hpp"

#include <pybind11/functional.h>
#include <pybind11/native_enum.h>
#include <pybind11/stl.h>

#include "call.hpp"
#include "input.hpp"

namespace resonart::bindings {
namespace {

std::vector<double> values_of(const Floats& array) {
    return {array.data(), array.data() + array.size()};
}

py::array ends_of(const HeldRows& held, const std::optional<Floats>& weights, std::size_t count,
                  const Call& call) {
    require(count > 0, "a column has at least one end");
    const double* given = data_of(weights, held.rows.count());
    ColumnValues ends;
    call.run([&](Workers& workers) { ends = column_ends(held.rows, given, count, workers); });
    return as_array(ends);
}

py::array sums_of(const HeldRows& held, const std::optional<Floats>& weights, const Floats& ranges,
                  const Floats& centres, std::size_t rows, const Call& call) {
    const Moment moment{values_of(ranges), values_of(centres), rows};
    const double* given = data_of(weights, held.rows.count());
    ColumnValues sums;
    call.run([&](Workers& workers) { sums = column_sums(held.rows, given, moment, workers); });
    return as_array(sums);
}

py::array bounds_of(std::size_t rows, std::size_t width, Spread spread,
                    const std::function<Floats(std::size_t)>& ends,
                    const std::function<Floats(py::array, py::array)>& sums) {
    require(rows > 0 && width > 0, "there is nothing to measure");
    return as_array(measure_bounds(
        {rows, width, [&](std::size_t count) { return values_of(ends(count)); },
         [&](const Moment& moment) {
             return values_of(sums(as_array(moment.ranges), as_array(moment.centres)));
         }},
        spread));
}

}  // namespace

void bind_scaling(py::module_& module) {
    using py::arg;
    py::native_enum<Spread>(module, "Spread", "enum.Enum")
        .value("RANGE", Spread::kRange)
        .value("DEVIATIONS", Spread::kDeviations)
        .value("DEVIATIONS_OR_GAP", Spread::kDeviationsOrGap)
        .finalize();
    module.def("column_ends", ends_of, arg("rows"), arg("weights"), arg("count"), arg("call"));
    module.def("column_sums", sums_of, arg("rows"), arg("weights"), arg("ranges"), arg("centres"),
               arg("total"), arg("call"));
    module.def("measure_bounds", bounds_of, arg("rows"), arg("width"), arg("spread"), arg("ends"),
               arg("sums"));
}

}  // namespace resonart::bindings
