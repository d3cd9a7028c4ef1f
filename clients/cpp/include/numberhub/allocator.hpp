#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "numberhub/connection.hpp"

namespace numberhub::client {

struct Binding {
    std::string object;
    Number number = 0;
};

struct AllocatorOptions {
    std::string zone = "world";
    /// This process's name, which no other running process may use in the zone.
    std::string owner;
    /// The pools or groups to keep numbers of.
    std::vector<std::string> pools{"generic"};
    /// Objects whose numbers are fixed, as in a map file. They are claimed before it is ready.
    std::vector<Binding> objects;

    Milliseconds ttl{30'000};
    /// Covers the drift of clocks, and the time from a check of is_valid() to the last use of a
    /// number that relies on it. At most half of `ttl`, and by default a tenth.
    std::optional<Milliseconds> margin;
    /// For the first lease only. Take over only from a process that is known to be dead: with
    /// `none`, the allocator waits until the owner's earlier lease has ended.
    Takeover takeover = Takeover::none;

    /// The numbers at hand of each pool are meant to last this long, at the recent rate of use...
    Milliseconds lookahead{10'000};
    /// ...within these bounds...
    std::size_t min_block = 32;
    std::size_t max_block = 65'536;
    /// ...but not to exceed this share of what the pool has left.
    double max_share = 0.125;

    /// How often binds, releases and refills go to the server.
    Milliseconds flush_interval{5};
};

/// Why acquire() gave no number.
enum class Denial : std::uint32_t {
    none_at_hand,   ///< More are being fetched. Try again in a later tick.
    no_lease,       ///< is_valid() is false.
    unknown_pool,   ///< The pool is not among AllocatorOptions::pools.
    bad_object,     ///< The key is not 1 to 256 bytes of UTF-8.
    object_in_use,  ///< The object has a number already.
};

[[nodiscard]] std::string_view to_string(Denial denial) noexcept;

/// The same as any Result, but two words, which are returned in a register. A variant goes through
/// memory, and reading it back would wait for every store that acquire() has made.
template <>
class [[nodiscard]] Result<Number, Denial> {
public:
    Result(Number number) noexcept : number_(number) {}
    Result(Denial denial) noexcept : denial_(denial) {}

    explicit operator bool() const noexcept { return denial_ == none; }
    Number operator*() const noexcept {
        if (denial_ != none) {
            std::abort();
        }
        return number_;
    }
    [[nodiscard]] Denial failure() const noexcept {
        if (denial_ == none) {
            std::abort();
        }
        return denial_;
    }

private:
    static constexpr Denial none{UINT32_MAX};

    Number number_ = 0;
    Denial denial_ = none;
};

struct Want {
    std::string_view pool;
    std::string_view object;
};

struct Notice {
    enum class Kind : std::uint8_t {
        /// The lease is held, at the start or after reclaim(), and so is every object's number.
        ready,
        /// Stop using every number. reclaim() may get them back.
        lease_lost,
        /// `object` no longer has `number`, because of `failure`: the server refused to bind or
        /// return it, or an operator took it. Stop using it before the next poll().
        object_lost,
        /// `object` has come with `number`, by a transfer or a takeover. Release it as any other.
        object_adopted,
        /// Background work has met `failure`, and will be tried again. This is for the log.
        trouble,
    };

    Kind kind = Kind::ready;
    std::string object;
    Number number = 0;
    Failure failure;
};

/// Hands out one zone's numbers from blocks that it has reserved ahead under a lease. For one
/// thread at a time. Only wait_until_ready(), close() and the destructor ever wait.
/// In the child of a fork() it has no lease, and leaves the parent's alone.
/// docs/client.md states the safety contract.
class Allocator {
public:
    static constexpr Milliseconds default_close_timeout{2'000};

    /// Fails for bad options, or a connection from before a fork(). It does not wait for the
    /// server.
    static Result<Allocator> open(const Connection& connection, AllocatorOptions options) noexcept;

    /// One that has been moved from may only be assigned to or destroyed.
    Allocator(Allocator&&) noexcept;
    Allocator& operator=(Allocator&&) noexcept;
    /// Calls close().
    ~Allocator();

    /// After open() or reclaim(). Fails early if waiting cannot help, as for an unknown zone. It
    /// leaves the notices for poll(), and if one is `object_lost`, is_valid() is false until then.
    Result<Done> wait_until_ready(Milliseconds timeout = Milliseconds{10'000}) noexcept;

    /// Call it once a tick.
    [[nodiscard]] std::vector<Notice> poll() noexcept;

    /// Whether the objects' numbers may be used now. Once the lease is lost, it stays false until
    /// reclaim() has succeeded. It is also false from when a number is found to have been taken
    /// from the lease until poll() has reported that.
    [[nodiscard]] bool is_valid() noexcept;

    Result<Number, Denial> acquire(std::string_view pool, std::string_view object) noexcept;
    /// Gives every object a number, in order, or none.
    Result<std::vector<Number>, Denial> acquire_all(std::span<const Want> wants) noexcept;

    /// These return whether there was such an object. They work without a lease too.
    bool release(std::string_view object) noexcept;
    bool release(Number number) noexcept;

    /// The view lasts until the object is released or lost.
    [[nodiscard]] std::optional<std::string_view> object_of(Number number) const noexcept;
    [[nodiscard]] std::optional<Number> number_of(std::string_view object) const noexcept;
    /// How many of this pool's numbers acquire() could give now.
    [[nodiscard]] std::size_t at_hand(std::string_view pool) noexcept;

    /// If the lease is lost, starts to claim every object's number again. `object_lost` reports
    /// each that is gone, and then `ready` follows.
    void reclaim() noexcept;

    /// Ends the lease, which gives back the unused numbers and those of the objects: stop using
    /// them first. If it fails, they come back when the lease runs out.
    Result<Done> close(Milliseconds timeout = default_close_timeout) noexcept;

private:
    class Front;
    explicit Allocator(std::unique_ptr<Front> front);

    std::unique_ptr<Front> front_;
};

}  // namespace numberhub::client
