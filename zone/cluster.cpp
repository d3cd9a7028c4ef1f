#include "zone/cluster.hpp"

#include <algorithm>
#include <utility>

#include "actors/system.hpp"

namespace numberhub::zone {
namespace {

constexpr std::chrono::milliseconds hand_over_poll{10};

ClusterStatus status_of(const storage::Census& census, storage::Session me) {
    ClusterStatus status;
    for (const storage::Node& node : census.nodes) {
        status.nodes.push_back({node.name, node.address, node.wants_zones});
        if (node.session == me) {
            status.node = node.name;
        }
    }
    for (const storage::ZoneOwner& zone : census.zones) {
        const auto owner = std::ranges::find(census.nodes, zone.owner, &storage::Node::session);
        const auto index = static_cast<std::size_t>(owner - census.nodes.begin());
        (owner != census.nodes.end() ? status.nodes[index].zones : status.ownerless_zones)
            .push_back(zone.zone);
    }
    return status;
}

}  // namespace

Cluster::Cluster(const ServiceParts& parts, std::deque<Directory>& directories,
                 const Relay::Submit& submit_here)
    : placement(*parts.shared_journal),
      relay(placement, *parts.threads.front(), *parts.workers.back(), submit_here),
      gateway(relay, parts.threads, submit_here),
      system_(parts.system),
      directories_(directories) {}

Cluster::~Cluster() {
    placement.journal().listen({});
}

void Cluster::start() {
    actors::Dispatcher& thread = directories_.front().thread();
    placement.journal().listen(
        {.on_roll_call =
             [this, &thread](const storage::Census& census) {
                 thread.post([this, census] { on_roll_call(census); });
             },
         .on_mail =
             [this, &thread](std::string mail) {
                 thread.post([this, bytes = std::move(mail)] { relay.on_mail(bytes); });
             },
         .on_notice =
             [this](const std::string& text) {
                 system_.events().log(actors::LogLevel::warning, "cluster", text);
             }});
}

void Cluster::hand_over(std::function<void()> done) {
    placement.journal().stop_wanting_zones();
    directories_.front().thread().post([this, task = std::move(done)] { await_hand_over(task); });
}

void Cluster::describe(std::function<void(std::optional<ClusterStatus>)> done) {
    relay.take_census([this, task = std::move(done)](const std::optional<storage::Census>& census) {
        task(census ? std::optional{status_of(*census, placement.journal().session())}
                    : std::nullopt);
    });
}

void Cluster::on_roll_call(const storage::Census& census) {
    relay.on_roll_call(census.nodes);
    if (placement.follow(census.nodes)) {
        for (Directory& directory : directories_) {
            directory.thread().post([&directory] { directory.reconsider(); });
        }
    }
    for (const storage::ZoneOwner& ownerless : census.zones) {
        const storage::Node* home = placement.home_of(ownerless.zone, census.nodes);
        if (home != nullptr && home->session == placement.journal().session()) {
            Directory& directory = directories_[thread_of(ownerless.zone, directories_.size())];
            directory.thread().post([&directory, zone = ownerless.zone] { directory.adopt(zone); });
        }
    }
}

void Cluster::await_hand_over(const std::function<void()>& done) {
    relay.take_census([this, done](const std::optional<storage::Census>& census) {
        const storage::Session me = placement.journal().session();
        const auto is_heir = [me](const auto& node) {
            return node.wants_zones && node.session != me;
        };
        const auto is_mine = [me](const auto& zone) { return zone.owner == me; };
        if (!census || std::ranges::none_of(census->nodes, is_heir) ||
            std::ranges::none_of(census->zones, is_mine)) {
            return done();
        }
        directories_.front()
            .thread()
            .scheduler()
            .after(hand_over_poll, [this, done] { await_hand_over(done); })
            .detach();
    });
}

}  // namespace numberhub::zone
