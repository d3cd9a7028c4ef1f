#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "actors/actor.hpp"
#include "actors/ask.hpp"
#include "actors/router_config.hpp"
#include "actors/routing_logic.hpp"

namespace actors {

/// An actor, which is watched and removed when it stops; or a path, looked up at each send.
using Routee = std::variant<ActorRef, std::string>;

/// The management messages. They queue at the router's actor, so routed messages may overtake them.
struct GetRoutees {
    Reply<std::vector<Routee>> reply;
};
struct AddRoutee {
    Routee routee;
};
/// Removes every equal entry. A pool's own child stops once it has handled its mail.
struct RemoveRoutee {
    Routee routee;
};
/// Makes children, or removes the last routees.
struct AdjustPoolSize {
    int change = 0;
};
using RouterCommand = std::variant<GetRoutees, AddRoutee, RemoveRoutee, AdjustPoolSize>;

/// An envelope that reaches every routee under any logic.
template <class M>
struct Broadcast {
    M message;
};

/// An envelope whose key stands in for the message's own `hash_key` member.
template <class M>
struct Hashed {
    std::string hash_key;
    M message;
};

struct PoolOptions {
    /// For each routee.
    SpawnOptions routee;

    /// If there are any, each new routee gets the one that has fewest, in place of the above.
    std::vector<Dispatcher*> dispatchers;

    /// How the router treats a routee's failure.
    Supervision supervision;
};

namespace detail {

class RouterCore;

struct RouterPlan {
    const MessageType& type;
    RouterConfig config;
    std::function<std::unique_ptr<ActorBase>()> factory;
    PoolOptions pool;
};

/// The part of Router<M> that does not depend on M.
class RouterBase {
public:
    RouterBase() = default;
    RouterBase(const ActorRef& parent, std::string_view name, RouterPlan plan);

    /// The router's own actor: stop, poison, kill or watch it. Without routing, the plain actor.
    [[nodiscard]] const ActorRef& actor() const { return actor_; }

    Delivery manage(RouterCommand&& command) const;

protected:
    /// Sends to one actor; `last` if no other will get this message.
    using Send = Delivery (*)(const ActorRef& routee, void* message, bool last);
    enum class Reach : std::uint8_t { one, selected, all };

    Delivery route(void* message, std::optional<std::string_view> key, Reach reach,
                   Send send) const;
    [[nodiscard]] std::vector<ActorRef> select_for_ask(std::optional<std::string_view> key) const;
    [[nodiscard]] AskTiming timing() const;

private:
    std::shared_ptr<RouterCore> core_;
    ActorRef actor_;
};

template <class M>
std::optional<std::string> own_hash_key(const M& message) {
    if constexpr (is_variant<M>) {
        return std::visit([](const auto& held) { return own_hash_key(held); }, message);
    } else if constexpr (requires { std::string(message.hash_key); }) {
        return std::string(message.hash_key);
    } else if constexpr (requires { std::to_string(message.hash_key); }) {
        return std::to_string(message.hash_key);
    } else {
        return std::nullopt;
    }
}

}  // namespace detail

/// Sends to routees, choosing on the sender's thread. Any thread may use and copy it. A routee that
/// is full or refuses is reported, not passed over. Of several routees, one accepting is enough for
/// Delivery::accepted, and each refusal is a dead letter. A move-only message goes to one routee
/// under any logic.
template <class M>
class Router : public detail::RouterBase {
public:
    using RouterBase::RouterBase;
    using KeyMapping = std::function<std::optional<std::string>(const M&)>;

    /// The same router, with a source of hash keys that outranks messages and envelopes.
    [[nodiscard]] Router with_key_mapping(KeyMapping mapping) const {
        auto mapped = *this;
        mapped.mapping_ = std::move(mapping);
        return mapped;
    }

    Delivery tell(M&& message) const { return tell_keyed(message, detail::own_hash_key(message)); }

    // These are templates only so that a message in braces is not taken for an envelope.
    template <std::same_as<M> Content>
    Delivery tell(Hashed<Content>&& envelope) const {
        return tell_keyed(envelope.message, envelope.hash_key);
    }
    template <std::same_as<M> Content>
    Delivery tell(Broadcast<Content>&& envelope) const
        requires std::is_copy_constructible_v<M>
    {
        return route(&envelope.message, std::nullopt, Reach::all, send_to);
    }

    /// Asks the routees that the logic selects, as ask_first does, with the configured timing.
    template <class R, class Make>
    void ask(Dispatcher& home, Make make, Function<void(Answer<R>)> done,
             std::optional<std::string_view> hash_key = std::nullopt) const {
        std::vector<Ref<M>> routees;
        for (const auto& routee : select_for_ask(hash_key)) {
            routees.push_back(routee.template as<M>());
        }
        ask_first<R, M>(home, std::move(routees), timing(), std::move(make), std::move(done));
    }

private:
    Delivery tell_keyed(M& message, std::optional<std::string> key) const {
        if (auto mapped = mapping_ ? mapping_(message) : std::nullopt) {
            key = std::move(mapped);
        }
        const auto reach = std::is_copy_constructible_v<M> ? Reach::selected : Reach::one;
        return route(&message, key, reach, send_to);
    }

    static Delivery send_to(const ActorRef& routee, void* message, bool last) {
        auto& typed = *static_cast<M*>(message);
        if constexpr (std::is_copy_constructible_v<M>) {
            if (!last) {
                return routee.as<M>().tell(std::as_const(typed));
            }
        }
        return routee.as<M>().tell(std::move(typed));
    }

    KeyMapping mapping_;
};

/// Spawns a router whose routees are its children, made by `factory` on their own threads. They
/// take mail on return. A deployment for its path overrides `config`. Throws as spawn() does, and
/// std::invalid_argument for a configuration that cannot work.
template <class Factory>
auto spawn_pool(const ActorRef& parent, std::string_view name, RouterConfig config, Factory factory,
                PoolOptions options = {}) {
    using M = typename std::invoke_result_t<Factory&>::element_type::Message;
    return Router<M>(
        parent, name,
        {detail::message_type<M>, std::move(config), std::move(factory), std::move(options)});
}

/// Spawns a router over `config.paths` and whatever AddRoutee brings.
template <class M>
Router<M> spawn_group(const ActorRef& parent, std::string_view name, RouterConfig config) {
    return Router<M>(parent, name, {detail::message_type<M>, std::move(config), {}, {}});
}

}  // namespace actors
