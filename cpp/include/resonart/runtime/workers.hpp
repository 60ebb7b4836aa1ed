// Threads, progress and cancellation for one call.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace resonart {

struct Cancelled : std::exception {
    [[nodiscard]] const char* what() const noexcept override { return "the call was cancelled"; }
};

/// Throws Cancelled if this thread works for a supervised job that has been cancelled.
void stop_if_cancelled();

/// A step of a call, and how long it took.
struct Phase {
    const char* name;
    double seconds = 0.0;
    /// Of those, the ones outside any loop that threads could share.
    double serial_seconds = 0.0;
};

class Team;

/// One thread at a time may use it.
class Workers {
   public:
    explicit Workers(int threads = 1);
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;
    ~Workers();

    [[nodiscard]] std::size_t threads() const { return static_cast<std::size_t>(threads_); }

    /// Calls `task(begin, end)` on ranges of `grain` items that cover 0 to `count`, in parallel.
    /// If tasks throw, it rethrows what the earliest range threw.
    void for_ranges(std::size_t count, std::size_t grain,
                    const std::function<void(std::size_t, std::size_t)>& task) const;

    template <class Task>
    void for_each(std::size_t count, std::size_t grain, const Task& task) const {
        for_ranges(count, grain, [&](std::size_t begin, std::size_t end) {
            for (std::size_t item = begin; item < end; ++item) {
                stop_if_cancelled();
                task(item);
            }
        });
    }

    /// Calls `task(item, part)` on every item, where each run of items has its own copy of `first`.
    /// A run has at least `fewest`, so that the copies cost little. Returns them in their order.
    template <class Part, class Task>
    [[nodiscard]] std::vector<Part> fold(std::size_t count, std::size_t fewest, const Part& first,
                                         const Task& task) const {
        const std::size_t grain =
            std::max<std::size_t>({fewest, 1U << 15U, (count / (2 * threads())) + 1});
        std::vector<Part> parts((count / grain) + 1, first);
        for_ranges(count, grain, [&](std::size_t begin, std::size_t end) {
            Part part = std::move(parts[begin / grain]);
            for (std::size_t item = begin; item < end; ++item) {
                task(item, part);
            }
            parts[begin / grain] = std::move(part);
        });
        return parts;
    }

    /// Runs `job` on another thread, and calls `poll` on this one every few milliseconds.
    /// If `poll` throws, the job is cancelled and that exception passes on.
    void supervise(const std::function<void()>& job, const std::function<void()>& poll);

    void count_rows(std::size_t rows) { rows_done_.fetch_add(rows, std::memory_order_relaxed); }

    /// Rows presented so far, over all passes.
    [[nodiscard]] std::size_t rows_done() const { return rows_done_.load(); }

    /// Ends the present phase, if any. Until the first, nothing is timed.
    void begin_phase(const char* name) const;
    /// Ends the present phase, and gives them all in their order.
    [[nodiscard]] std::vector<Phase> take_phases();

   private:
    Team& team() const;
    void share(std::size_t count, std::size_t grain,
               const std::function<void(std::size_t, std::size_t)>& task) const;
    /// Adds the time since the last call to the present phase.
    void account(bool is_serial) const;

    int threads_;
    mutable std::shared_ptr<Team> team_;
    mutable std::vector<Phase> phases_;
    mutable std::chrono::steady_clock::time_point accounted_;
    mutable bool is_in_loop_ = false;
    std::atomic<bool> cancelled_{false};
    std::atomic<std::size_t> rows_done_{0};
};

bool built_with_openmp();

/// OpenMP's thread limit for the calling thread; 1 without OpenMP.
int openmp_thread_limit();

/// Lets the threads that start from now on run on any of these processors, wherever OpenMP or
/// their creator would have bound them. It has an effect on Linux alone.
void spread_threads_over(std::vector<int> processors);

}  // namespace resonart
