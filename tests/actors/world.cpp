#include "tests/actors/world.hpp"

#include <stdexcept>
#include <utility>

namespace actors::test {
namespace {

constexpr std::string_view unnoted = "(action)";

}  // namespace

void Probe::note(std::string_view event) {
    trace_.append(trace_.empty() ? "" : " ").append(self().name()).append(":").append(event);
    if (traits_.hook) {
        traits_.hook(*this, event);
    }
}

void Probe::receive(Note& message) {
    if (message.subject != unnoted) {
        ++received;
        note(message.subject);
    }
    if (message.subject == "boom") {
        throw std::runtime_error("bang");
    }
    if (message.action) {
        message.action(*this);
    }
}

bool Probe::is_receivable(const Note& message) const {
    return !traits_.filter || traits_.filter(message);
}

void Probe::pre_restart(const Failure& cause) {
    const Note* failed = failed_message();
    note("pre_restart(" + cause.what + (failed != nullptr ? "," + failed->subject : "") + ")");
    if (!traits_.keeps_children) {
        Actor::pre_restart(cause);
    }
}

void Probe::post_restart(const Failure& cause) {
    note("post_restart");
    Actor::post_restart(cause);
}

void Probe::on_terminated(const ActorRef& watched) {
    if (!traits_.expects_deaths) {
        return Actor::on_terminated(watched);
    }
    note("terminated(" + std::string(watched.name()) + ")");
}

World::World(SystemSettings settings)
    : system(here, [&] {
          settings.dispatchers["there"] = &there;
          return std::move(settings);
      }()) {
    system.events().subscribe<LogEvent>([this](const LogEvent& event) { log.push_back(event); });
    run();
}

Ref<Note> World::probe(std::string_view name, Traits traits, SpawnOptions options) {
    return child(system.user(), name, std::move(traits), std::move(options));
}

Ref<Note> World::child(const ActorRef& parent, std::string_view name, Traits traits,
                       SpawnOptions options) {
    auto actor = spawn(parent, name, factory(std::move(traits)), std::move(options));
    run();
    return actor;
}

std::string World::run() {
    clock.run_until_idle();
    return std::exchange(trace, {});
}

std::string World::have(const Ref<Note>& actor, std::function<void(Probe&)> action) {
    REQUIRE(actor.tell({std::string(unnoted), std::move(action)}) == Delivery::accepted);
    return run();
}

std::vector<std::string> World::dead_letters() const {
    std::vector<std::string> texts;
    for (const DeadLetter& letter : system.dead_letters()) {
        texts.push_back(letter.subject + " " + letter.recipient + " " + letter.reason);
    }
    return texts;
}

}  // namespace actors::test
