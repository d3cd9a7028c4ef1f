#include "tests/http/scarce_site.hpp"

#include <array>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <cstdlib>
#include <new>
#include <optional>
#include <stdexcept>
#include <thread>
#include <utility>

#include "actors/io_dispatcher.hpp"
#include "actors/system.hpp"
#include "http/listener.hpp"
#include "storage/committer.hpp"
#include "zone/directory.hpp"
#include "zone/own_batch.hpp"
#include "zone/service.hpp"

namespace numberhub::http::test {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;

struct Shortage {
    bool is_possible = false;
    int allocations_before = -1;
    bool is_lasting = false;
    bool is_under_way = false;
    bool has_struck = false;

    bool strikes() {
        if (!is_possible ||
            (!is_under_way && (allocations_before < 0 || allocations_before-- != 0))) {
            return false;
        }
        is_under_way = is_lasting;
        has_struck = true;
        return true;
    }
};

thread_local Shortage shortage;

/// Says whether allocations can fail while it lives.
class Exposure {
public:
    explicit Exposure(bool can_fail) : before_(std::exchange(shortage.is_possible, can_fail)) {}
    Exposure(const Exposure&) = delete;
    Exposure& operator=(const Exposure&) = delete;
    ~Exposure() { shortage.is_possible = before_; }

private:
    bool before_;
};

/// No zone is loaded twice here, so nothing needs to be kept.
class Oblivion final : public storage::Journal, public storage::Committer {
public:
    std::vector<std::string> zones() override { return {}; }
    void replay(std::string_view /*zone*/,
                const std::function<void(std::string_view)>& /*visit*/) override {}
    void commit(std::span<const storage::Append> /*rows*/) override {}
    void submit(std::vector<storage::Append> rows, Done done) override {
        done(std::move(rows), std::nullopt);
    }
};

class Thread final : private actors::detail::OwnedContext, public actors::IoDispatcher {
public:
    Thread() : IoDispatcher(*context) {}
    using IoDispatcher::close;

private:
    asio::executor_work_guard<asio::io_context::executor_type> busy_{context->get_executor()};
};

}  // namespace

struct ScarceSite::Parts final : zone::Gateway {
    Parts() = default;
    ~Parts() override {
        for (Thread& thread : threads) {
            thread.close();
        }
    }

    // What fails in here is the zones' work, and not a connection's.
    void submit(std::shared_ptr<zone::Batch> batch) override {
        const Exposure spared(false);
        service.submit(std::move(batch));
    }

    void disconnect(const std::shared_ptr<zone::Caller>& caller) override {
        service.disconnect(caller);
    }

    /// Returns whether there was anything to do.
    bool take_turns() {
        shortage.is_under_way = false;
        const std::size_t handlers = threads[1].io().poll();
        const Exposure exposed(true);
        return handlers + threads[0].io().poll_one() > 0;
    }

    Oblivion store;
    std::array<Thread, 2> threads;
    actors::System system{threads[1]};
    zone::Service service{{system, {&threads[0], &threads[1]}, {&threads[1]}, store, store}, {}};
    std::optional<Listener> listener;
};

ScarceSite::ScarceSite() : parts_(std::make_unique<Parts>()) {
    Parts& parts = *parts_;
    shortage = {};
    // The timeout makes the listener tick often.
    const Limits limits{
        .connections = most_connections, .watcher_backlog_bytes = 4096, .request_timeout = 160ms};
    parts.listener.emplace(std::vector{&parts.threads[0].io()}, parts,
                           Options{.port = 0, .limits = limits},
                           Probes{.is_ready = [] { return true; },
                                  .system = parts.system,
                                  .workers = parts.threads[1],
                                  .backup = [](const auto& write) { write("rows"); }});
    // Asio allocates for a new socket before any handler runs, unless it has had as many before.
    std::vector<asio::ip::tcp::socket> sockets;
    while (sockets.size() < 2 * most_connections) {
        sockets.emplace_back(parts.threads[0].io(), asio::ip::tcp::v4());
    }
    bool has_started = false;
    parts.service.start([&](const auto& /*failure*/) { has_started = true; });
    parts.listener->start();
    serve_until([&] { return has_started; });
}

ScarceSite::~ScarceSite() = default;

std::string ScarceSite::zone_name(std::string start) {
    while (zone::thread_of(start, 2) != 1) {
        start += '-';
    }
    return start;
}

void ScarceSite::create_zone(const std::string& zone) {
    bool is_made = false;
    parts_->service.ensure_zone(zone, [&](const auto& failure) { is_made = !failure; });
    serve_until([&] { return is_made; });
}

void ScarceSite::register_object(std::string_view zone, std::string_view object) {
    bool is_answered = false;
    const auto batch =
        std::make_shared<zone::OwnBatch>([&](const auto& /*calls*/) { is_answered = true; });
    batch->calls.push_back({{.op = zone::Op::register_objects, .zone = zone, .object = object}});
    parts_->service.submit(batch);
    serve_until([&] { return is_answered; });
}

void ScarceSite::fail_allocation(int number, bool is_lasting) {
    shortage = {.allocations_before = number, .is_lasting = is_lasting};
}

bool ScarceSite::end_shortage() {
    return std::exchange(shortage, {}).has_struck;
}

Visitor ScarceSite::visit() {
    return {Client(parts_->listener->port())};
}

void ScarceSite::converse(Visitor& visitor, std::string_view bytes, std::string_view awaited) {
    const auto is_cut_off = [&visitor] {
        visitor.is_cut_off = visitor.is_cut_off || !visitor.client.take_arrived(visitor.heard);
        return visitor.is_cut_off;
    };
    if (!is_cut_off()) {
        visitor.client.send(bytes);
        serve_until([&] { return is_cut_off() || contains(visitor.heard, awaited); });
    }
}

void ScarceSite::serve_until(const std::function<bool()>& is_done) {
    const auto deadline = std::chrono::steady_clock::now() + 60s;
    while (std::chrono::steady_clock::now() < deadline) {
        if (parts_->take_turns()) {
            continue;
        }
        if (is_done()) {
            return;
        }
        std::this_thread::sleep_for(1ms);
    }
    throw std::runtime_error("what was awaited never happened");
}

std::size_t ScarceSite::clients_remembered() {
    std::size_t count = 0;
    int answers = 0;
    parts_->listener->count_traffic([&](const Traffic& traffic) {
        count += traffic.rest_connections + traffic.websocket_connections;
        ++answers;
    });
    parts_->service.survey([&](const std::vector<zone::ZoneStatus>& zones) {
        for (const auto& zone : zones) {
            count += zone.watchers;
        }
        ++answers;
    });
    serve_until([&] { return answers == 2; });
    return count;
}

}  // namespace numberhub::http::test

// The program is linked with --wrap, which sends its calls of operator new and new[] here.
// Replacing those instead would blind the sanitizers.
// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming)
extern "C" void* __real__Znwm(std::size_t size);
extern "C" void* __real__Znam(std::size_t size);

extern "C" void* __wrap__Znwm(std::size_t size) {
    return numberhub::http::test::shortage.strikes() ? throw std::bad_alloc() : __real__Znwm(size);
}

extern "C" void* __wrap__Znam(std::size_t size) {
    return numberhub::http::test::shortage.strikes() ? throw std::bad_alloc() : __real__Znam(size);
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming)
