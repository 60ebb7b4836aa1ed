// A network of any rule behind one interface, so that Python's side of it is bound once.
#pragma once

#include <pybind11/pybind11.h>

#include <memory>
#include <utility>
#include <vector>

#include "prototypes.hpp"
#include "resonart/fit.hpp"
#include "resonart/pass.hpp"
#include "resonart/predict.hpp"
#include "resonart/survey.hpp"
#include "resonart/trace.hpp"
#include "turns.hpp"

namespace resonart::bindings {

class AnyNetwork {
   public:
    AnyNetwork() = default;
    AnyNetwork(const AnyNetwork&) = delete;
    AnyNetwork& operator=(const AnyNetwork&) = delete;
    virtual ~AnyNetwork() = default;

    [[nodiscard]] virtual const Ledger& ledger() const = 0;
    [[nodiscard]] virtual py::object prototypes() const = 0;
    /// Whether a few rows are sure to take only milliseconds.
    [[nodiscard]] virtual bool is_quick(std::size_t rows) const = 0;

    virtual FitReport fit(const Rows&, const FitOptions&, Workers&, Label*) = 0;
    virtual PassReport partial_fit(const Rows&, const PassOptions&, Workers&, Label*,
                                   const Survey&) = 0;
    virtual Survey survey(const Rows&, double vigilance, Workers&, const Survey& earlier) = 0;
    virtual void keep(const std::vector<Category>& kept) = 0;
    virtual void restore(const Rows& prototypes, Ledger, const Workers&) = 0;

    virtual void predict(const Rows&, double vigilance, Workers&, Label*) const = 0;
    virtual void classify(const Rows&, Workers&, std::int64_t* classes, bool* is_guess) const = 0;
    virtual void score_samples(const Rows&, Workers&, double* scores) const = 0;
    virtual void match_samples(const Rows&, const Label*, Workers&, double* matches) const = 0;
    [[nodiscard]] virtual std::vector<SearchStep> trace(const Rows&, double vigilance) const = 0;

    Turn::Queue turns;
};

template <class Rule>
class NetworkOf final : public AnyNetwork {
   public:
    explicit NetworkOf(Rule rule) : network_(std::move(rule)) {}

    [[nodiscard]] const Ledger& ledger() const override { return network_.ledger(); }

    [[nodiscard]] py::object prototypes() const override {
        return export_prototypes(network_.rule().prototypes(), network_.rule().width());
    }

    [[nodiscard]] bool is_quick(std::size_t rows) const override {
        constexpr double kQuickBytes = 1 << 28;
        return Rule::Screen::kPrunes && static_cast<double>(rows) *
                                                static_cast<double>(network_.size() + rows) *
                                                static_cast<double>(network_.rule().row_bytes()) <
                                            kQuickBytes;
    }

    FitReport fit(const Rows& rows, const FitOptions& options, Workers& workers,
                  Label* labels) override {
        return resonart::fit(network_, rows, options, workers, labels);
    }

    PassReport partial_fit(const Rows& rows, const PassOptions& options, Workers& workers,
                           Label* labels, const Survey& survey) override {
        return resonart::partial_fit(network_, rows, options, workers, labels, survey);
    }

    Survey survey(const Rows& rows, double vigilance, Workers& workers,
                  const Survey& earlier) override {
        return resonart::survey(network_, rows, vigilance, workers, earlier);
    }

    void keep(const std::vector<Category>& kept) override { network_.keep(kept); }

    void restore(const Rows& prototypes, Ledger ledger, const Workers& workers) override {
        const Rule& rule = network_.rule();
        network_ = Network<Rule>(rule.with_prototypes(import_prototypes(rule, prototypes, workers)),
                                 std::move(ledger));
    }

    void predict(const Rows& rows, double vigilance, Workers& workers,
                 Label* labels) const override {
        resonart::predict(network_, rows, vigilance, workers, labels);
    }

    void classify(const Rows& rows, Workers& workers, std::int64_t* classes,
                  bool* is_guess) const override {
        resonart::classify(network_, rows, workers, classes, is_guess);
    }

    void score_samples(const Rows& rows, Workers& workers, double* scores) const override {
        resonart::score_samples(network_, rows, workers, scores);
    }

    void match_samples(const Rows& rows, const Label* labels, Workers& workers,
                       double* matches) const override {
        resonart::match_samples(network_, rows, labels, workers, matches);
    }

    [[nodiscard]] std::vector<SearchStep> trace(const Rows& rows, double vigilance) const override {
        return resonart::trace(network_, rows, vigilance);
    }

   private:
    Network<Rule> network_;
};

/// Gives Python a function `name(parameters...)` that makes an empty network of the rule.
template <class Rule, class... Parameters, class... Names>
void bind_rule(py::module_& module, const char* name, const Names&... names) {
    module.def(
        name,
        [](Parameters... parameters) -> std::unique_ptr<AnyNetwork> {
            return std::make_unique<NetworkOf<Rule>>(Rule(std::move(parameters)...));
        },
        py::arg(names)...);
}

void bind_network(py::module_& module);

// One for each family of rules, in a file of its own so that they compile in parallel.
void bind_art1(py::module_& module);
void bind_art2(py::module_& module);
void bind_art3(py::module_& module);
void bind_table_rules(py::module_& module);

}  // namespace resonart::bindings
