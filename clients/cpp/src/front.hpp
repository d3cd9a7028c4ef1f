#pragma once

#include <boost/circular_buffer.hpp>
#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "clients/cpp/src/bridge.hpp"
#include "clients/cpp/src/fork.hpp"
#include "clients/cpp/src/object_table.hpp"

namespace numberhub::client {

/// An allocator's side on the game's thread. It takes no lock, and wakes no other thread.
class Allocator::Front {
public:
    /// Requires options without fault.
    Front(std::shared_ptr<detail::Engine> engine, AllocatorOptions options);
    ~Front();

    Result<Done> wait_until_ready(Milliseconds timeout);
    std::vector<Notice> poll();
    bool is_valid() {
        // The deadline is read first: the keeper counts a withdrawal before it moves the deadline.
        return has_lease() && lost_untold_.empty() && bridge_->withdrawals <= withdrawals_taken_;
    }
    Result<Number, Denial> acquire(std::string_view pool, std::string_view object);
    Result<std::vector<Number>, Denial> acquire_all(std::span<const Want> wants);
    bool release(Number number);
    [[nodiscard]] const detail::ObjectTable& objects() const { return objects_; }
    std::size_t at_hand(std::string_view pool);
    void reclaim();
    Result<Done> close(Milliseconds timeout);

private:
    enum class Phase : std::uint8_t { claiming, valid, lost, closed };

    struct Stock {
        std::string_view pool;
        detail::PoolGauges* gauges = nullptr;
        /// In the order in which the server drew them.
        boost::circular_buffer<Number> numbers;
        /// Within acquire_all().
        std::size_t needed = 0;
    };

    /// Notes the loss of the lease, if its deadline has passed.
    bool has_lease();
    void lose_lease();
    /// In the child of a fork(), it closes without a word to the keeper, which is the parent's.
    void close_if_inherited();
    Stock* find_stock(std::string_view pool);
    /// Counts the demand too.
    bool has_enough(Stock& stock, std::size_t count);
    void give_back(Stock& stock, std::size_t kept);
    void order(detail::Order::Kind kind, Number number = 0, std::string_view object = {});

    /// Takes the blocks that have come before any other news. It changes no object.
    void take_blocks();
    void take_news();
    void take(const detail::Block& block);
    void take(const detail::Withdrawal& withdrawal);
    void take(const detail::Ready& ready);
    void take(Notice& notice);
    void lose(const Binding& binding, Failure failure);

    std::shared_ptr<detail::Engine> engine_;
    std::shared_ptr<detail::Bridge> bridge_;
    std::future<Result<Done>> closed_;
    detail::Origin origin_;
    Phase phase_ = Phase::claiming;
    std::uint64_t withdrawals_taken_ = 0;
    std::shared_ptr<const detail::Term> term_;
    std::vector<Stock> stocks_;
    detail::ObjectTable objects_;
    std::vector<Notice> notices_;
    /// Why it is not ready, as far as is known.
    std::optional<Failure> trouble_;

    /// The numbers of lost objects go back only once the game has had a tick to stop using them.
    std::vector<Number> lost_untold_;
    std::vector<Number> lost_told_;
};

/// Whether this may be an object or an owner.
[[nodiscard]] bool is_key(std::string_view text);

}  // namespace numberhub::client
