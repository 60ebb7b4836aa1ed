#include "resonart/workers.hpp"

#include <algorithm>
#include <chrono>
#include <future>
#include <mutex>
#include <new>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace resonart {
namespace {

// NOLINTNEXTLINE(*-avoid-non-const-global-variables): lets a rule's long loops be cancelled too
thread_local const std::atomic<bool>* watched_flag = nullptr;

/// Ties the current thread to a job's cancellation flag, for one scope.
class Watch {
   public:
    explicit Watch(const std::atomic<bool>& flag) : outer_(std::exchange(watched_flag, &flag)) {}
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() { watched_flag = outer_; }

   private:
    const std::atomic<bool>* outer_;
};

/// A thread's exception state is allocated at its first use. If that were the throwing of
/// std::bad_alloc, there might be no memory for it, and the process would abort.
void claim_exception_state() { std::ignore = std::current_exception(); }

/// OpenMP ends the process when it cannot start a thread, so this tries first. The C library keeps
/// the stacks for the threads that follow.
bool can_start(int count) {
    std::vector<std::thread> threads;
    threads.reserve(static_cast<std::size_t>(count));
    bool started_all = true;
    try {
        for (int thread = 0; thread < count; ++thread) {
            threads.emplace_back([] {});
        }
    } catch (const std::system_error&) {
        started_all = false;
    }
    for (std::thread& thread : threads) {
        thread.join();
    }
    return started_all;
}

}  // namespace

void stop_if_cancelled() {
    if (watched_flag != nullptr && watched_flag->load(std::memory_order_relaxed)) {
        throw Cancelled();
    }
}

bool built_with_openmp() {
#ifdef _OPENMP
    return true;
#else
    return false;
#endif
}

int openmp_thread_limit() {
#ifdef _OPENMP
    return omp_get_max_threads();
#else
    return 1;
#endif
}

Workers::Workers(int threads) : threads_(built_with_openmp() ? std::max(threads, 1) : 1) {}

void Workers::for_ranges(std::size_t count, std::size_t grain,
                         const std::function<void(std::size_t, std::size_t)>& task) const {
    if (threads_ == 1 || count <= grain) {
        for (std::size_t begin = 0; begin < count; begin += grain) {
            task(begin, std::min(count, begin + grain));
        }
        return;
    }
    // Ranges are handed out in order, so all those before a failed one are running or done.
    std::atomic<std::size_t> next{0};
    std::mutex failure_mutex;
    std::size_t failed_at = count;
    std::exception_ptr failure;
#ifdef _OPENMP
#pragma omp parallel num_threads(threads_)
#endif
    for (std::size_t begin = next.fetch_add(grain); begin < count; begin = next.fetch_add(grain)) {
        try {
            const Watch watch(cancelled_);
            claim_exception_state();
            task(begin, std::min(count, begin + grain));
        } catch (...) {
            next = count;
            const std::scoped_lock lock(failure_mutex);
            if (begin < failed_at) {
                failed_at = begin;
                failure = std::current_exception();
            }
        }
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

void Workers::supervise(const std::function<void()>& job, const std::function<void()>& poll) {
    constexpr std::chrono::milliseconds kPollInterval{20};
    std::future<void> result;
    try {
        result = std::async(std::launch::async, [&] {
            const Watch watch(cancelled_);
            claim_exception_state();
            if (!can_start(threads_ - 1)) {
                threads_ = 1;
            }
            job();
        });
    } catch (const std::system_error&) {
        throw std::bad_alloc();  // No room for the thread's stack.
    }
    try {
        while (result.wait_for(kPollInterval) != std::future_status::ready) {
            poll();
        }
    } catch (...) {
        cancelled_ = true;
        result.wait();
        throw;
    }
    result.get();
}

}  // namespace resonart
