#include "resonart/runtime/workers.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <utility>

#include "team.hpp"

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

Workers::~Workers() {
    if (team_) {
        Team::give_back(std::move(team_));
    }
}

Team& Workers::team() const {
    if (!team_) {
        team_ = Team::borrow(threads_);
    }
    return *team_;
}

void Workers::for_ranges(std::size_t count, std::size_t grain,
                         const std::function<void(std::size_t, std::size_t)>& task) const {
    if (count <= grain || phases_.empty() || is_in_loop_) {
        share(count, grain, task);
        return;
    }
    account(true);
    is_in_loop_ = true;
    share(count, grain, task);
    is_in_loop_ = false;
    account(false);
}

void Workers::account(bool is_serial) const {
    const auto before = std::exchange(accounted_, std::chrono::steady_clock::now());
    if (!phases_.empty()) {
        const double seconds = std::chrono::duration<double>(accounted_ - before).count();
        phases_.back().seconds += seconds;
        phases_.back().serial_seconds += is_serial ? seconds : 0.0;
    }
}

void Workers::begin_phase(const char* name) const {
    account(true);
    phases_.push_back({name});
}

std::vector<Phase> Workers::take_phases() {
    account(true);
    return std::exchange(phases_, {});
}

void Workers::share(std::size_t count, std::size_t grain,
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
    const auto take_ranges = [&] {
        const Watch watch(cancelled_);
        for (std::size_t begin = next.fetch_add(grain); begin < count;
             begin = next.fetch_add(grain)) {
            try {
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
    };
    team().share(std::ref(take_ranges));
    if (failure) {
        std::rethrow_exception(failure);
    }
}

void Workers::supervise(const std::function<void()>& job, const std::function<void()>& poll) {
    constexpr std::chrono::milliseconds kPollInterval{20};
    std::exception_ptr failure;
    const std::function<void()> watched_job = [&] {
        try {
            const Watch watch(cancelled_);
            job();
        } catch (...) {
            failure = std::current_exception();
        }
    };
    team().start(watched_job);
    try {
        while (!team_->wait_for_job(kPollInterval)) {
            poll();
        }
    } catch (...) {
        cancelled_ = true;
        while (!team_->wait_for_job(kPollInterval)) {
        }
        throw;
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

}  // namespace resonart
