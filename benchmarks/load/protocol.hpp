#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "benchmarks/load/system.hpp"

namespace numberhub::load {

struct Request {
    std::uint64_t id;
    /// Otherwise it unregisters.
    bool registers;
    std::string_view zone;
    /// All of one size.
    std::span<const std::string> keys;
    /// When unregistering, the numbers that the keys hold.
    std::span<const std::uint32_t> numbers;
};

/// What a server said. A protocol leaves out what it does not carry.
struct Reply {
    std::optional<std::uint64_t> id;
    std::optional<std::uint64_t> seq;
    std::optional<std::uint64_t> released;
    std::vector<std::uint32_t> numbers;
};

/// How to put the same work to one kind of server.
class Protocol {
public:
    virtual ~Protocol() = default;

    /// Makes a new connection ready for requests.
    virtual void greet(const Socket& /*socket*/) {}

    virtual void write(const Request& request, std::string& output) = 0;

    /// Fills a blank `reply` from the start of `input` and returns the bytes used, or returns 0 if
    /// more are needed. Throws at a refusal or a malformed reply.
    [[nodiscard]] virtual std::size_t read(std::string_view input, bool registers,
                                           Reply& reply) = 0;

    /// False if replies carry no numbers to check.
    [[nodiscard]] virtual bool allocates() const { return true; }
};

struct Target {
    std::string address = "127.0.0.1:7400";
    std::string zone = "world";
    /// Each of these is left out of requests if it is empty or 0.
    std::string pool;
    std::string tag;
    std::uint64_t lease = 0;
};

[[nodiscard]] std::unique_ptr<Protocol> websocket_protocol(const Target& target);
[[nodiscard]] std::unique_ptr<Protocol> rest_protocol(const Target& target);

/// Both of these first reset their keys in the server, to the free numbers 1 to `numbers`.
[[nodiscard]] std::unique_ptr<Protocol> redis_script_protocol(const Target& target,
                                                              std::uint32_t numbers);
[[nodiscard]] std::unique_ptr<Protocol> redis_set_protocol(const Target& target,
                                                           std::uint32_t numbers);

[[nodiscard]] std::unique_ptr<Protocol> echo_protocol();

}  // namespace numberhub::load
