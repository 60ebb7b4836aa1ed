#include "read_write_lock.hpp"

#include <pybind11/pybind11.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "resonart/runtime/platform.hpp"

namespace resonart::bindings {

ReadWriteLock::ReadWriteLock(Queue& queue, Access access)
    : queue_(queue),
      place_(
          queue.insert(queue.end(), {access, std::this_thread::get_id(), platform::process_id()})) {
    using std::chrono::microseconds;
    try {
        for (microseconds pause{20}; must_wait(); pause = std::min(2 * pause, microseconds{2000})) {
            {
                const pybind11::gil_scoped_release unlocked;
                std::this_thread::sleep_for(pause);
            }
            if (PyErr_CheckSignals() != 0) {
                throw pybind11::error_already_set();
            }
        }
    } catch (const std::exception&) {
        queue_.erase(place_);
        throw;
    }
}

bool ReadWriteLock::must_wait() const {
    bool is_blocked = false;
    for (auto ahead = queue_.begin(); ahead != place_; ++ahead) {
        if (ahead->process != place_->process) {
            // Left by a thread of the parent process. Only a writer at the front had begun.
            if (ahead == queue_.begin() && ahead->access == Access::kWrite) {
                throw std::runtime_error(
                    "this process was forked while another thread was training the model, so its "
                    "copy is incomplete: fork between calls, or load a saved model");
            }
        } else if (ahead->access == Access::kWrite || place_->access == Access::kWrite) {
            if (ahead->thread == place_->thread) {
                throw std::runtime_error(
                    "the model is in the middle of a call on this thread: in a signal handler, "
                    "set a flag and act on it once the call has returned");
            }
            is_blocked = true;
        }
    }
    return is_blocked;
}

}  // namespace resonart::bindings
