#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "numberhub/requests.hpp"

namespace numberhub::client::detail {

/// The id of the `hello` and the probes that begin each connection. Requests count from 1.
inline constexpr RequestId hello_id{0};

struct Encoded {
    std::string text;
    /// Empty if it is for none.
    std::string zone;
    /// Blank, but of the type that answers the request.
    AnyReply reply;
    bool is_repeatable = false;
    /// It has an `if_seq` or an `after`, which mean something else in another store.
    bool names_seq = false;
    /// How long the server may hold it back. One that may wait cannot travel in an array.
    std::optional<Milliseconds> wait;
};

[[nodiscard]] bool is_utf8(std::string_view text);

/// Fails for what would make the server refuse the whole message, or close the connection.
Result<Encoded> encode(RequestId id, const AnyRequest& request);
[[nodiscard]] std::string encode_hello(std::string_view session, std::string_view token);

/// What any reply may have, beside the fields of its type.
struct Answer {
    std::optional<Failure> failure;
    std::optional<Seq> seq;
    /// For `hello`.
    std::string store;
};

/// Takes in what one message from the server holds.
class Listener {
public:
    /// Where the reply to a request is to be read into, or null if nobody waits for it.
    virtual AnyReply* reply_for(RequestId id) = 0;
    virtual void on_answered(RequestId id, Answer answer) = 0;
    virtual void on_event(Event event) = 0;

protected:
    ~Listener() = default;
};

/// Parses in place. Returns what is wrong, if a part cannot be read or matched to a request.
[[nodiscard]] std::optional<std::string> decode(std::string& message, Listener& listener);

}  // namespace numberhub::client::detail
