#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "actors/ask.hpp"
#include "actors/ref.hpp"
#include "zone/countdown.hpp"
#include "zone/job.hpp"
#include "zone/ledger.hpp"
#include "zone/loaders.hpp"

namespace numberhub::zone {

/// How long a zone holds its mail back for a layout that it has checked. A node that dies in the
/// middle of a reload sends no more.
inline constexpr std::chrono::milliseconds layout_patience{1000};

/// One zone's part in a request to all zones.
struct Question {
    std::shared_ptr<const Request> request;
    actors::Reply<Reply> reply;
    /// Metrics need not wait for a slow disk, as nobody acts on what they show.
    bool waits_for_disk = true;
    static constexpr std::string_view subject = "request to all zones";
};

struct CallerGone {
    std::shared_ptr<Caller> caller;
    static constexpr std::string_view subject = "connection closed";
};

/// A step of the server's shutdown, as the Environment and the Host describe it.
struct WindDown {
    Countdown countdown;
    static constexpr std::string_view subject = "shutdown";
};

/// Comes through the mailbox, so that renewals which wait there go first.
struct ExpireLeases {
    static constexpr std::string_view subject = "expire leases";
};

/// The cluster has changed, so the zone may belong on another node.
struct Reconsider {
    static constexpr std::string_view subject = "reconsider";
};

using HubMail = std::variant<Job, Question, CallerGone, WindDown, ExpireLeases, Reconsider>;

/// What a hub needs from the thread that it runs on.
struct Host {
    Environment environment;
    CommitQueue commits;
    actors::Router<Load> loaders;
    /// Only a cluster has one.
    Placement* placement = nullptr;
    /// The parent of watcher actors.
    actors::ActorRef watchers;
    /// How many zones cannot read or write their journals, on all threads.
    std::atomic<std::size_t>* troubled_zones = nullptr;
    /// Lets go of the countdown once every thread has had a turn and ended its current commit.
    std::function<void(Countdown)> after_every_thread;
    /// The zone does not exist, so its hub can stop unless mail has come.
    std::function<void(const std::string& zone)> offer_retirement;
    /// Nothing more may be written.
    bool is_closed = false;
};

/// What is left of a zone between one instance of its hub and the next.
struct Seat {
    std::string name;
    std::shared_ptr<Ledger> ledger;
    bool exists = false;
    /// It has been looked for, and does not exist or is on another node.
    bool is_vacant = false;
    /// Set while a vacant hub holds its mail back, because what it found may have changed.
    std::function<void()> look_again;
    /// How many jobs in the hub's mailbox are marked as creating.
    std::size_t creating_jobs = 0;
    bool has_waiters = false;
    /// The zone is deleted, and must be loaded again after this long, to drop its remains.
    std::optional<actors::Duration> time_to_tidy;
    /// It is being loaded for that.
    bool is_tidying = false;
    /// Failed loads and commits since the last commit that worked.
    unsigned storage_failures = 0;
};

/// Makes the actor that takes all requests to a zone, one at a time. Whenever it starts or is
/// restarted it rebuilds the zone from its journal, and holds its mail meanwhile.
[[nodiscard]] actors::Ref<HubMail> spawn_hub(const actors::ActorRef& parent,
                                             actors::Dispatcher& thread, Host& host,
                                             const std::shared_ptr<Seat>& seat);

}  // namespace numberhub::zone
