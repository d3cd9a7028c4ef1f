#pragma once

#include <doctest/doctest.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "actors/ask.hpp"
#include "actors/manual_dispatcher.hpp"
#include "actors/system.hpp"

namespace actors::test {

using namespace std::chrono_literals;

class Probe;

/// A probe notes the subject, throws if it is "boom", and then does the action.
struct Note {
    std::string subject;
    std::function<void(Probe&)> action;
};

/// How a probe differs from the defaults. The hook is called with the name of each event.
struct Traits {
    Supervision supervision;
    std::function<void(Probe&, std::string_view event)> hook;
    std::function<bool(const Note&)> filter;
    bool keeps_children = false;
    bool expects_deaths = false;
};

/// Writes all that happens to it into a trace, as "name:event".
class Probe final : public Actor<Note> {
public:
    Probe(std::string& trace, Traits traits) : trace_(trace), traits_(std::move(traits)) {}

    using Actor::self;
    using ActorBase::executor;
    using ActorBase::parent;
    using ActorBase::unwatch;
    using ActorBase::watch;

    void note(std::string_view event);

    /// State, which a resume keeps and a restart does not.
    int received = 0;

private:
    void receive(Note& message) override;
    [[nodiscard]] bool is_receivable(const Note& message) const override;
    void pre_start() override { note("start"); }
    void post_stop() override { note("stop"); }
    void pre_restart(const Failure& cause) override;
    void post_restart(const Failure& cause) override;
    void on_terminated(const ActorRef& watched) override;
    [[nodiscard]] Supervision supervision() const override { return traits_.supervision; }

    std::string& trace_;
    Traits traits_;
};

/// A system on two hand-stepped dispatchers. The test itself is on neither.
struct World {
    explicit World(SystemSettings settings = {});

    /// Both return once it has started, and leave its start out of the trace.
    Ref<Note> probe(std::string_view name, Traits traits = {}, SpawnOptions options = {});
    Ref<Note> child(const ActorRef& parent, std::string_view name, Traits traits = {},
                    SpawnOptions options = {});

    auto factory(Traits traits = {}) {
        return [this, given = std::move(traits)] { return std::make_unique<Probe>(trace, given); };
    }

    /// Runs until idle, and returns what has happened since the last call.
    std::string run();

    /// Has the actor do something in a handler, and leaves that message out of the trace.
    std::string have(const Ref<Note>& actor, std::function<void(Probe&)> action);

    /// Each as "subject recipient reason".
    [[nodiscard]] std::vector<std::string> dead_letters() const;

    std::string trace;
    std::vector<LogEvent> log;
    ManualClock clock;
    ManualDispatcher here{clock};
    ManualDispatcher there{clock};
    System system;
};

/// Stores an answer in `slot`, which must be empty: nothing may be answered twice.
template <class R>
Function<void(Answer<R>)> into(std::optional<Answer<R>>& slot) {
    return [&slot](Answer<R> answer) {
        CHECK_FALSE(slot.has_value());
        slot = std::move(answer);
    };
}

using Texts = std::vector<std::string>;

}  // namespace actors::test
