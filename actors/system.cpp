#include "actors/system.hpp"

#include <optional>
#include <utility>

#include "actors/cell.hpp"

namespace actors {
namespace {

/// Tells the root to stop the guardians in order.
struct Close {
    std::optional<CoordinatedShutdown::Done> done;
};

}  // namespace

class System::Root final : public Actor<Close> {
    void pre_start() override {
        watch(system().user());
        watch(system().system_guardian());
    }

    void receive(Close& close) override {
        is_closing_ = true;
        if (close.done) {
            done_ = std::move(close.done);
        }
        stop_next();
    }

    void on_terminated(const ActorRef& /*guardian*/) override {
        is_closing_ ? stop_next() : system().terminate();
    }

    void post_stop() override {
        if (done_) {
            (*done_)();
        }
    }

    [[nodiscard]] Supervision supervision() const override {
        return Supervision::always(Directive::stop);
    }

    void stop_next() const {
        for (const ActorRef& actor : {system().user(), system().system_guardian(), self_ref()}) {
            if (!actor.is_stopped()) {
                return actor.stop();
            }
        }
    }

    bool is_closing_ = false;
    std::optional<CoordinatedShutdown::Done> done_;
};

System::System(Dispatcher& dispatcher, SystemSettings settings)
    : settings_(std::move(settings)),
      runtime_(std::make_shared<detail::Runtime>(*this, dispatcher.clock())),
      shutdown_(dispatcher, runtime_->events, settings_.shutdown),
      root_(std::make_shared<detail::Cell>(
          runtime_, nullptr, "/", detail::message_type<Close>,
          [] { return std::make_unique<Root>(); }, SpawnOptions{.dispatcher = &dispatcher})) {
    runtime_->root = root_.cell();
    system_guardian_ = spawn_supervisor(root_, "system");
    user_ = spawn_supervisor(root_, "user", settings_.user_supervision);
    shutdown_.add_task(shutdown_phases.back(), "terminate the system",
                       [root = root_.as<Close>()](const CoordinatedShutdown::Done& done) {
                           if (root.is_stopped() || root.tell({done}) != Delivery::accepted) {
                               done();
                           }
                       });
    root_.cell()->launch();
}

System::~System() {
    runtime_->end();
    root_.cell()->abandon();
}

EventStream& System::events() const {
    return runtime_->events;
}

void System::terminate() {
    shutdown_.run(shutdown_reason::system_terminate,
                  [root = root_.as<Close>()](bool /*succeeded*/) {
                      if (root.info().state < State::stopping) {
                          root.tell({});
                      }
                  });
}

ActorRef System::find(std::string_view path) const {
    return ActorRef(detail::Cell::find(*runtime_, path));
}

std::vector<ActorInfo> System::snapshot() const {
    std::vector<ActorInfo> actors;
    visit([&](const ActorRef& actor) { actors.push_back(actor.info()); });
    return actors;
}

void System::visit(const std::function<void(const ActorRef&)>& visitor) const {
    for (std::vector pending{root_.cell()}; !pending.empty();) {
        const ActorRef actor(std::move(pending.back()));
        pending.pop_back();
        if (!actor.is_stopped()) {
            visitor(actor);
            const auto children = actor.cell()->children();
            pending.insert(pending.end(), children.rbegin(), children.rend());
        }
    }
}

std::vector<DeadLetter> System::dead_letters() const {
    return runtime_->dead_letters();
}

std::uint64_t System::dead_letter_total() const {
    return runtime_->dead_letter_total();
}

std::uint64_t System::restart_total() const {
    return runtime_->restarts;
}

void System::report_dead_letter(std::string_view subject, std::string_view recipient,
                                std::string_view reason) const {
    runtime_->report_failed_send(subject, recipient, reason);
}

}  // namespace actors
