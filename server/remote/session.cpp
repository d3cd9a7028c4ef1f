#include "server/remote/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <stdexcept>
#include <thread>

#include "server/address.hpp"
#include "server/configuration.hpp"
#include "server/quoting.hpp"
#include "server/remote/exit.hpp"

namespace numberhub::server::remote {
namespace {

using client::Error;

constexpr std::chrono::milliseconds poll_interval{20};

/// Takes from the server's own file what the command line does not say.
void read_configuration(client::ConnectionOptions& options, const Target& target) {
    const http::Options server =
        load_configuration({.config = target.config, .is_caller = true}).http;
    options.addresses = {host_and_port(server.host, server.port)};
    const auto& tokens = server.credentials.tokens;
    const auto strongest = std::ranges::max_element(tokens, {}, [](const http::Token& token) {
        return std::pair(token.scope.has("*"), token.role);
    });
    if (strongest != tokens.end()) {
        options.token = strongest->secret;
    }
    if (server.credentials.certificate) {
        options.tls.emplace();
    }
}

client::Connection connect(const Target& target, std::vector<client::Event>& events) {
    client::ConnectionOptions options{
        .request_timeout = target.timeout,
        .silence_timeout = target.timeout,
        .on_event = [&events](const client::Event& event) { events.push_back(event); }};
    if (!target.config.empty()) {
        read_configuration(options, target);
    }
    if (!target.address.empty()) {
        options.addresses = {target.address};
    }
    if (target.token) {
        options.token = *target.token;
    }
    if (target.tls || !target.ca_file.empty()) {
        options.tls = client::Tls{target.ca_file};
    }
    auto connection = client::Connection::open(std::move(options));
    if (!connection) {
        throw std::runtime_error(connection.failure().message);
    }
    return std::move(*connection);
}

/// The exit status, and any advice.
std::pair<Exit, std::string_view> outcome_of(Error error) {
    switch (error) {
        case Error::not_found:
        case Error::unknown_zone:
        case Error::unknown_pool:
            return {Exit::not_found, ""};
        case Error::unauthorized:
        case Error::forbidden:
            return {Exit::denied, "Set NUMBERHUB_TOKEN to a token that has the right.\n"};
        case Error::unreachable:
            return {Exit::try_later,
                    "Give the server's address with --server, and --tls or --ca if it has TLS.\n"};
        case Error::overloaded:
            return {Exit::try_later, ""};
        case Error::unavailable:
            return {Exit::outcome_unknown, "The request may have been applied.\n"};
        default:
            return {Exit::failure, ""};
    }
}

}  // namespace

Session::Session(const Target& target)
    : is_json_(target.json), connection_(connect(target, events_)) {}

void Session::follow(const std::function<bool(const client::Event&)>& take) {
    while (std::ranges::all_of(std::exchange(events_, {}), take)) {
        if (connection_.poll() == 0) {
            std::this_thread::sleep_for(poll_interval);
        }
    }
}

void Session::fail(const client::Failure& failure) const {
    const std::string error(to_string(failure.error));
    if (is_json_) {
        print_line({{"error", error},
                    {"message", failure.message},
                    {"retry_after", failure.retry_after ? Value(*failure.retry_after) : Value()}},
                   true);
    }
    const auto [status, advice] = outcome_of(failure.error);
    std::cerr << fmt::format("numberhub: {}: {}\n{}", error, printable(failure.message), advice);
    throw Exit{status};
}

void Session::show(const Row& row) const {
    Table table(is_json_);
    table.add(row);
    table.flush();
}

}  // namespace numberhub::server::remote
