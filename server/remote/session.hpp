#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "numberhub/connection.hpp"
#include "server/remote/table.hpp"

namespace numberhub::server::remote {

/// The options that all commands against a server have.
struct Target {
    std::string address;
    std::string config;
    std::optional<std::string> token;
    bool tls = false;
    std::string ca_file;
    std::chrono::milliseconds timeout{10'000};
    bool json = false;
};

/// One command's connection, and its way of printing.
class Session {
public:
    /// Throws a std::runtime_error for a bad address or file.
    explicit Session(const Target& target);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    /// Waits for the reply. A failure is reported, and thrown as an Exit.
    template <class Request>
    typename Request::Reply ask(Request request) const {
        auto result = connection_.ask(std::move(request)).get();
        if (!result) {
            fail(result.failure());
        }
        return std::move(*result);
    }

    /// Gives `take` the events of the zones watched, until it returns false.
    void follow(const std::function<bool(const client::Event&)>& take);

    /// Prints a table of one row.
    void show(const Row& row) const;

    [[nodiscard]] bool is_json() const { return is_json_; }

private:
    [[noreturn]] void fail(const client::Failure& failure) const;

    bool is_json_;
    std::vector<client::Event> events_;
    client::Connection connection_;
};

}  // namespace numberhub::server::remote
