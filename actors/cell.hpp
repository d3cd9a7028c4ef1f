#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "actors/actor.hpp"
#include "actors/flags.hpp"
#include "actors/mailbox.hpp"
#include "actors/run_queue.hpp"
#include "actors/runtime.hpp"

namespace actors::detail {

using CellPtr = std::shared_ptr<Cell>;

/// What an actor throws that does not expect a watched actor to stop.
struct DeathPact : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The lasting part of an actor, to which references point: its mailbox, its place in the tree, and
/// its current instance. Its parent owns it until it stops. Once it has stopped it never touches
/// its dispatcher, which may be gone. Private functions are for its own thread, unless they say
/// otherwise.
class Cell final : public Runnable, public std::enable_shared_from_this<Cell> {
public:
    /// The root has no parent. `options.dispatcher` must be set.
    Cell(std::shared_ptr<Runtime> runtime, CellPtr parent, std::string path,
         const MessageType& type, Factory factory, SpawnOptions options);

    /// The actor whose handler or hook this thread is in, if any.
    [[nodiscard]] static const Cell* current() { return in_turn; }

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] std::string_view name() const;
    [[nodiscard]] const CellPtr& parent() const { return parent_; }
    [[nodiscard]] Dispatcher& dispatcher() const { return dispatcher_; }
    [[nodiscard]] const std::shared_ptr<Runtime>& runtime() const { return runtime_; }
    [[nodiscard]] Mailbox& mailbox() { return mailbox_; }
    [[nodiscard]] std::uint32_t incarnation() const { return incarnation_.get(); }
    [[nodiscard]] bool is_stopped() const { return state_ == State::stopped; }
    [[nodiscard]] bool is_active() const { return !gate_.any(inactive); }
    [[nodiscard]] ActorInfo info() const;

    // Mail and turns: cell.cpp

    Delivery send(void* message);
    void send_or_report(void* message);
    /// Records a dead letter if a send has found it full, or was refused.
    void report_refusal(Delivery delivery, const void* message);
    Receipt send_after(Duration delay, void* message);
    bool hand_over(void* message);
    void set_active(bool active);
    void poison();
    void kill();
    void drain_and_stop();

    /// Throws off the actor's thread. Returns false, on any thread, if the actor has stopped.
    [[nodiscard]] bool require_own_thread() const;

    /// Own thread, like those below.
    Receipt park(void* message);
    bool receive_next();
    void take_turn(std::uint32_t incarnation, Task task);
    void schedule_if_needed();
    [[nodiscard]] void* failed_message() const;

    // The tree: tree.cpp

    /// Adds a child, which takes mail at once but waits for launch().
    CellPtr adopt(std::string_view name, const MessageType& type, Factory factory,
                  SpawnOptions options);
    [[nodiscard]] std::string path_of_child(std::string_view name) const;
    [[nodiscard]] std::vector<CellPtr> children() const;
    [[nodiscard]] static CellPtr find(Runtime& runtime, std::string_view path);
    [[nodiscard]] std::string category() const;
    void set_category(std::string category);

    /// Own thread.
    void watch(const CellPtr& other);
    void unwatch(const CellPtr& other);

    // Life cycle and supervision: life_cycle.cpp

    void launch();
    void stop();

    /// Ends it and all below it without their hooks. No thread may be running them.
    void abandon();

private:
    /// Why it may not be handling mail.
    enum Gate : std::uint8_t {
        unready = 1,
        paused = 2,
        stop_wanted = 4,
        inactive = 8,
        halted = unready | paused | stop_wanted
    };

    struct Notice final : Letter {
        enum class Kind : std::uint8_t { poison, kill, terminated };
        Notice(Kind what, CellPtr about) : kind(what), watched(std::move(about)) {}
        Kind kind;
        CellPtr watched;
    };

    /// What few actors need, kept apart so that the others stay small.
    struct Extras {
        std::list<Task> waiting_turns;
        std::set<CellPtr> watched;
        LetterPtr failed_letter;
        Failure cause;
        CellPtr escalated_child;
    };

    /// Marks the actor as busy, and as this thread's current one.
    class Turn {
    public:
        explicit Turn(Cell& cell) : cell_(cell), outer_(std::exchange(in_turn, &cell)) {
            cell.is_busy_.set(true);
        }
        Turn(const Turn&) = delete;
        Turn& operator=(const Turn&) = delete;
        ~Turn() {
            cell_.is_busy_.set(false);
            in_turn = outer_;
        }

    private:
        Cell& cell_;
        const Cell* outer_;
    };

    /// Runs the actor's code as a turn. If that throws, the actor fails and this returns false.
    template <class Work>
    bool supervised(FailureKind kind, const Work& work) {
        const Turn turn(*this);
        try {
            work();
            return true;
        } catch (...) {
            fail(failure_from(kind, std::current_exception()));
            return false;
        }
    }

    /// Any thread. Does `work` on the actor's thread outside its turns: at once, if possible.
    template <class Work>
    void soon(Work work) {
        if (is_stopped()) {
            return;
        }
        if (dispatcher_.is_current() && !is_busy_.get()) {
            work(*shared_from_this());
        } else {
            dispatcher_.post(
                [self = shared_from_this(), later = std::move(work)] { later(*self); });
        }
    }

    std::size_t run(std::size_t budget) override;
    [[nodiscard]] bool has_work() const override;
    [[nodiscard]] bool can_work(unsigned obstacles) const;
    bool run_waiting_turn();
    bool receive_one();
    void deliver(void* message);
    void handle(const Notice& notice);
    Extras& extras();

    /// Any thread, like the next three.
    [[nodiscard]] Delivery screen(const void* message) const;
    Delivery noted(Delivery delivery, const void* message);
    void notify(Notice::Kind kind, CellPtr watched = nullptr);
    void wake();

    /// Any thread. Pauses it and all below it, or ends that.
    void hold(bool on);
    void spread_pause();
    [[nodiscard]] bool awaits_children();
    void leave_tree();

    void construct(const Failure* cause);
    [[nodiscard]] Failure failure_from(FailureKind kind, std::exception_ptr error) const;
    void fail(Failure failure);
    void report_to_parent(Failure failure);
    void supervise(const CellPtr& child, const Failure& failure);
    void resume(const Failure& cause);
    void restart(const Failure& cause);
    void begin_stop();
    void proceed();
    void finish_restart();
    void finish_stop();
    void run_last_hook(const Task& hook);
    void discard();

    static constinit inline thread_local const Cell* in_turn = nullptr;

    Flags gate_{unready};
    Gauge<bool> is_busy_;
    std::atomic<bool> is_draining_ = false;
    std::atomic<State> state_ = State::starting;
    /// Whether the instance has started, and not yet had its last hook.
    bool is_alive_ = false;
    Dispatcher& dispatcher_;
    std::unique_ptr<ActorBase> actor_;
    Gauge<std::uint64_t> handled_;
    std::unique_ptr<Extras> extras_;
    Mailbox mailbox_;
    const std::function<bool(std::string_view)> will_receive_;

    const std::shared_ptr<Runtime> runtime_;
    const CellPtr parent_;
    const std::string path_;
    Factory factory_;
    /// The parent's thread keeps this.
    RestartBudget restart_budget_;
    Gauge<std::uint32_t> incarnation_;

    /// The runtime's tree_mutex guards all that follows.
    std::uint32_t awaited_children_ = 0;
    std::map<std::string_view, CellPtr> children_;
    std::unique_ptr<std::set<CellPtr>> watchers_;
    std::string category_;
    bool is_held_ = false;
    bool is_awaited_ = false;
};

}  // namespace actors::detail
