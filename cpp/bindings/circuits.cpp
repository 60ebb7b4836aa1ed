// ART2's comparison field and ART3's circuit, for study.
#include <pybind11/stl.h>

#include "call.hpp"
#include "input.hpp"
#include "resonart/rules/art2_field.hpp"
#include "resonart/rules/art3_circuit.hpp"

namespace resonart::bindings {
namespace {

using art3::Circuit;
using art3::Code;

/// The sublayers after some sweeps from rest on the first row, with F2 off.
py::dict sublayers(const HeldRows& held, std::size_t sweeps, double a, double b, double c, double d,
                   double noise_threshold) {
    const DenseSpace space(held.rows.width());
    held.rows.check(Domain::kReal, space.width(), space.kernels(), Workers());
    require(held.rows.count() > 0 && sweeps > 0, "F1 needs a row and a sweep");
    Vector raw;
    space.read(held.rows, 0, raw);
    const Vector rest(space.padded());
    Art2Field f1(space, {a, b, c, d, noise_threshold});
    f1.u = rest;
    for (std::size_t sweep = 0; sweep < sweeps; ++sweep) {
        f1.sweep(raw, rest);
    }
    py::dict layers;
    for (const auto& [name, layer] : {std::pair{"w", &f1.w},
                                      {"x", &f1.x},
                                      {"v", &f1.v},
                                      {"u", &f1.u},
                                      {"p", &f1.p},
                                      {"q", &f1.q}}) {
        layers[name] = py::array_t<double>(static_cast<py::ssize_t>(space.width()), layer->data());
    }
    return layers;
}

Vector padded_signal(const Circuit& circuit, const std::vector<double>& signal) {
    const DenseSpace& space = circuit.fields().front().space();
    require(signal.size() == space.width(),
            "the input needs one value for each node of the lowest field");
    Vector padded(space.padded());
    std::copy(signal.begin(), signal.end(), padded.begin());
    return padded;
}

py::array_t<double> activity(const Circuit& circuit, std::size_t field, std::size_t layer) {
    const art3::Field& chosen = circuit.fields().at(field);
    return py::array_t<double>(static_cast<py::ssize_t>(chosen.space().width()),
                               chosen.y.at(layer).data());
}

}  // namespace

void bind_circuits(py::module_& module) {
    using py::arg;
    using Signal = std::vector<double>;
    module.def("art2_sublayers", sublayers, arg("rows"), arg("sweeps"), arg("a"), arg("b"),
               arg("c"), arg("d"), arg("noise_threshold"));
    module.attr("ART3_TIME_STEP") = art3::kTimeStep;
    py::class_<Code>(module, "Art3Code")
        .def_static("distributed", Code::distributed, arg("p8"))
        .def_static("compressed", Code::compressed, arg("nodes"))
        .def_readonly("threshold", &Code::threshold);
    py::class_<Circuit>(module, "Art3Circuit")
        .def(py::init<std::vector<art3::Weights>, std::vector<Code>>(), arg("bottom_up"),
             arg("codes"))
        .def(
            "matches",
            [](const Circuit& circuit, const Signal& signal) {
                return circuit.matches(padded_signal(circuit, signal));
            },
            arg("signal"))
        .def(
            "step",
            [](Circuit& circuit, const Signal& signal, const std::vector<bool>& resets) {
                circuit.step(padded_signal(circuit, signal), resets);
            },
            arg("signal"), arg("resets"))
        .def("activity", activity, arg("field"), arg("layer"))
        .def(
            "available_transmitter",
            [](const Circuit& circuit, std::size_t field) {
                return circuit.upward().at(field).available();
            },
            arg("field"));
}

}  // namespace resonart::bindings
