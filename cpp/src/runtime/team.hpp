// Threads that outlive a call, and that the call never waits for unless they have taken its work.
//
// A team is one OpenMP parallel region that lasts as long as the team does. A region for each loop
// would end in a barrier, where on a busy machine every thread waits for one that is not running.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

namespace resonart {

class Team {
   public:
    using Clock = std::chrono::steady_clock;

    /// An idle team, or a new one. It is smaller than `size` if the system refuses the threads.
    static std::shared_ptr<Team> borrow(int size);
    static void give_back(std::shared_ptr<Team> team) noexcept;

    explicit Team(int size) : size_(size) {}

    /// Starts `job` on the first member. It must not throw.
    void start(const std::function<void()>& job);
    /// Returns whether the job has ended.
    bool wait_for_job(std::chrono::milliseconds patience);

    /// Calls `work` here, and on each other member that is running before it returns. It must not
    /// throw.
    void share(const std::function<void()>& work);

   private:
    /// A place to wait: first spinning, for about the time that waking a thread takes, then asleep.
    class Signal {
       public:
        /// Returns whether it had to sleep.
        template <class IsReady>
        bool wait(const IsReady& is_ready);
        void notify();

       private:
        std::mutex mutex_;
        std::condition_variable condition_;
        std::atomic<int> sleepers_{0};
    };

    void host();
    void run_jobs();
    void help();
    void dismiss();
    void note_delay(Clock::duration worked, Clock::duration waited);

    const int size_;
    std::atomic<bool> is_dismissed_{false};

    std::mutex job_mutex_;
    std::condition_variable job_changed_;
    const std::function<void()>* job_ = nullptr;

    std::atomic<const std::function<void()>*> work_{nullptr};
    std::atomic<std::uint64_t> round_{0};
    std::atomic<int> helping_{0};
    Signal work_posted_;
    Signal helpers_left_;

    /// Time that helpers have saved the sharing thread, less the time that they have cost it.
    Clock::duration credit_{};
    Clock::time_point alone_until_;
};

}  // namespace resonart
