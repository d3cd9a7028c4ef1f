#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

namespace actors {

/// The routees as a logic sees them for one choice, indexed as its paths were.
class Candidates {
public:
    virtual ~Candidates() = default;
    [[nodiscard]] virtual std::size_t size() const = 0;

    /// A routee that is not eligible is passed over.
    [[nodiscard]] virtual bool is_eligible(std::size_t /*index*/) const { return true; }

    /// Nothing, if it is unknown.
    [[nodiscard]] virtual std::optional<std::size_t> mailbox_depth(std::size_t /*index*/) const {
        return std::nullopt;
    }
};

/// What a logic may know of the message.
struct Routed {
    std::optional<std::string_view> hash_key;
    const void* message = nullptr;
    const std::type_info* type = nullptr;

    /// The message, if there is one and it is an `M`.
    template <class M>
    [[nodiscard]] const M* as() const {
        return type != nullptr && *type == typeid(M) ? static_cast<const M*>(message) : nullptr;
    }
};

/// Chooses among a fixed list of routees, with or without a router; for another list, make another
/// logic. Its only changing state is its place. Threads may share one, at the price of an
/// occasional repeated turn.
class RoutingLogic {
public:
    virtual ~RoutingLogic() = default;

    /// The index of one eligible routee, or nothing. The built-in logics do not allocate here.
    [[nodiscard]] virtual std::optional<std::size_t> pick(const Candidates& candidates,
                                                          const Routed& routed) = 0;

    /// Every routee that the message should reach. The default is what pick() gives.
    [[nodiscard]] virtual std::vector<std::size_t> select(const Candidates& candidates,
                                                          const Routed& routed);

    /// Setting a saved place undoes the choices made since.
    [[nodiscard]] std::uint64_t place() const { return place_.load(std::memory_order_relaxed); }
    void set_place(std::uint64_t place) { place_.store(place, std::memory_order_relaxed); }

private:
    std::atomic<std::uint64_t> place_ = 0;
};

struct LogicOptions {
    /// For random and tail-chopping. From the system's entropy, if unset.
    std::optional<std::uint64_t> seed;

    /// For smallest-mailbox: ties take turns, rather than going to the earliest.
    bool rotate_ties = false;

    /// For consistent-hash: points on the ring per routee, of 8 bytes each. At least 1.
    std::size_t virtual_nodes = 1024;
};

using RouteePaths = std::span<const std::string>;
using LogicFactory = std::function<std::unique_ptr<RoutingLogic>(RouteePaths)>;
using CustomLogics = std::map<std::string, LogicFactory, std::less<>>;

/// Makes a logic by name, trying `custom` first. An unknown name is a std::invalid_argument.
///   round-robin       the next eligible routee, counting from 0
///   random            uniform among the eligible
///   smallest-mailbox  the least depth; unknown depths come last, and take turns
///   consistent-hash   the first eligible routee on a ring of `paths` from the key's hash on, the
///                     same in every process; nothing without a key
///   broadcast, scatter-gather   select() gives all the eligible, in order
///   tail-chopping     select() gives all the eligible, shuffled
std::unique_ptr<RoutingLogic> make_logic(std::string_view name, RouteePaths paths,
                                         const LogicOptions& options = {},
                                         const CustomLogics& custom = {});

}  // namespace actors
