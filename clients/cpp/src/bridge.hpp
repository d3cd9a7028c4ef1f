#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <future>
#include <memory>
#include <variant>
#include <vector>

#include "clients/cpp/src/channel.hpp"
#include "clients/cpp/src/term.hpp"
#include "numberhub/allocator.hpp"

namespace numberhub::client::detail {

/// What the game has done, for the keeper. Writing one reads nothing, so a cold slot costs no wait.
struct Order {
    /// An acquired object's key is the text of the `key_part` orders just before, and then its own.
    enum class Kind : std::uint8_t { key_part, acquired, released, reclaim, close };

    Number number = 0;
    Kind kind = Kind::acquired;
    std::uint8_t text_size = 0;
    std::array<char, 26> text{};
};

/// Numbers to hand out.
struct Block {
    std::size_t pool = 0;
    std::vector<Number> numbers;
};

/// Numbers, ascending, that the lease has lost, whether they are at hand or objects have them.
struct Withdrawal {
    std::vector<Number> numbers;
};

/// The server agrees with all that came before, under this lease.
struct Ready {
    std::shared_ptr<const Term> term;
};

/// What the keeper has learnt, for the game.
using News = std::variant<Block, Withdrawal, Ready, Notice>;

/// Each has one writer.
struct PoolGauges {
    /// From the game: all the numbers that it has asked for, and the most at once.
    std::atomic<std::uint64_t> wanted = 0;
    std::atomic<std::size_t> largest_bundle = 0;
    /// From the keeper: what is at hand beyond this should go back.
    std::atomic<std::size_t> most_kept = SIZE_MAX;
};

/// All that passes between an allocator's two sides: its front, on the game's thread, and its
/// keeper, on the connection's.
struct Bridge {
    explicit Bridge(AllocatorOptions given)
        : options(std::move(given)), pools(options.pools.size()) {}

    Channel<Order, 1024> orders;
    Channel<News, 16> news;
    /// How many Withdrawals `news` has had. The keeper counts each before it moves the lease's
    /// deadline, so the front need not read its news to know that the deadline is not for it yet.
    alignas(64) std::atomic<std::uint64_t> withdrawals = 0;
    const AllocatorOptions options;
    std::vector<PoolGauges> pools;
    std::promise<Result<Done>> closed;
};

}  // namespace numberhub::client::detail
