#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <memory>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "http/access.hpp"
#include "http/operations.hpp"
#include "zone/batch.hpp"

namespace numberhub::http {

/// A client's name for a request: a string, or the digits of an integer.
struct Id {
    std::string_view text;
    bool is_string = false;

    [[nodiscard]] bool is_given() const { return is_string || !text.empty(); }
};

/// Where a reply stands in its WebSocket message.
struct Place {
    bool in_array = false;
    bool is_first = true;
    bool is_last = true;
    /// The call only stands in for an array with no requests.
    bool is_empty_array = false;
};

/// How a REST reply is sent.
struct Framing {
    /// 0 for the status of the outcome.
    std::uint16_t status = 0;
    bool keep_alive = false;
    bool is_http_1_0 = false;
    bool omits_body = false;
    std::string_view content_type = "application/json";
    /// The body, if that is not the outcome.
    std::string_view page;
    /// Whole lines.
    std::string_view headers;
    /// The path and query that were asked for, should the zone be on another node.
    std::string_view target;
};

/// What the transport knows of a call, and zones do not.
struct Envelope {
    /// Null if the request named none.
    const Operation* operation = nullptr;
    Id id;
    /// For `hello`: its session. For `cancel`: the id to cancel.
    Id subject;
    /// For `hello`.
    std::string_view token;
    /// The connection's name for a request that may wait, or 0.
    std::uint64_t ticket = 0;
    Place place;
    Framing framing;
    /// False for health checks and the like, which are not requests to the service.
    bool is_counted = true;
};

/// A batch with all the memory that its requests point into.
class Exchange final : public zone::Batch {
public:
    /// Counts one of the `awaited` things as done.
    void on_answered() override;

    /// Adds an empty call with its envelope.
    void add() {
        calls.emplace_back();
        envelopes.emplace_back();
    }

    void answer_last(zone::Outcome outcome) {
        calls.back().reply.outcome = std::move(outcome);
        calls.back().answered = true;
    }

    void add_refusal(zone::Error error, std::string message) {
        add();
        ++weight;
        answer_last(zone::Refusal{error, std::move(message)});
    }

    /// A copy that lasts until clear(), followed by a zero byte.
    std::span<char> keep(std::string_view text) {
        auto* const copy = static_cast<char*>(memory_.allocate(text.size() + 1, 1));
        *std::copy(text.begin(), text.end(), copy) = '\0';
        bytes += text.size();
        return {copy, text.size()};
    }

    std::string_view keep_text(std::string_view text) { return {keep(text).data(), text.size()}; }

    std::span<const zone::Item> keep(const std::vector<zone::Item>& items) {
        auto* const copy =
            std::pmr::polymorphic_allocator<zone::Item>(&memory_).allocate(items.size());
        std::uninitialized_copy(items.begin(), items.end(), copy);
        return {copy, items.size()};
    }

    const zone::Setting& keep(zone::Setting setting) {
        return settings_.emplace_front(std::move(setting));
    }

    /// Whether it is time to submit it, and let other connections have a turn.
    [[nodiscard]] bool is_full() const { return load() >= full_weight || bytes >= full_bytes; }
    [[nodiscard]] std::size_t load() const { return weight + (asks_status ? full_weight : 0); }

    void clear() {
        caller.reset();
        grant.reset();
        calls.clear();
        envelopes.clear();
        page = {};
        written = 0;
        weight = 0;
        asks_status = false;
        bytes = 0;
        settings_.clear();
        memory_.release();
    }

    static constexpr std::size_t full_weight = 1024;
    static constexpr std::size_t full_bytes = std::size_t{128} << 10U;

    /// One for each call.
    std::vector<Envelope> envelopes;
    /// Owns the scope that its requests point to.
    std::shared_ptr<const Grant> grant;
    /// The body of the one reply that is not an outcome, if there is one.
    std::string page;
    /// The memory that its calls and their replies may take, in plain calls.
    std::size_t weight = 0;
    /// It has a `zone`, whose reply may be of any size. Zones limit those for each batch, so that
    /// message must be its last.
    bool asks_status = false;
    /// The size of its requests' text.
    std::size_t bytes = 0;
    /// How many things must happen before its replies can be written.
    unsigned awaited = 0;
    /// How many of its calls the connection is done with.
    std::size_t written = 0;
    std::chrono::steady_clock::time_point read_at;

private:
    static constexpr std::size_t first_block_bytes = 2048;

    std::array<std::byte, first_block_bytes> first_block_;
    std::pmr::monotonic_buffer_resource memory_{first_block_.data(), first_block_.size()};
    std::forward_list<zone::Setting> settings_;
};

}  // namespace numberhub::http
