#include "actors/coordinated_shutdown.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <stdexcept>
#include <utility>
#include <vector>

#include "actors/event_stream.hpp"

namespace actors {
namespace {

std::size_t index_of(std::string_view phase) {
    const auto* found = std::find(shutdown_phases.begin(), shutdown_phases.end(), phase);
    if (found == shutdown_phases.end()) {
        throw std::invalid_argument("there is no shutdown phase '" + std::string(phase) + "'");
    }
    return static_cast<std::size_t>(found - shutdown_phases.begin());
}

Duration default_timeout(std::string_view phase) {
    const bool is_long = phase == "cluster-sharding-shutdown-region" ||
                         phase == "cluster-exiting" || phase == "actor-system-terminate";
    return std::chrono::seconds(is_long ? 10 : 5);
}

}  // namespace

class CoordinatedShutdown::Run : public std::enable_shared_from_this<Run> {
    friend class CoordinatedShutdown;

public:
    Run(Dispatcher& dispatcher, EventStream& events) : dispatcher_(dispatcher), events_(events) {}

private:
    struct NamedTask {
        std::string name;
        Function<void(Done)> start;
    };

    struct Phase {
        Duration timeout{};
        bool recover = true;
        bool has_tasks = false;
        std::vector<NamedTask> tasks;
    };

    /// Work that comes after the system has gone does nothing.
    template <class Work>
    static void post(const std::weak_ptr<Run>& weak, Work work) {
        if (const auto run = weak.lock()) {
            run->dispatcher_.post([weak, later = std::move(work)] {
                if (const auto alive = weak.lock()) {
                    later(*alive);
                }
            });
        }
    }

    void start_from(std::size_t first) {
        for (current_ = first; current_ < phases_.size(); ++current_) {
            std::unique_lock lock(mutex_);
            auto tasks = std::exchange(phases_[current_].tasks, {});
            lock.unlock();
            if (!tasks.empty()) {
                return start_phase(tasks);
            }
        }
        finish(true);
    }

    void start_phase(const std::vector<NamedTask>& tasks) {
        has_failed_ = false;
        deadline_ = dispatcher_.scheduler().after(phases_[current_].timeout, [this] {
            for (const auto& [index, name] : running_) {
                note_failure(name, "is overdue");
            }
            end_phase();
        });
        for (const NamedTask& task : tasks) {
            const std::size_t id = ++tasks_started_;
            running_.emplace(id, task.name);
            Done done;
            done.report_ = [weak = weak_from_this(), id](std::optional<std::string> failure) {
                post(weak, [id, why = std::move(failure)](Run& run) { run.end_task(id, why); });
            };
            try {
                task.start(done);
            } catch (const std::exception& error) {
                done.fail(error.what());
            } catch (...) {
                done.fail("an exception of unknown type");
            }
        }
    }

    void end_task(std::size_t id, const std::optional<std::string>& failure) {
        const auto task = running_.extract(id);
        if (task && failure) {
            note_failure(task.mapped(), "failed: " + *failure);
        }
        if (task && running_.empty()) {
            end_phase();
        }
    }

    void note_failure(const std::string& task, const std::string& what) {
        has_failed_ = true;
        events_.log(phases_[current_].recover ? LogLevel::warning : LogLevel::error,
                    std::string(shutdown_phases[current_]), "task '" + task + "' " + what);
    }

    void end_phase() {
        deadline_.cancel();
        running_.clear();
        if (has_failed_ && !phases_[current_].recover) {
            finish(false);
        } else {
            start_from(current_ + 1);
        }
    }

    void finish(bool succeeded) {
        std::unique_lock lock(mutex_);
        result_ = succeeded;
        const auto waiting = std::exchange(waiting_, {});
        lock.unlock();
        for (const auto& finished : waiting) {
            finished(succeeded);
        }
    }

    Dispatcher& dispatcher_;
    EventStream& events_;

    // The dispatcher's thread alone uses these.
    std::size_t current_ = 0;
    std::size_t tasks_started_ = 0;
    std::map<std::size_t, std::string> running_;
    bool has_failed_ = false;
    Timer deadline_;

    /// Guards the phases' tasks, and all that follows.
    std::mutex mutex_;
    std::array<Phase, shutdown_phases.size()> phases_;
    std::string reason_;
    std::optional<bool> result_;
    std::vector<Function<void(bool)>> waiting_;
};

CoordinatedShutdown::CoordinatedShutdown(Dispatcher& dispatcher, EventStream& events,
                                         const ShutdownSettings& settings)
    : run_(std::make_shared<Run>(dispatcher, events)) {
    for (const std::string_view name : shutdown_phases) {
        run_->phases_[index_of(name)].timeout = default_timeout(name);
    }
    for (const auto& [name, given] : settings) {
        Run::Phase& phase = run_->phases_[index_of(name)];
        phase.timeout = given.timeout.value_or(phase.timeout);
        phase.recover = given.recover;
    }
}

void CoordinatedShutdown::add_task(std::string_view phase, std::string name,
                                   Function<void(Done)> task) {
    Run::Phase& found = run_->phases_[index_of(phase)];
    const std::lock_guard lock(run_->mutex_);
    found.tasks.push_back({std::move(name), std::move(task)});
    found.has_tasks = true;
}

void CoordinatedShutdown::run(std::string_view reason, Function<void(bool)> finished,
                              std::string_view from_phase) {
    const std::size_t first = index_of(from_phase);
    std::unique_lock lock(run_->mutex_);
    if (const auto result = run_->result_) {
        lock.unlock();
        if (finished) {
            Run::post(run_, [tell = std::move(finished), result](Run& /*run*/) { tell(*result); });
        }
        return;
    }
    if (finished) {
        run_->waiting_.push_back(std::move(finished));
    }
    if (run_->reason_.empty()) {
        run_->reason_ = reason.empty() ? shutdown_reason::unknown : reason;
        Run::post(run_, [first](Run& run) { run.start_from(first); });
    }
}

std::string CoordinatedShutdown::reason() const {
    const std::lock_guard lock(run_->mutex_);
    return run_->reason_;
}

Duration CoordinatedShutdown::timeout(std::string_view phase) const {
    return run_->phases_[index_of(phase)].timeout;
}

Duration CoordinatedShutdown::total_timeout() const {
    const std::lock_guard lock(run_->mutex_);
    Duration total{};
    for (const Run::Phase& phase : run_->phases_) {
        total += phase.has_tasks ? phase.timeout : Duration::zero();
    }
    return total;
}

}  // namespace actors
