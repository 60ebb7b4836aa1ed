#include "resonart/rules/art2.hpp"

#include "any_network.hpp"
#include "input.hpp"
#include "resonart/rules/art2a.hpp"

namespace resonart::bindings {
namespace {

/// The sublayers after some sweeps from rest on the first row, with F2 off.
py::dict sublayers(const HeldRows& held, const Art2Parameters& parameters, std::size_t sweeps) {
    const DenseSpace space(held.rows.width());
    held.rows.check(Domain::kReal, space.width(), space.kernels(), Workers());
    if (held.rows.count() == 0 || sweeps == 0) {
        throw std::invalid_argument("F1 needs a row and a sweep");
    }
    Vector raw;
    space.read(held.rows, 0, raw);
    const Vector rest(space.padded());
    Art2Field f1(space, parameters);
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

}  // namespace

void bind_art2(py::module_& module) {
    using py::arg;
    using std::size_t;
    bind_rule<Art2A, size_t, double, double>(module, "art2a", "width", "learning_rate",
                                             "noise_threshold");
    bind_rule<SparseArt2A, size_t, double, double>(module, "sparse_art2a", "width", "learning_rate",
                                                   "noise_threshold");
    py::class_<Art2Parameters>(module, "Art2Parameters")
        .def(py::init<double, double, double, double, double>(), arg("a"), arg("b"), arg("c"),
             arg("d"), arg("noise_threshold"));
    bind_rule<Art2, size_t, Art2Parameters>(module, "art2", "width", "parameters");
    bind_rule<SlowArt2, size_t, Art2Parameters, size_t, double>(
        module, "slow_art2", "width", "parameters", "learning_steps", "initial_bottom_up");
    module.def("art2_sublayers", sublayers, arg("rows"), arg("parameters"), arg("sweeps"));
}

}  // namespace resonart::bindings
