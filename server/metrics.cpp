#include "server/metrics.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <string_view>
#include <utility>

#include "actors/dispatcher.hpp"
#include "actors/system.hpp"
#include "http/access.hpp"

namespace numberhub::server {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;
using zone::PoolStatus;
using zone::ZoneStatus;
using Labels = std::vector<ClientMetric::Label>;

/// A scrape must show the rest even while the database hangs.
constexpr std::chrono::milliseconds cluster_patience{500};

/// Writes one family at a time, so that a scrape of many zones holds few series at once.
class Page {
public:
    /// Ends the family before it. The name of a counter, and of no other, ends in "_total".
    void begin(std::string_view name, std::string_view help) {
        end_family();
        families_.push_back(
            {.name = "numberhub_" + std::string(name),
             .help = std::string(help),
             .type = name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge});
    }

    void add(Labels labels, std::uint64_t value) {
        ClientMetric& series = families_.back().metric.emplace_back();
        series.label = std::move(labels);
        series.counter.value = series.gauge.value = static_cast<double>(value);
    }

    void add(Labels labels, const http::Durations& durations) {
        const auto& bounds = http::Durations::bounds_seconds;
        families_.back().type = MetricType::Histogram;
        ClientMetric& series = families_.back().metric.emplace_back();
        series.label = std::move(labels);
        series.histogram.sample_sum = durations.sum_seconds;
        for (std::size_t index = 0; index < durations.counts.size(); ++index) {
            series.histogram.sample_count += durations.counts[index];
            series.histogram.bucket.push_back(
                {series.histogram.sample_count,
                 index < bounds.size() ? bounds[index] : std::numeric_limits<double>::infinity()});
        }
    }

    [[nodiscard]] std::string finish() {
        end_family();
        return std::move(text_);
    }

private:
    void end_family() {
        const prometheus::TextSerializer serializer;
        text_ += serializer.Serialize(families_);
        families_.clear();
    }

    std::vector<MetricFamily> families_;
    std::string text_;
};

template <typename Status>
struct Figure {
    std::string_view name;
    std::string_view help;
    std::uint64_t Status::* value;
};

constexpr auto zone_figures = std::to_array<Figure<ZoneStatus>>({
    {"zone_seq", "The zone's latest change.", &ZoneStatus::seq},
    {"leases", "Live leases.", &ZoneStatus::lease_count},
    {"leases_expired_total", "Leases that ran out.", &ZoneStatus::leases_expired},
    {"leases_taken_over_total", "Leases ended by a takeover.", &ZoneStatus::leases_taken_over},
    {"numbers_swept_total", "Numbers released by sweeps.", &ZoneStatus::numbers_swept},
    {"watchers", "Connections that watch the zone.", &ZoneStatus::watchers},
});

constexpr auto pool_figures = std::to_array<Figure<PoolStatus>>({
    {"pool_size", "Numbers that the pool can hand out.", &PoolStatus::size},
    {"pool_high_water", "The most numbers held at once.", &PoolStatus::high_water},
    {"pool_waiting", "Registers waiting for the pool.", &PoolStatus::waiting},
    {"pool_exhausted_total", "Requests refused as exhausted.", &PoolStatus::exhausted},
    {"pool_fallbacks_total", "Draws that the pool's fallback served.", &PoolStatus::fallbacks},
    {"pool_reused_early_total", "Numbers drawn before their cooldown had passed.",
     &PoolStatus::reused_early},
});

void add_traffic(Page& page, const http::Traffic& traffic) {
    page.begin("requests_total", "Requests answered.");
    for (const auto& operation : traffic.operations) {
        for (const auto& outcome : operation.outcomes) {
            page.add({{"op", std::string(operation.name)}, {"outcome", std::string(outcome.name)}},
                     outcome.count);
        }
    }
    page.begin("request_duration_seconds", "From reading a request to having its reply.");
    for (const auto& operation : traffic.operations) {
        page.add({{"op", std::string(operation.name)}}, operation.durations);
    }
    page.begin("connections", "Open connections.");
    page.add({{"transport", "rest"}}, traffic.rest_connections);
    page.add({{"transport", "websocket"}}, traffic.websocket_connections);
    page.begin("connections_refused_total", "Connections turned away or displaced at the limit.");
    page.add({}, traffic.connections_refused);
    page.begin("connections_timed_out_total", "Connections closed for being silent or slow.");
    page.add({}, traffic.connections_timed_out);
    page.begin("watchers_dropped_total", "Watchers that fell behind or lost their zone.");
    page.add({}, traffic.watchers_dropped);
}

void add_zones(Page& page, const std::vector<ZoneStatus>& zones) {
    page.begin("zone_available", "1, or 0 while the zone cannot use its journal.");
    for (const ZoneStatus& zone : zones) {
        page.add({{"zone", zone.name}}, zone.available ? 1 : 0);
    }
    for (const auto& figure : zone_figures) {
        page.begin(figure.name, figure.help);
        for (const ZoneStatus& zone : zones) {
            if (zone.available) {
                page.add({{"zone", zone.name}}, zone.*figure.value);
            }
        }
    }
    page.begin("sequence_headroom", "Values that the sequence has left.");
    for (const ZoneStatus& zone : zones) {
        for (const auto& sequence : zone.sequences) {
            page.add({{"zone", zone.name}, {"sequence", sequence.name}}, sequence.headroom);
        }
    }
}

void add_pools(Page& page, const std::vector<ZoneStatus>& zones) {
    const auto for_each_pool = [&](const auto& add) {
        for (const ZoneStatus& zone : zones) {
            for (const PoolStatus& pool : zone.pools) {
                add(Labels{{"zone", zone.name}, {"pool", pool.name}}, pool);
            }
        }
    };
    page.begin("pool_numbers", "The pool's numbers in each state.");
    for_each_pool([&](Labels labels, const PoolStatus& pool) {
        labels.push_back({"state", {}});
        for (const auto& [state, count] : {std::pair{"free", pool.free},
                                           {"registered", pool.registered},
                                           {"reserved", pool.reserved},
                                           {"cooling", pool.cooling}}) {
            labels.back().value = state;
            page.add(labels, count);
        }
    });
    page.begin("pool_suspended", "1 while the pool is suspended.");
    for_each_pool([&](Labels labels, const PoolStatus& pool) {
        page.add(std::move(labels), pool.suspended ? 1 : 0);
    });
    for (const auto& figure : pool_figures) {
        page.begin(figure.name, figure.help);
        for_each_pool([&](Labels labels, const PoolStatus& pool) {
            page.add(std::move(labels), pool.*figure.value);
        });
    }
}

void add_actors(Page& page, const actors::System& system, const std::vector<ZoneStatus>& zones,
                const zone::Scope& scope) {
    auto tree = system.snapshot();
    std::erase_if(tree, [&](const auto& actor) { return !http::may_see_actor(scope, actor.path); });
    // A request for an unknown zone has a hub for a moment, whose name must not become a label.
    std::map<std::string_view, std::uint64_t> depths{{{}, 0}};
    for (const ZoneStatus& zone : zones) {
        depths[zone.name] = 0;
    }
    for (const auto& actor : tree) {
        const auto found = depths.find(http::zone_of_actor(actor.path));
        (found != depths.end() ? found : depths.begin())->second += actor.mailbox;
    }
    page.begin("actors", "Live actors.");
    page.add({}, tree.size());
    page.begin("mailbox_depth", "Messages waiting for the zone's actors, or for those of no zone.");
    for (const auto& [zone, depth] : depths) {
        page.add({{"zone", std::string(zone)}}, depth);
    }
    page.begin("actor_restarts_total", "Actors restarted by their supervisors.");
    page.add({}, system.restart_total());
    page.begin("dead_letters_total", "Messages that reached no actor.");
    page.add({}, system.dead_letter_total());
}

}  // namespace

Metrics::Metrics(MetricSources sources) : sources_(std::move(sources)) {}

void Metrics::record_commit(std::chrono::nanoseconds duration) {
    const std::scoped_lock lock(mutex_);
    commits_.add(http::Durations::Sample(duration));
}

void Metrics::scrape(const zone::Scope& scope, std::function<void(std::string)> done) {
    sources_.traffic([this, scope, task = std::move(done)](const http::Traffic& traffic) {
        sources_.zones([this, scope, task, traffic](std::vector<ZoneStatus> zones) {
            sources_.workers.post([this, scope, task, traffic, all = std::move(zones)]() mutable {
                ask_cluster([this, scope, task, traffic,
                             figures = std::move(all)](const auto& cluster) mutable {
                    task(render(traffic, std::move(figures), cluster, scope));
                });
            });
        });
    });
}

void Metrics::ask_cluster(OnCluster done) {
    awaiting_cluster_.push_back(std::move(done));
    if (awaiting_cluster_.size() == 1) {
        patience_ = sources_.workers.scheduler().after(cluster_patience,
                                                       [this] { tell_cluster(std::nullopt); });
    }
    if (!std::exchange(is_asking_cluster_, true)) {
        sources_.cluster([this](std::optional<zone::ClusterStatus> status) {
            sources_.workers.post([this, cluster = std::move(status)] {
                is_asking_cluster_ = false;
                patience_ = {};
                tell_cluster(cluster);
            });
        });
    }
}

void Metrics::tell_cluster(const std::optional<zone::ClusterStatus>& cluster) {
    for (const OnCluster& done : std::exchange(awaiting_cluster_, {})) {
        done(cluster);
    }
}

std::string Metrics::render(const http::Traffic& traffic, std::vector<ZoneStatus> zones,
                            const std::optional<zone::ClusterStatus>& cluster,
                            const zone::Scope& scope) {
    std::erase_if(zones, [&](const ZoneStatus& zone) { return !scope.has(zone.name); });
    Page page;
    add_traffic(page, traffic);
    page.begin("commit_duration_seconds", "Writing and syncing one group of changes.");
    {
        const std::scoped_lock lock(mutex_);
        page.add({}, commits_);
    }
    add_zones(page, zones);
    if (cluster) {
        const auto is_shown = [&](const std::string& zone) { return scope.has(zone); };
        page.begin("ownerless_zones", "Zones of the cluster that no node has.");
        page.add({}, static_cast<std::uint64_t>(
                         std::ranges::count_if(cluster->ownerless_zones, is_shown)));
    }
    add_pools(page, zones);
    add_actors(page, sources_.system, zones, scope);
    return page.finish();
}

}  // namespace numberhub::server
