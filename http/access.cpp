#include "http/access.hpp"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "http/exchange.hpp"
#include "http/value.hpp"

namespace numberhub::http {
namespace {

using zone::Error;
using zone::Op;
using zone::Refusal;

std::string digest_of(std::string_view secret) {
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    if (SHA256(reinterpret_cast<const unsigned char*>(secret.data()), secret.size(),
               reinterpret_cast<unsigned char*>(digest.data())) == nullptr) {
        throw std::runtime_error("OpenSSL cannot compute SHA-256");
    }
    return digest;
}

std::optional<Refusal> check_call(const Grant& grant, const Operation& operation,
                                  const zone::Request& request) {
    if (auto refusal = check_role(&grant, operation.role, operation.name)) {
        return refusal;
    }
    // A request that lacks its zone is for the zones to refuse.
    const bool names_one_zone =
        !request.zone.empty() && !(operation.op == Op::sweep && request.zone == zone::all_zones);
    if (names_one_zone && !grant.scope.has(request.zone)) {
        return Refusal{Error::forbidden, "this token is not for zone " + quoted(request.zone)};
    }
    return request.force ? check_role(&grant, Role::admin, "'force'") : std::nullopt;
}

}  // namespace

Keyring::Keyring(const std::vector<Token>& tokens) {
    for (const Token& token : tokens) {
        grants_.push_back(
            std::make_shared<const Grant>(Grant{digest_of(token.secret), token.role, token.scope}));
    }
}

std::shared_ptr<const Grant> Keyring::find(std::string_view secret) const {
    return find_digest(digest_of(secret));
}

std::shared_ptr<const Grant> Keyring::find_digest(const std::string& digest) const {
    std::shared_ptr<const Grant> found;
    for (const auto& grant : grants_) {
        if (is_same_secret(grant->digest, digest)) {
            found = grant;
        }
    }
    return found;
}

std::shared_ptr<const Grant> Keyring::renew(const Grant& earlier) const {
    auto grant = find_digest(earlier.digest);
    // Read as a name, a pattern's star matches only a star, which then covers all that it did.
    const auto is_kept = [&](const std::string& pattern) { return grant->scope.has(pattern); };
    const bool is_as_wide = grant && grant->role >= earlier.role &&
                            std::ranges::all_of(earlier.scope.patterns, is_kept);
    return is_as_wide ? grant : nullptr;
}

bool is_same_secret(std::string_view one, std::string_view other) {
    return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

Refusal no_valid_token() {
    return {Error::unauthorized,
            "this server needs a valid token, in 'Authorization: Bearer' or in hello"};
}

std::optional<Refusal> check_role(const Grant* grant, Role needed, std::string_view what) {
    if (grant == nullptr) {
        return no_valid_token();
    }
    if (grant->role >= needed) {
        return std::nullopt;
    }
    return Refusal{Error::forbidden, std::string(what) + " needs a token with the role " +
                                         (needed == Role::admin ? "admin" : "write or admin")};
}

void authorize(const std::shared_ptr<const Grant>& grant, Exchange& exchange, std::size_t index) {
    zone::Call& call = exchange.calls[index];
    Envelope& envelope = exchange.envelopes[index];
    if (grant && call.answered) {
        return;
    }
    if (auto refusal =
            grant ? check_call(*grant, *envelope.operation, call.request) : no_valid_token()) {
        call.reply.outcome = std::move(*refusal);
        call.answered = true;
        envelope.framing = {};
        return;
    }
    exchange.grant = grant;
    call.request.scope = &grant->scope;
}

std::string_view zone_of_actor(std::string_view path) {
    constexpr std::string_view zones = "/user/zones/";
    if (!path.starts_with(zones)) {
        return {};
    }
    path.remove_prefix(zones.size());
    return path.substr(0, path.find('/'));
}

bool may_see_actor(const zone::Scope& scope, std::string_view path) {
    const std::string_view zone = zone_of_actor(path);
    return zone.empty() || scope.has(zone);
}

}  // namespace numberhub::http
