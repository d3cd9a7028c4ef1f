#include "actors/routing_logic.hpp"

#include <xxhash.h>

#include <algorithm>
#include <random>
#include <stdexcept>
#include <utility>

namespace actors {
namespace {

using Choice = std::optional<std::size_t>;

Choice first_eligible(const Candidates& candidates, std::uint64_t from) {
    const std::size_t size = candidates.size();
    for (std::size_t turn = 0; turn < size; ++turn) {
        if (const std::size_t index = (from + turn) % size; candidates.is_eligible(index)) {
            return index;
        }
    }
    return std::nullopt;
}

std::vector<std::size_t> all_eligible(const Candidates& candidates) {
    std::vector<std::size_t> eligible;
    for (std::size_t index = 0; index < candidates.size(); ++index) {
        if (candidates.is_eligible(index)) {
            eligible.push_back(index);
        }
    }
    return eligible;
}

class RoundRobin : public RoutingLogic {
public:
    Choice pick(const Candidates& candidates, const Routed& /*routed*/) override {
        const Choice choice = first_eligible(candidates, place());
        if (choice) {
            set_place(*choice + 1);
        }
        return choice;
    }
};

class SmallestMailbox final : public RoundRobin {
public:
    explicit SmallestMailbox(bool rotate_ties) : rotate_ties_(rotate_ties) {}

    Choice pick(const Candidates& candidates, const Routed& routed) override {
        const std::size_t size = candidates.size();
        const std::uint64_t from = rotate_ties_ ? place() : 0;
        Choice best;
        std::size_t least = SIZE_MAX;
        for (std::size_t turn = 0; turn < size && least > 0; ++turn) {
            const std::size_t index = (from + turn) % size;
            const std::size_t depth = candidates.mailbox_depth(index).value_or(SIZE_MAX);
            if (depth < least && candidates.is_eligible(index)) {
                best = index;
                least = depth;
            }
        }
        if (!best) {
            return RoundRobin::pick(candidates, routed);
        }
        set_place(*best + 1);
        return best;
    }

private:
    bool rotate_ties_;
};

class Random : public RoutingLogic {
public:
    explicit Random(std::optional<std::uint64_t> seed)
        : seed_(seed ? *seed : std::random_device{}()) {}

    Choice pick(const Candidates& candidates, const Routed& /*routed*/) override {
        const std::size_t size = candidates.size();
        if (size == 0) {
            return std::nullopt;
        }
        if (const std::size_t index = below(size); candidates.is_eligible(index)) {
            return index;
        }
        // Each eligible routee displaces the choice so far with the chance that keeps all equal.
        Choice choice;
        for (std::size_t index = 0, seen = 0; index < size; ++index) {
            if (candidates.is_eligible(index) && below(++seen) == 0) {
                choice = index;
            }
        }
        return choice;
    }

protected:
    /// Hashing a counter makes the place the generator's whole state.
    std::size_t below(std::size_t bound) {
        const std::uint64_t counter = place();
        set_place(counter + 1);
        return XXH64(&counter, sizeof counter, seed_) % bound;
    }

private:
    std::uint64_t seed_;
};

class TailChopping final : public Random {
public:
    using Random::Random;

    std::vector<std::size_t> select(const Candidates& candidates,
                                    const Routed& /*routed*/) override {
        auto order = all_eligible(candidates);
        for (std::size_t left = order.size(); left > 1; --left) {
            std::swap(order[left - 1], order[below(left)]);
        }
        return order;
    }
};

class Everyone final : public RoundRobin {
public:
    std::vector<std::size_t> select(const Candidates& candidates,
                                    const Routed& /*routed*/) override {
        return all_eligible(candidates);
    }
};

class ConsistentHash final : public RoutingLogic {
public:
    ConsistentHash(RouteePaths paths, std::size_t virtual_nodes) {
        if (virtual_nodes == 0) {
            throw std::invalid_argument("a hash ring needs at least 1 virtual node per routee");
        }
        ring_.reserve(paths.size() * virtual_nodes);
        for (std::uint32_t routee = 0; routee < paths.size(); ++routee) {
            for (std::size_t node = 1; node <= virtual_nodes; ++node) {
                ring_.push_back({hash_of(paths[routee], node), routee});
            }
        }
        // Paths settle a collision, so that the order of the list does not matter.
        std::sort(ring_.begin(), ring_.end(), [paths](Point one, Point other) {
            return one.hash != other.hash ? one.hash < other.hash
                                          : paths[one.routee] < paths[other.routee];
        });
    }

    Choice pick(const Candidates& candidates, const Routed& routed) override {
        if (!routed.hash_key || !first_eligible(candidates, 0)) {
            return std::nullopt;
        }
        const std::uint32_t hash = hash_of(*routed.hash_key, 0);
        auto point = std::partition_point(ring_.begin(), ring_.end(),
                                          [hash](Point one) { return one.hash < hash; });
        for (std::size_t left = ring_.size(); left > 0; --left, ++point) {
            if (point == ring_.end()) {
                point = ring_.begin();
            }
            if (candidates.is_eligible(point->routee)) {
                return point->routee;
            }
        }
        return std::nullopt;
    }

private:
    struct Point {
        std::uint32_t hash;
        std::uint32_t routee;
    };

    static std::uint32_t hash_of(std::string_view text, std::uint64_t seed) {
        return static_cast<std::uint32_t>(XXH64(text.data(), text.size(), seed) >> 32U);
    }

    std::vector<Point> ring_;
};

}  // namespace

std::vector<std::size_t> RoutingLogic::select(const Candidates& candidates, const Routed& routed) {
    const Choice choice = pick(candidates, routed);
    return choice ? std::vector{*choice} : std::vector<std::size_t>{};
}

std::unique_ptr<RoutingLogic> make_logic(std::string_view name, RouteePaths paths,
                                         const LogicOptions& options, const CustomLogics& custom) {
    if (const auto found = custom.find(name); found != custom.end()) {
        return found->second(paths);
    }
    if (name == "round-robin") {
        return std::make_unique<RoundRobin>();
    }
    if (name == "random") {
        return std::make_unique<Random>(options.seed);
    }
    if (name == "smallest-mailbox") {
        return std::make_unique<SmallestMailbox>(options.rotate_ties);
    }
    if (name == "consistent-hash") {
        return std::make_unique<ConsistentHash>(paths, options.virtual_nodes);
    }
    if (name == "broadcast" || name == "scatter-gather") {
        return std::make_unique<Everyone>();
    }
    if (name == "tail-chopping") {
        return std::make_unique<TailChopping>(options.seed);
    }
    throw std::invalid_argument("there is no routing logic '" + std::string(name) + "'");
}

}  // namespace actors
