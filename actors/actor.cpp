#include "actors/actor.hpp"

#include <utility>

#include "actors/cell.hpp"

namespace actors {
namespace {

struct NoMail {};

class Supervisor final : public Actor<NoMail> {
public:
    explicit Supervisor(Supervision supervision) : supervision_(std::move(supervision)) {}

private:
    void receive(NoMail& /*message*/) override {}

    // It could not make its children again, so it keeps them.
    void pre_restart(const Failure& /*cause*/) override {}
    [[nodiscard]] Supervision supervision() const override { return supervision_; }

    Supervision supervision_;
};

}  // namespace

void ActorExecutor::post(Task task) const {
    if (cell_ && !cell_->is_stopped()) {
        cell_->dispatcher().post(as_turn(std::move(task)));
    }
}

Timer ActorExecutor::at(TimePoint due, Task task) const {
    if (!cell_ || cell_->is_stopped()) {
        return {};
    }
    return cell_->dispatcher().scheduler().at(due, as_turn(std::move(task)));
}

Timer ActorExecutor::after(Duration delay, Task task) const {
    if (!cell_ || cell_->is_stopped()) {
        return {};
    }
    return cell_->dispatcher().scheduler().after(delay, as_turn(std::move(task)));
}

Task ActorExecutor::as_turn(Task task) const {
    return [cell = cell_, incarnation = incarnation_, turn = std::move(task)]() mutable {
        cell->take_turn(incarnation, std::move(turn));
    };
}

void ActorBase::pre_restart(const Failure& /*cause*/) {
    for (const ActorRef& child : children()) {
        unwatch(child);
        child.stop();
    }
    post_stop();
}

void ActorBase::post_restart(const Failure& /*cause*/) {
    pre_start();
}

void ActorBase::on_terminated(const ActorRef& watched) {
    throw detail::DeathPact("the watched actor " + watched.path() + " has stopped");
}

ActorRef ActorBase::self_ref() const {
    return ActorRef(cell_->shared_from_this());
}

ActorRef ActorBase::parent() const {
    return ActorRef(cell_->parent());
}

std::vector<ActorRef> ActorBase::children() const {
    const auto cells = cell_->children();
    return {cells.begin(), cells.end()};
}

System& ActorBase::system() const {
    return cell_->runtime()->system;
}

Dispatcher& ActorBase::dispatcher() const {
    return cell_->dispatcher();
}

ActorExecutor ActorBase::executor() const {
    ActorExecutor executor;
    executor.cell_ = cell_->shared_from_this();
    executor.incarnation_ = cell_->incarnation();
    return executor;
}

void ActorBase::watch(const ActorRef& other) {
    cell_->watch(other.cell());
}

void ActorBase::unwatch(const ActorRef& other) {
    cell_->unwatch(other.cell());
}

void* ActorBase::failed_letter() const {
    return cell_->failed_message();
}

ActorRef detail::spawn(const ActorRef& parent, std::string_view name, const MessageType& type,
                       Factory factory, SpawnOptions options) {
    if (!parent) {
        throw std::invalid_argument("an actor needs a parent");
    }
    auto child = parent.cell()->adopt(name, type, std::move(factory), std::move(options));
    child->launch();
    return ActorRef(std::move(child));
}

ActorRef spawn_supervisor(const ActorRef& parent, std::string_view name, Supervision supervision,
                          Dispatcher* dispatcher) {
    return spawn(parent, name,
                 [rules = std::move(supervision)] { return std::make_unique<Supervisor>(rules); },
                 {.dispatcher = dispatcher});
}

}  // namespace actors
