#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "actors/ref.hpp"
#include "actors/supervision.hpp"

namespace actors {

class System;

/// Runs tasks as turns of one instance of an actor: on its thread, never inside another of its
/// handlers, and under supervision. They bypass the mailbox, so they run while it is full or the
/// actor inactive. They wait while it is paused, and are destroyed unrun once that instance has
/// been restarted or is stopping, so they may capture `this`. Any thread may copy and use it.
class ActorExecutor {
public:
    ActorExecutor() = default;

    /// Runs `task` later, never within this call.
    void post(Task task) const;

    Timer at(TimePoint due, Task task) const;
    Timer after(Duration delay, Task task) const;

private:
    friend class ActorBase;
    [[nodiscard]] Task as_turn(Task task) const;

    std::shared_ptr<detail::Cell> cell_;
    std::uint32_t incarnation_ = 0;
};

/// What all actors share; derive from Actor<M>. The factory, the hooks, `receive` and the
/// destructor run on the actor's dispatcher, one at a time. The protected functions are for those,
/// from pre_start on: the constructor may not call them.
class ActorBase {
public:
    ActorBase() = default;
    ActorBase(const ActorBase&) = delete;
    ActorBase& operator=(const ActorBase&) = delete;
    virtual ~ActorBase() = default;

protected:
    /// After construction, before the first message.
    virtual void pre_start() {}

    /// After its children have stopped, and before its parent and watchers are told.
    virtual void post_stop() {}

    /// On the old instance. The default stops the children and calls post_stop. The new instance
    /// is made once the stopped children are gone; those that were kept are then restarted.
    virtual void pre_restart(const Failure& cause);

    /// On the new instance. The default calls pre_start.
    virtual void post_restart(const Failure& cause);

    /// A watched actor has stopped; comes in queue order. The default fails with a death pact.
    virtual void on_terminated(const ActorRef& watched);

    /// Asked each time that a child fails.
    [[nodiscard]] virtual Supervision supervision() const { return {}; }

    [[nodiscard]] ActorRef self_ref() const;
    [[nodiscard]] ActorRef parent() const;
    [[nodiscard]] std::vector<ActorRef> children() const;
    [[nodiscard]] System& system() const;
    [[nodiscard]] Dispatcher& dispatcher() const;
    [[nodiscard]] ActorExecutor executor() const;

    /// Watching an actor that has already stopped reports it too.
    void watch(const ActorRef& other);
    void unwatch(const ActorRef& other);

    /// Within pre_restart: the queued message that failed, if one did.
    [[nodiscard]] void* failed_letter() const;

private:
    friend class detail::Cell;
    virtual void deliver(void* message) = 0;
    [[nodiscard]] virtual bool selects(const void* message) const = 0;

    detail::Cell* cell_ = nullptr;
};

template <class M>
class Actor : public ActorBase {
public:
    using Message = M;

protected:
    /// Must not block its dispatcher's other work for long. It may move from `message`.
    virtual void receive(M& message) = 0;

    /// The next message received is the oldest queued one for which this holds. The others wait,
    /// and are asked about again after each message or task.
    [[nodiscard]] virtual bool is_receivable(const M& /*message*/) const { return true; }

    [[nodiscard]] Ref<M> self() const { return self_ref().template as<M>(); }

    /// Within pre_restart: the queued message that failed, if one did. It is dropped afterwards.
    [[nodiscard]] M* failed_message() const { return static_cast<M*>(failed_letter()); }

private:
    void deliver(void* message) final { receive(*static_cast<M*>(message)); }
    [[nodiscard]] bool selects(const void* message) const final {
        return is_receivable(*static_cast<const M*>(message));
    }
};

struct SpawnOptions {
    /// Its parent's, if null.
    Dispatcher* dispatcher = nullptr;

    /// Must be positive. A send on the actor's thread that races with one from another thread can
    /// exceed it by one.
    std::size_t mailbox_capacity = 100;

    std::string category = "default";

    /// Which subjects it admits; all but the empty one, if unset. Runs on the sender's thread, for
    /// every send but hand_over.
    std::function<bool(std::string_view subject)> will_receive;
};

namespace detail {
using Factory = Function<std::unique_ptr<ActorBase>()>;
ActorRef spawn(const ActorRef& parent, std::string_view name, const MessageType& type,
               Factory factory, SpawnOptions options);
}  // namespace detail

/// Makes a child of `parent`, from any thread. `factory` returns a std::unique_ptr to an actor,
/// and is called again for each restart. On the child's own dispatcher it has started on return;
/// from elsewhere it starts later, and takes mail meanwhile. An empty name is generated.
/// Throws std::invalid_argument for a bad or taken name or bad options, and std::runtime_error if
/// the parent is stopping.
template <class Factory>
auto spawn(const ActorRef& parent, std::string_view name, Factory factory,
           SpawnOptions options = {}) {
    using M = typename std::invoke_result_t<Factory&>::element_type::Message;
    return detail::spawn(parent, name, detail::message_type<M>, std::move(factory),
                         std::move(options))
        .template as<M>();
}

/// Makes an actor that takes no messages and only supervises the children that it is given.
ActorRef spawn_supervisor(const ActorRef& parent, std::string_view name,
                          Supervision supervision = {}, Dispatcher* dispatcher = nullptr);

}  // namespace actors
