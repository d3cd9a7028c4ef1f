#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "http/credentials.hpp"
#include "zone/reply.hpp"

namespace numberhub::http {

class Exchange;

/// A stranger is a connection that has yet to show a token. It may send messages of this size, and
/// stay this long.
inline constexpr std::size_t most_stranger_bytes = 4096;
inline constexpr std::chrono::milliseconds longest_stranger_stay{10'000};

/// What a token allows.
struct Grant {
    /// The SHA-256 of its secret.
    std::string digest;
    Role role = Role::read;
    zone::Scope scope;
};

/// The tokens in force.
class Keyring {
public:
    explicit Keyring(const std::vector<Token>& tokens);

    [[nodiscard]] bool empty() const { return grants_.empty(); }

    /// Null for an unknown secret. The time taken tells nothing of the known ones.
    [[nodiscard]] std::shared_ptr<const Grant> find(std::string_view secret) const;

    /// The same token's grant here. Null if there is none, or if it allows less in any way.
    [[nodiscard]] std::shared_ptr<const Grant> renew(const Grant& earlier) const;

private:
    [[nodiscard]] std::shared_ptr<const Grant> find_digest(const std::string& digest) const;

    std::vector<std::shared_ptr<const Grant>> grants_;
};

/// The time taken depends only on their lengths.
[[nodiscard]] bool is_same_secret(std::string_view one, std::string_view other);

[[nodiscard]] zone::Refusal no_valid_token();

/// Why the grant, which may be null, does not allow `what`.
[[nodiscard]] std::optional<zone::Refusal> check_role(const Grant* grant, Role needed,
                                                      std::string_view what);

/// Refuses the call unless the grant, which may be null, allows it. A call to all zones is narrowed
/// to those of the grant. All calls of an exchange that are allowed must have the same grant.
void authorize(const std::shared_ptr<const Grant>& grant, Exchange& exchange, std::size_t index);

/// The zone that the actor at this path belongs to, or nothing.
[[nodiscard]] std::string_view zone_of_actor(std::string_view path);
[[nodiscard]] bool may_see_actor(const zone::Scope& scope, std::string_view path);

}  // namespace numberhub::http
