// A network that several of Python's threads may use.
#pragma once

#include <memory>

#include "call.hpp"
#include "read_write_lock.hpp"
#include "resonart/engine/any_network.hpp"

namespace resonart::bindings {

struct Shared {
    std::unique_ptr<AnyNetwork> network;
    ReadWriteLock::Queue queue;

    void run(Access access, std::size_t rows, const Call& call, const Job& job) {
        constexpr double kQuickBytes = 1 << 28;
        const ReadWriteLock lock(queue, access);
        const auto bytes = static_cast<double>(rows * (network->size() + rows)) *
                           static_cast<double>(network->facts().row_bytes);
        call.run(job, rows <= kFewRows && network->facts().screen_prunes && bytes < kQuickBytes);
    }
};

}  // namespace resonart::bindings
