#include "server/server.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <optional>
#include <vector>

#include "actors/io_dispatcher.hpp"
#include "actors/system.hpp"
#include "http/listener.hpp"
#include "server/address.hpp"
#include "server/log.hpp"
#include "server/metrics.hpp"
#include "storage/backup.hpp"
#include "storage/group_committer.hpp"
#include "storage/sqlite_journal.hpp"

namespace numberhub::server {
namespace {

using PhaseDone = actors::CoordinatedShutdown::Done;

constexpr std::size_t disk_worker_count = 2;

/// Calls `begin` with a callback, and waits for what the callback is given.
template <typename Result, typename Begin>
Result wait_for(const Begin& begin) {
    const auto promise = std::make_shared<std::promise<Result>>();
    auto future = promise->get_future();
    begin([promise](Result result) { promise->set_value(std::move(result)); });
    return future.get();
}

template <typename Begin>
void succeed(const Begin& begin) {
    if (const auto failure = wait_for<std::optional<std::string>>(begin)) {
        throw std::runtime_error(*failure);
    }
}

actors::SystemSettings system_settings(const Configuration& configuration) {
    actors::SystemSettings settings;
    for (const auto phase : actors::shutdown_phases) {
        settings.shutdown[std::string(phase)].timeout = configuration.shutdown_timeout;
    }
    *settings.shutdown["before-service-unbind"].timeout += configuration.shutdown_delay;
    return settings;
}

std::unique_ptr<storage::Journal> open_journal(const Configuration& configuration) {
    const auto if_empty =
        is_loopback(configuration.http.host) ? storage::IfEmpty::create : storage::IfEmpty::refuse;
    if (configuration.cluster.url.empty()) {
        return storage::open_sqlite_journal(configuration.data, if_empty);
    }
    return storage::open_postgres_journal(configuration.cluster, if_empty);
}

std::vector<actors::Dispatcher*> dispatchers_of(std::vector<actors::ThreadDispatcher>& threads) {
    std::vector<actors::Dispatcher*> dispatchers;
    dispatchers.reserve(threads.size());
    for (auto& thread : threads) {
        dispatchers.push_back(&thread);
    }
    return dispatchers;
}

}  // namespace

class Server::Parts {
    friend class Server;

public:
    explicit Parts(const Configuration& configuration)
        : host_(configuration.http.host),
          advertised_(configuration.cluster.address),
          journal_(open_journal(configuration)),
          shared_journal_(dynamic_cast<storage::SharedJournal*>(journal_.get())),
          threads_(configuration.threads),
          disk_workers_(disk_worker_count),
          system_(threads_.front(), system_settings(configuration)),
          metrics_(metric_sources()),
          committer_(*journal_, [this](auto duration) { metrics_.record_commit(duration); }),
          service_({system_, dispatchers_of(threads_), dispatchers_of(disk_workers_), *journal_,
                    committer_, shared_journal_,
                    shared_journal_ != nullptr ? configuration.cluster.node : ""},
                   configuration.zones) {
        for (auto& thread : threads_) {
            thread.set_spin(configuration.spin);
        }
        log_events(system_.events());
    }

    Parts(const Parts&) = delete;
    Parts& operator=(const Parts&) = delete;

    ~Parts() {
        monitor_.stop();
        std::ranges::for_each(disk_workers_, &actors::ThreadDispatcher::stop);
        std::ranges::for_each(threads_, &actors::ThreadDispatcher::stop);
        committer_.close();
    }

private:
    MetricSources metric_sources() {
        return {.traffic = [this](auto done) { listener_->count_traffic(std::move(done)); },
                .zones = [this](auto done) { service_.survey(std::move(done)); },
                .cluster = [this](auto done) { service_.describe_cluster(std::move(done)); },
                .system = system_,
                .workers = monitor_};
    }

    void bind(http::Options options) {
        std::vector<boost::asio::io_context*> contexts;
        contexts.reserve(threads_.size());
        for (auto& thread : threads_) {
            contexts.push_back(&thread.io());
        }
        options.version = NUMBERHUB_VERSION;
        options.store = journal_->identity();
        listener_.emplace(
            contexts, service_, std::move(options),
            http::Probes{
                .is_ready = [this] { return is_open_ && service_.is_ready(); },
                .metrics = [this](const auto& scope, auto done) { metrics_.scrape(scope, done); },
                .system = system_,
                .workers = monitor_,
                .backup = [this](const auto& sink) { storage::write_backup(*journal_, sink); },
                .cluster = [this](auto done) { service_.describe_cluster(std::move(done)); }});
    }

    void plan_shutdown(std::chrono::milliseconds delay, std::function<void()> on_stopping) {
        auto& shutdown = system_.shutdown();
        shutdown.add_task("before-service-unbind", "fail /readyz",
                          [this, delay, tell = std::move(on_stopping)](const PhaseDone& done) {
                              const bool was_open = is_open_.exchange(false);
                              tell();
                              const auto notice = was_open ? delay : delay.zero();
                              system_.dispatcher().scheduler().after(notice, done).detach();
                          });
        // While the port is still open, so that clients are sent on to where their zones have gone.
        shutdown.add_task("before-service-unbind", "hand the zones over",
                          [this](const PhaseDone& done) { service_.hand_over(done); });
        shutdown.add_task("service-unbind", "close the port",
                          [this](const PhaseDone& done) { listener_->stop_accepting(done); });
        shutdown.add_task("service-requests-done", "answer and close the connections",
                          [this](const PhaseDone& done) {
                              service_.end_waits([this, done] { listener_->drain(done); });
                          });
        shutdown.add_task("service-stop", "close the zones",
                          [this](const PhaseDone& done) { service_.close(done); });
        if (shared_journal_ != nullptr) {
            shutdown.add_task("cluster-leave", "free the node's name and any zones left",
                              [this](const PhaseDone& done) {
                                  disk_workers_.front().post([this, done] {
                                      shared_journal_->leave();
                                      done();
                                  });
                              });
        }
        shutdown.add_task("before-actor-system-terminate", "end the last commit",
                          [this](const PhaseDone& done) {
                              disk_workers_.front().post([this, done] {
                                  committer_.close();
                                  is_committed_ = true;
                                  done();
                              });
                          });
    }

    std::string host_;
    std::string advertised_;
    std::atomic<bool> is_open_ = false;
    std::atomic<bool> is_committed_ = false;

    std::unique_ptr<storage::Journal> journal_;
    /// The same, in a cluster.
    storage::SharedJournal* shared_journal_;
    std::vector<actors::ThreadDispatcher> threads_;
    std::vector<actors::ThreadDispatcher> disk_workers_;
    /// Writes metrics and the actor tree, which must show even while the disk hangs.
    actors::ThreadDispatcher monitor_;
    actors::System system_;
    Metrics metrics_;
    storage::GroupCommitter committer_;
    zone::Service service_;
    std::optional<http::Listener> listener_;
};

Server::Server(const Configuration& configuration, std::function<void()> on_stopping)
    : parts_(std::make_unique<Parts>(configuration)) {
    parts_->bind(configuration.http);
    parts_->plan_shutdown(configuration.shutdown_delay, std::move(on_stopping));
}

Server::~Server() {
    (void)stop(actors::shutdown_reason::system_terminate);
}

std::string Server::store() const {
    return parts_->journal_->identity();
}

void Server::load_zones() {
    succeed([&](auto done) { parts_->service_.start(std::move(done)); });
}

void Server::configure(zone::Catalogue catalogue) {
    succeed([&](auto done) { parts_->service_.configure(std::move(catalogue), std::move(done)); });
}

void Server::ensure_zone(std::string name) {
    succeed([&](auto done) { parts_->service_.ensure_zone(std::move(name), std::move(done)); });
}

void Server::set_credentials(http::Credentials credentials) {
    wait_for<bool>([&](auto done) {
        parts_->listener_->reload(std::move(credentials), [done] { done(true); });
    });
}

std::string Server::open() {
    parts_->is_open_ = true;
    parts_->listener_->start();
    auto address = host_and_port(parts_->host_, parts_->listener_->port());
    if (auto* cluster = parts_->shared_journal_) {
        cluster->want_zones(parts_->advertised_.empty() ? address : parts_->advertised_);
    }
    return address;
}

bool Server::stop(std::string_view reason) {
    wait_for<bool>([&](auto done) { parts_->system_.shutdown().run(reason, std::move(done)); });
    return parts_->is_committed_;
}

}  // namespace numberhub::server
