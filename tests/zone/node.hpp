#pragma once

#include <map>
#include <optional>
#include <string>

#include "actors/manual_dispatcher.hpp"
#include "actors/system.hpp"
#include "zone/service.hpp"

namespace numberhub::zone::test {

/// One run of a server, without its transports, on two simulated threads and a worker.
struct Node {
    Node(actors::ManualClock& its_clock, storage::Journal& journal, storage::Committer& committer,
         const Options& options)
        : clock(its_clock),
          service({system, {&first, &second}, {&worker}, journal, committer}, options) {}

    [[nodiscard]] actors::ManualDispatcher& thread_of(const Caller& caller) {
        return caller.thread() == 0 ? first : second;
    }

    void submit(const std::shared_ptr<Batch>& batch) {
        thread_of(*batch->caller).run_now([&] { service.submit(batch); });
    }

    void disconnect(const std::shared_ptr<Caller>& caller) {
        thread_of(*caller).run_now([&] { service.disconnect(caller); });
    }

    // These three run until nothing is left to do, and return the cause of any failure.

    std::optional<std::string> start() {
        return finish([this](Service::Done done) { service.start(std::move(done)); });
    }

    std::optional<std::string> configure(const std::map<std::string, ZoneLayout>& zones) {
        return finish(
            [&](Service::Done done) { service.configure({.zones = zones}, std::move(done)); });
    }

    std::optional<std::string> stop() {
        auto failure = finish(
            [this](const Service::Done& done) { service.close([done] { done(std::nullopt); }); });
        system.terminate();
        clock.run_until_idle();
        return system.is_terminated() ? failure : "actors are left";
    }

    template <typename Begin>
    std::optional<std::string> finish(const Begin& begin) {
        const auto result = std::make_shared<std::optional<std::string>>("no answer");
        begin([result](std::optional<std::string> failure) { *result = std::move(failure); });
        clock.run_until_idle();
        return *result;
    }

    actors::ManualClock& clock;
    actors::ManualDispatcher first{clock};
    actors::ManualDispatcher second{clock};
    actors::ManualDispatcher worker{clock};
    actors::System system{first};
    Service service;
};

}  // namespace numberhub::zone::test
