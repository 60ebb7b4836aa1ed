#include "team.hpp"

#include <algorithm>
#include <new>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "resonart/runtime/platform.hpp"
#include "resonart/runtime/workers.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace resonart {
namespace {

constexpr std::chrono::microseconds kSpin{100};
constexpr std::size_t kMostIdleTeams = 8;

struct Pool {
    std::mutex mutex;
    std::vector<std::shared_ptr<Team>> idle;
    std::vector<int> processors;
};

/// Never destroyed, since its threads sleep on to the end. A forked child has none of them, so it
/// starts a pool of its own.
Pool& pool() {
    static Pool* current = [] {
        platform::after_fork([] { current = new Pool{{}, {}, current->processors}; });
        return new Pool;
    }();
    return *current;
}

/// OpenMP ends the process when it cannot start a thread, so this tries first. The C library keeps
/// the stacks for the threads that follow.
[[maybe_unused]] bool can_start(int count) {
    std::vector<std::thread> threads;
    bool started_all = true;
    try {
        threads.reserve(static_cast<std::size_t>(count));
        for (int thread = 0; thread < count; ++thread) {
            threads.emplace_back([] {});
        }
    } catch (const std::exception&) {
        started_all = false;
    }
    for (std::thread& thread : threads) {
        thread.join();
    }
    return started_all;
}

void settle_in() {
    // A thread's exception state is allocated at its first use. If that were the throwing of
    // std::bad_alloc, there might be no memory for it, and the process would abort.
    std::ignore = std::current_exception();
    const std::scoped_lock lock(pool().mutex);
    if (!pool().processors.empty()) {
        platform::run_on(pool().processors);
    }
}

void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

}  // namespace

void spread_threads_over(std::vector<int> processors) {
    const std::scoped_lock lock(pool().mutex);
    pool().processors = std::move(processors);
}

template <class IsReady>
bool Team::Signal::wait(const IsReady& is_ready) {
    for (const auto until = Clock::now() + kSpin; Clock::now() < until; relax()) {
        if (is_ready()) {
            return false;
        }
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    condition_.wait(lock, is_ready);
    --sleepers_;
    return true;
}

void Team::Signal::notify() {
    if (sleepers_ > 0) {
        mutex_.lock();  // A sleeper that has not yet seen the news holds this until it sleeps.
        mutex_.unlock();
        condition_.notify_all();
    }
}

std::shared_ptr<Team> Team::borrow(int size) {
    {
        const std::scoped_lock lock(pool().mutex);
        auto& idle = pool().idle;
        idle.reserve(kMostIdleTeams + 1);
        const auto found = std::find_if(idle.rbegin(), idle.rend(),
                                        [=](const auto& team) { return team->size_ == size; });
        if (found != idle.rend()) {
            std::shared_ptr<Team> team = std::move(*found);
            idle.erase(std::next(found).base());
            return team;
        }
    }
    auto team = std::make_shared<Team>(size);
    try {
        std::thread([team] { team->host(); }).detach();
    } catch (const std::system_error&) {
        throw std::bad_alloc();  // No room for the thread's stack.
    }
    return team;
}

void Team::give_back(std::shared_ptr<Team> team) noexcept {
    const std::scoped_lock lock(pool().mutex);
    auto& idle = pool().idle;
    idle.push_back(std::move(team));
    if (idle.size() > kMostIdleTeams) {
        idle.front()->dismiss();
        idle.erase(idle.begin());
    }
}

/// The region opens on a thread of ours, which also keeps OpenMP usable after fork(): libgomp ties
/// its threads to the one that opens a region, and in a forked child the caller's are gone.
void Team::host() {
    settle_in();
#ifdef _OPENMP
    const int members = can_start(size_ - 1) ? size_ : 1;
#pragma omp parallel num_threads(members)
    {
        settle_in();
        if (omp_get_thread_num() == 0) {
            run_jobs();
        } else {
            help();
        }
    }
#else
    run_jobs();
#endif
}

void Team::dismiss() {
    {
        const std::scoped_lock lock(job_mutex_);
        is_dismissed_ = true;
    }
    job_changed_.notify_all();
    ++round_;
    work_posted_.notify();
}

void Team::start(const std::function<void()>& job) {
    {
        const std::scoped_lock lock(job_mutex_);
        job_ = &job;
    }
    job_changed_.notify_all();
}

bool Team::wait_for_job(std::chrono::milliseconds patience) {
    std::unique_lock lock(job_mutex_);
    return job_changed_.wait_for(lock, patience, [&] { return job_ == nullptr; });
}

void Team::run_jobs() {
    for (;;) {
        std::unique_lock lock(job_mutex_);
        job_changed_.wait(lock, [&] { return job_ != nullptr || is_dismissed_; });
        if (is_dismissed_) {
            return;
        }
        lock.unlock();
        (*job_)();
        lock.lock();
        job_ = nullptr;
        lock.unlock();
        job_changed_.notify_all();
    }
}

void Team::help() {
    for (std::uint64_t seen = 0; !is_dismissed_;) {
        work_posted_.wait([&] { return round_ != seen || is_dismissed_; });
        seen = round_;
        if (work_ == nullptr) {
            continue;
        }
        // Counted before the second look, so either `share` sees this thread, or it sees no work.
        ++helping_;
        if (const auto* work = work_.load()) {
            (*work)();
        }
        if (--helping_ == 0) {
            helpers_left_.notify();
        }
    }
}

void Team::share(const std::function<void()>& work) {
    const auto start = Clock::now();
    if (start < alone_until_) {
        work();
        return;
    }
    work_ = &work;
    ++round_;
    work_posted_.notify();
    work();
    work_ = nullptr;
    const auto done = Clock::now();
    const bool slept = helpers_left_.wait([&] { return helping_ == 0; });
    note_delay(done - start, slept ? Clock::now() - done : Clock::duration{});
}

/// A helper that loses its processor in mid-task holds up the loop for a whole time slice. Where
/// such delays outweigh the work that was shared, the sharing thread goes on alone for a while.
void Team::note_delay(Clock::duration worked, Clock::duration waited) {
    constexpr std::chrono::milliseconds kMostCredit{10};
    constexpr std::chrono::milliseconds kLongestAlone{50};
    credit_ = std::min<Clock::duration>(credit_ + worked, kMostCredit + worked) - waited;
    if (credit_ < -std::chrono::milliseconds{1}) {
        alone_until_ = Clock::now() + std::min<Clock::duration>(-10 * credit_, kLongestAlone);
        credit_ = {};
    }
}

}  // namespace resonart
