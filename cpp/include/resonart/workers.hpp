// Threads, progress and cancellation for one call.
#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>

namespace resonart {

struct Cancelled : std::exception {
    [[nodiscard]] const char* what() const noexcept override { return "the call was cancelled"; }
};

/// Throws Cancelled if this thread works for a supervised job that has been cancelled.
void stop_if_cancelled();

class Workers {
   public:
    explicit Workers(int threads = 1);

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

    /// Runs `job` on a thread of its own, and calls `poll` on this one every few milliseconds.
    /// If `poll` throws, the job is cancelled and that exception passes on.
    ///
    /// The fresh thread also keeps OpenMP usable after fork(): libgomp ties its pool to the thread
    /// that starts a parallel region, and in a forked child the caller's pool no longer exists.
    void supervise(const std::function<void()>& job, const std::function<void()>& poll);

    void count_rows(std::size_t rows) { rows_done_.fetch_add(rows, std::memory_order_relaxed); }

    /// Rows presented so far, over all passes.
    [[nodiscard]] std::size_t rows_done() const { return rows_done_.load(); }

   private:
    int threads_;
    std::atomic<bool> cancelled_{false};
    std::atomic<std::size_t> rows_done_{0};
};

bool built_with_openmp();

/// OpenMP's thread limit for the calling thread; 1 without OpenMP.
int openmp_thread_limit();

}  // namespace resonart
