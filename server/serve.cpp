#include "server/serve.hpp"

#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

#include "actors/coordinated_shutdown.hpp"
#include "http/listener.hpp"
#include "server/address.hpp"
#include "server/cluster_settings.hpp"
#include "server/log.hpp"
#include "server/server.hpp"

namespace numberhub::server {
namespace {

enum class Order : std::uint8_t { none, reload, give_up, stop };

/// What the main thread is to do next. Any thread may give orders, and the weightiest stands.
class Orders {
public:
    void give(Order order) {
        const std::lock_guard lock(mutex_);
        order_ = std::max(order_, order);
        changed_.notify_one();
    }

    Order take() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return order_ != Order::none; });
        return std::exchange(order_, Order::none);
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    Order order_ = Order::none;
};

/// Call it before any other thread starts, so that they all inherit the mask. The signals have a
/// thread to themselves, which lets a second one end the process whatever else is stuck.
void turn_signals_into(std::shared_ptr<Orders> orders) {
    // A closed pipe or a limit on file size must fail one write, not end the process.
    (void)std::signal(SIGPIPE, SIG_IGN);
    (void)std::signal(SIGXFSZ, SIG_IGN);
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
        sigaddset(&signals, signal);
    }
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::thread([signals, orders = std::move(orders)] {
        bool is_stopping = false;
        for (int signal = 0; sigwait(&signals, &signal) == 0;) {
            if (signal != SIGHUP && std::exchange(is_stopping, true)) {
                std::_Exit(128 + signal);
            }
            orders->give(signal == SIGHUP ? Order::reload : Order::stop);
        }
    }).detach();
}

/// Raises the limit on open files as far as is allowed, and lowers that on connections to fit, so
/// that clients cannot use up the descriptors that the journal needs.
Configuration fitted_to_descriptors(Configuration configuration) {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    getrlimit(RLIMIT_NOFILE, &files);

    const rlim_t own = 48 + 4 * configuration.threads + http::most_turned_away;
    std::size_t& connections = configuration.http.limits.connections;
    if (files.rlim_cur < connections + own) {
        const rlim_t fitting = std::max(files.rlim_cur, own + 1) - own;
        spdlog::warn("taking only {} connections, not {}: raise the limit on open files to {}",
                     fitting, connections, connections + own);
        connections = fitting;
    }
    return configuration;
}

void apply(Server& server, const Arguments& arguments, const zone::Catalogue& catalogue) {
    try {
        server.configure(catalogue);
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(
            fmt::format("{}: {}", arguments.config.value_or("default layout"), error.what()));
    }
}

void replace_credentials(Server& server, const http::Options& running,
                         const http::Credentials& fresh) {
    if (fresh.tokens.empty() && !is_loopback(running.host)) {
        throw std::runtime_error(fmt::format(
            "the server listens on {}, which is not a loopback address, so it needs [[tokens]]",
            running.host));
    }
    server.set_credentials(fresh);
    spdlog::info("tokens in force: {}", fresh.tokens.size());
}

void reload(Server& server, const Arguments& arguments, const Configuration& running) {
    if (!arguments.config) {
        spdlog::warn("nothing to reload: the server was started without a configuration file");
        return;
    }
    const char* exception = "";
    try {
        const Configuration fresh = load_configuration(arguments);
        // First, so that neither a refused layout nor the disk keeps a removed token in force.
        replace_credentials(server, running.http, fresh.http.credentials);
        exception = ", but for its tokens and certificate";
        apply(server, arguments, fresh.catalogue);
        for (const auto& key : changed_settings(running, fresh)) {
            spdlog::warn("{} has changed, which takes effect at the next start", key);
        }
        spdlog::info("reloaded {}", *arguments.config);
    } catch (const std::runtime_error& error) {
        spdlog::error("reload refused{}: {}", exception, error.what());
    }
}

int start_and_serve(const Arguments& arguments) {
    const auto orders = std::make_shared<Orders>();
    turn_signals_into(orders);
    const Configuration configuration = load_configuration(arguments);
    start_log(configuration.log_level, configuration.log_format);
    check_cluster_settings(configuration.cluster, configuration.http);
    spdlog::info("numberhub {} starting, with data in {}", NUMBERHUB_VERSION,
                 configuration.cluster.url.empty()
                     ? std::filesystem::absolute(configuration.data).string()
                     : "PostgreSQL, as node " + configuration.cluster.node);

    Server server(fitted_to_descriptors(configuration), [orders] { orders->give(Order::give_up); });
    spdlog::info("the store is {}", server.store());
    server.load_zones();
    apply(server, arguments, configuration.catalogue);
    if (!arguments.config) {
        server.ensure_zone("world");
    }
    spdlog::info("listening on {}", server.open());

    Order order = orders->take();
    for (; order == Order::reload; order = orders->take()) {
        reload(server, arguments, configuration);
    }
    if (order == Order::stop) {
        spdlog::info("stopping; a second signal exits at once");
    } else {
        spdlog::error("stopping, because the actor system has failed");
    }
    if (!server.stop(actors::shutdown_reason::process_exit)) {
        spdlog::error("exiting while the disk is still busy; all that was acknowledged is stored");
        std::_Exit(EXIT_FAILURE);
    }
    spdlog::info("stopped");
    return order == Order::stop ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace

int serve(const Arguments& arguments) {
    // For a fault in the configuration, which otherwise decides the log's form.
    start_log("error", arguments.log_format.value_or("text"));
    try {
        return start_and_serve(arguments);
    } catch (const std::exception& error) {
        spdlog::error("cannot serve: {}", error.what());
        return EXIT_FAILURE;
    }
}

}  // namespace numberhub::server
