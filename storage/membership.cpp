#include "storage/membership.hpp"

#include <fmt/format.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <ctime>
#include <optional>
#include <random>
#include <utility>

#include "storage/postgres_schema.hpp"

namespace numberhub::storage::postgres {
namespace {

using namespace std::chrono_literals;

constexpr int beats_in_timeout = 10;
constexpr auto reconnect_pause = 100ms;

/// Unlike steady_clock, it counts while the machine sleeps.
std::chrono::nanoseconds now() {
    timespec time{};
    clock_gettime(CLOCK_BOOTTIME, &time);
    return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

Session fresh_session() {
    std::random_device device;
    return Session{std::uniform_int_distribution<std::int64_t>{1}(device)};
}

}  // namespace

Membership::Membership(ClusterSettings settings, std::string label,
                       std::function<void(Connection&)> on_connect)
    : settings_(std::move(settings)),
      label_(std::move(label)),
      on_connect_(std::move(on_connect)),
      connection_({.url = settings_.url,
                   .label = label_,
                   .patience = settings_.node_timeout,
                   .reports_loss = true}),
      session_(fresh_session()) {
    join();
    wake_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_ < 0) {
        throw StorageError("the process is out of file descriptors");
    }
    thread_ = std::thread([this] { run(); });
}

Membership::~Membership() {
    leave();
    ::close(wake_);
}

void Membership::listen(SharedJournal::Listener listener) {
    const std::scoped_lock lock{mutex_};
    listener_ = std::move(listener);
    wake();
}

bool Membership::holds(Session session) const {
    // In this order, because a new session is set before its first deadline.
    return now() < trusted_until_.load() && session == session_;
}

void Membership::want_zones(std::string address) {
    const std::scoped_lock lock{mutex_};
    settings_.address = std::move(address);
    wants_zones_ = true;
    wake();
}

void Membership::stop_wanting_zones() {
    wants_zones_ = false;
    wake();
}

void Membership::leave() {
    if (is_stopping_.exchange(true)) {
        return;
    }
    wake();
    thread_.join();
    trusted_until_ = Time{0};
    try {
        connection_.run(R"(
            WITH gone AS (DELETE FROM numberhub.nodes WHERE session = $1::bigint)
            SELECT pg_notify('numberhub', ''))",
                        {value_of(session_)});
    } catch (const StorageError& error) {
        notice(error.what());
    }
}

// A node that was killed leaves its name behind, and only time shows that it is dead.
void Membership::join() {
    std::optional<std::pair<Session, std::int64_t>> namesake;
    for (beat(); !has_joined_; beat()) {
        for (const Node& node : call_roll()) {
            const std::pair seen{node.session, sightings_[node.session].beat};
            if (node.name == settings_.node &&
                std::exchange(namesake, seen).value_or(seen) != seen) {
                throw StorageError(fmt::format(
                    "a node named '{}' is already running. Give each node its own --node",
                    node.name));
            }
        }
        std::this_thread::sleep_for(reconnect_pause);
    }
}

void Membership::run() {
    std::string trouble;
    while (!is_stopping_) {
        try {
            if (now() >= next_beat_ || wants_zones_ != has_announced_wanting_ ||
                !connection_.is_open()) {
                beat();
            }
            const Census census{call_roll(), read_zones(connection_, true)};
            if (!std::exchange(trouble, {}).empty()) {
                notice("the database answers again");
            }
            if (const std::scoped_lock lock{mutex_}; listener_.on_roll_call) {
                listener_.on_roll_call(census);
                take_mail();
            }
        } catch (const StorageError& error) {
            if (std::exchange(trouble, error.what()) != error.what()) {
                notice(trouble);
            }
            next_beat_ = now() + reconnect_pause;
        }
        connection_.await_notification(
            wake_, std::chrono::ceil<std::chrono::milliseconds>(next_beat_ - now()));
        eventfd_t wakes = 0;
        eventfd_read(wake_, &wakes);
    }
}

void Membership::wake() const {
    eventfd_write(wake_, 1);
}

void Membership::beat() {
    if (!connection_.is_open() || (has_joined_ && !holds(session_))) {
        // The others may have been cut off for just as long.
        sightings_.clear();
        connection_.run_script("LISTEN numberhub");
        on_connect_(connection_);
    }
    std::unique_lock lock{mutex_};
    const bool wants = wants_zones_;
    const std::string address = settings_.address;
    lock.unlock();
    const Time sent_at = now();
    const auto stored = connection_.run(R"(
        UPDATE numberhub.nodes SET beat = beat + 1, wants_zones = $2::bigint <> 0, address = $4::text
        WHERE session = $1::bigint
        RETURNING CASE WHEN $3::bigint <> 0 THEN pg_notify('numberhub', '') END)",
                                        {value_of(session_), std::int64_t{wants},
                                         std::int64_t{wants != has_announced_wanting_}, address});
    if (stored == 0 && has_joined_) {
        trusted_until_ = Time{0};
        session_ = fresh_session();
        on_connect_(connection_);
        notice("the other nodes have given this one up, so it drops its zones and joins anew");
    }
    has_joined_ = stored > 0 || connection_.run(R"(
            INSERT INTO numberhub.nodes (name, session, address, label, timeout_ms, wants_zones, format)
            VALUES ($1::text, $2::bigint, $3::text, $4::text, $5::bigint, $6::bigint <> 0, $7::bigint)
            ON CONFLICT DO NOTHING RETURNING pg_notify('numberhub', ''))",
                                                {settings_.node, value_of(session_), address,
                                                 label_, settings_.node_timeout.count(),
                                                 std::int64_t{wants}, format_version}) > 0;
    has_announced_wanting_ = wants;
    next_beat_ = sent_at + settings_.node_timeout / beats_in_timeout;
    if (has_joined_) {
        trusted_until_ = sent_at + settings_.node_timeout * 9 / 10;
    }
}

std::vector<Node> Membership::call_roll() {
    std::vector<Node> nodes;
    std::vector<Node> silent;
    std::map<Session, Sighting> sightings;
    const auto visit = [&](const Row& row) {
        Node node = node_in(row);
        Sighting sighting{row.integer(4), now()};
        if (const auto old = sightings_.find(node.session);
            old != sightings_.end() && old->second.beat == sighting.beat) {
            sighting = old->second;
        }
        sightings.emplace(node.session, sighting);
        if (node.session != session_ &&
            now() - sighting.since >= std::chrono::milliseconds{row.integer(5)}) {
            silent.push_back(node);
        }
        nodes.push_back(std::move(node));
    };
    connection_.run(R"(
        SELECT name, address, session, wants_zones::int::bigint, beat, timeout_ms
        FROM numberhub.nodes ORDER BY name)",
                    {}, visit);
    sightings_ = std::move(sightings);
    for (const Node& node : silent) {
        notice(fmt::format("node '{}' has gone silent, so its zones move", node.name));
        remove(node.session, sightings_[node.session].beat);
    }
    return silent.empty() ? nodes : read_nodes(connection_);
}

void Membership::remove(Session session, std::int64_t beat) {
    // It may have frozen with a statement half sent, and so be holding locks.
    connection_.run(R"(
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE usename = current_user AND pid <> pg_backend_pid() AND application_name =
            (SELECT label FROM numberhub.nodes WHERE session = $1::bigint AND beat = $2::bigint))",
                    {value_of(session), beat});
    connection_.run(R"(
        WITH gone AS (DELETE FROM numberhub.nodes WHERE session = $1::bigint AND beat = $2::bigint
                      RETURNING session),
             unread AS (DELETE FROM numberhub.mail WHERE recipient IN (SELECT session FROM gone))
        SELECT pg_notify('numberhub', ''))",
                    {value_of(session), beat});
}

void Membership::take_mail() {
    connection_.run("DELETE FROM numberhub.mail WHERE recipient = $1::bigint RETURNING bytes",
                    {value_of(session_)},
                    [this](const Row& row) { listener_.on_mail(std::string{row.text(0)}); });
}

void Membership::notice(const std::string& text) {
    if (const std::scoped_lock lock{mutex_}; listener_.on_notice) {
        listener_.on_notice(text);
    }
}

}  // namespace numberhub::storage::postgres
