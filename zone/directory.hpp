#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "zone/hub.hpp"
#include "zone/inquiry.hpp"

namespace numberhub::zone {

[[nodiscard]] inline std::size_t thread_of(std::string_view zone, std::size_t threads) {
    return threads == 1 ? 0 : std::hash<std::string_view>{}(zone) % threads;
}

/// The hubs that run on one thread, by zone. Only that thread may call it.
class Directory {
public:
    /// The hubs become children of `parent`.
    Directory(actors::Dispatcher& thread, actors::ActorRef parent, Host host);
    Directory(const Directory&) = delete;
    Directory& operator=(const Directory&) = delete;

    [[nodiscard]] actors::Dispatcher& thread() const { return thread_; }
    [[nodiscard]] Host& host() { return host_; }

    /// Starts the hub of a zone, unless it has one.
    void adopt(const std::string& zone);
    /// Has every hub check that its zone still belongs on this node.
    void reconsider();

    void deliver(Job job);
    void deliver(const std::shared_ptr<Inquiry>& inquiry);
    void forget(const std::shared_ptr<Caller>& caller);
    /// Has every hub act on `is_draining` and `is_closed`.
    void wind_down(const Countdown& countdown);

private:
    struct Resident {
        actors::Ref<HubMail> hub;
        std::shared_ptr<Seat> seat;
    };

    const Resident& open(std::string_view zone, bool is_tidying = false);
    void refuse_for_missing_zone(Job job);
    void scatter_and_gather(const std::shared_ptr<Inquiry>& inquiry);
    void retire(const std::string& zone);
    /// Loads a deleted zone once more, so that it drops its remains.
    void tidy_after(actors::Duration delay, const std::string& zone);

    actors::Dispatcher& thread_;
    actors::ActorRef parent_;
    Host host_;
    std::map<std::string, Resident, std::less<>> residents_;
    /// For the deleted zones whose remains have yet to run out.
    std::map<std::string, actors::Timer> tidy_timers_;
};

}  // namespace numberhub::zone
