#pragma once

#include <doctest/doctest.h>
#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "numberhub/allocator.hpp"
#include "tests/clients/relay.hpp"
#include "tests/eventually.hpp"
#include "tests/scratch_folder.hpp"

namespace numberhub::client::testing {

using namespace std::literals;

/// A child process, which is killed at the end.
class Process {
public:
    /// Both its outputs go to `log`.
    Process(std::vector<std::string> command, std::filesystem::path log);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    void signal(int number) const;
    /// Waits for its end, and returns its status as waitpid() does.
    int wait();
    [[nodiscard]] std::string output() const;
    /// For a server: waits until it listens.
    [[nodiscard]] std::uint16_t await_port() const;

private:
    std::filesystem::path log_;
    pid_t id_ = 0;
};

/// The real server, behind a relay whose address outlasts a restart.
class Site {
public:
    explicit Site(const std::string& configuration = "[zones.world]\n");

    void start();
    void kill();

    /// Through the relay.
    [[nodiscard]] Connection connect(ConnectionOptions options = {}) const;
    /// Past the relay, to the server as it now runs.
    template <class Request>
    Result<typename Request::Reply> ask(Request request) const {
        return direct_->ask(std::move(request)).get();
    }
    [[nodiscard]] PoolStatus pool(const std::string& name = "generic") const;

    Relay relay;
    ScratchFolder folder;

private:
    std::optional<Process> server_;
    std::optional<Connection> direct_;
};

/// The name of a result's error, or "ok".
template <class Value>
std::string outcome(const Result<Value>& result) {
    return result ? "ok" : std::string{to_string(result.failure().error)};
}

template <class Value>
std::string outcome(const Result<Value, Denial>& result) {
    return result ? "ok" : std::string{to_string(result.failure())};
}

/// Fails the test if there is no value.
template <class Value, class Cause>
Value must(Result<Value, Cause> result) {
    if (!result) {
        if constexpr (std::is_same_v<Cause, Failure>) {
            FAIL(result.failure().message);
        }
        FAIL(outcome(result));
    }
    return std::move(*result);
}

/// An allocator that is ready, and the notices that it has given since.
class Game {
public:
    Game(const Connection& connection, AllocatorOptions options);

    void tick();
    /// Ticks until it holds.
    [[nodiscard]] bool until(const std::function<bool()>& holds);
    [[nodiscard]] std::vector<Notice> told(Notice::Kind kind) const;
    /// Ticks until a number is at hand.
    Number spawn(const std::string& object, std::string_view pool = "generic");

    Allocator ids;

private:
    std::vector<Notice> notices_;
};

}  // namespace numberhub::client::testing
