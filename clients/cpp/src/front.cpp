#include "clients/cpp/src/front.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "clients/cpp/src/keeper.hpp"

namespace numberhub::client {
namespace {

using Kind = detail::Order::Kind;

/// Whether only a change of the options, or of the server's configuration, can end it.
bool is_lasting(Error error) {
    return error == Error::bad_request || error == Error::unauthorized ||
           error == Error::forbidden || error == Error::unknown_zone ||
           error == Error::unknown_pool;
}

}  // namespace

bool is_key(std::string_view text) {
    constexpr std::size_t max_key_bytes = 256;
    return !text.empty() && text.size() <= max_key_bytes && detail::is_utf8(text);
}

Allocator::Front::Front(std::shared_ptr<detail::Engine> engine, AllocatorOptions options)
    : engine_(std::move(engine)),
      bridge_(std::make_shared<detail::Bridge>(std::move(options))),
      closed_(bridge_->closed.get_future()),
      stocks_(bridge_->pools.size()) {
    for (std::size_t pool = 0; pool < stocks_.size(); ++pool) {
        stocks_[pool].pool = bridge_->options.pools[pool];
        stocks_[pool].gauges = &bridge_->pools[pool];
    }
    for (const auto& [object, number] : bridge_->options.objects) {
        objects_.add(object, number);
        order(Kind::acquired, number, object);
    }
    detail::Keeper::start(*engine_, bridge_);
}

Allocator::Front::~Front() {
    if (phase_ != Phase::closed) {
        static_cast<void>(close(default_close_timeout));
    }
}

void Allocator::Front::order(Kind kind, Number number, std::string_view object) {
    do {
        detail::Order& slot = bridge_->orders.next();
        const std::size_t size = object.copy(slot.text.data(), slot.text.size());
        object.remove_prefix(size);
        slot.number = number;
        slot.kind = object.empty() ? kind : Kind::key_part;
        slot.text_size = static_cast<std::uint8_t>(size);
        bridge_->orders.publish();
    } while (!object.empty());
}

bool Allocator::Front::has_lease() {
    if (phase_ == Phase::valid && (origin_.is_inherited() || !term_->is_valid())) [[unlikely]] {
        origin_.is_inherited() ? close_if_inherited() : lose_lease();
    }
    return phase_ == Phase::valid;
}

void Allocator::Front::lose_lease() {
    const char* cause = "the lease was not renewed in time";
    if (term_->has_lost_its_store()) {
        cause = "the server's store has been replaced";
    } else if (term_->has_ended()) {
        cause = "the server has ended the lease";
    }
    phase_ = Phase::lost;
    notices_.push_back(
        {.kind = Notice::Kind::lease_lost, .failure = {Error::lease_expired, cause}});
}

void Allocator::Front::close_if_inherited() {
    if (!origin_.is_inherited()) {
        return;
    }
    closed_ = {};
    if (std::exchange(phase_, Phase::closed) != Phase::closed) {
        notices_ = {{.kind = Notice::Kind::lease_lost, .failure = detail::inherited_failure()}};
    }
}

Allocator::Front::Stock* Allocator::Front::find_stock(std::string_view pool) {
    const auto stock = std::find_if(stocks_.begin(), stocks_.end(),
                                    [pool](const Stock& one) { return one.pool == pool; });
    return stock == stocks_.end() ? nullptr : &*stock;
}

bool Allocator::Front::has_enough(Stock& stock, std::size_t count) {
    constexpr auto relaxed = std::memory_order_relaxed;
    auto& gauges = *stock.gauges;
    gauges.wanted.store(gauges.wanted.load(relaxed) + count, relaxed);
    if (count > gauges.largest_bundle.load(relaxed)) {
        gauges.largest_bundle.store(count, relaxed);
    }
    if (stock.numbers.size() < count) [[unlikely]] {
        take_blocks();
    }
    return stock.numbers.size() >= count;
}

Result<Number, Denial> Allocator::Front::acquire(std::string_view pool, std::string_view object) {
    Stock* const stock = find_stock(pool);
    if (stock == nullptr) {
        return Denial::unknown_pool;
    }
    if (!is_key(object)) {
        return Denial::bad_object;
    }
    if (!is_valid()) {
        return Denial::no_lease;
    }
    if (!has_enough(*stock, 1)) {
        return objects_.find(object) != nullptr ? Denial::object_in_use : Denial::none_at_hand;
    }
    const Number number = stock->numbers.front();
    if (!objects_.add(object, number)) {
        return Denial::object_in_use;
    }
    stock->numbers.pop_front();
    order(Kind::acquired, number, object);
    return number;
}

Result<std::vector<Number>, Denial> Allocator::Front::acquire_all(std::span<const Want> wants) {
    for (Stock& stock : stocks_) {
        stock.needed = 0;
    }
    for (const auto& [pool, object] : wants) {
        Stock* const stock = find_stock(pool);
        if (stock == nullptr || !is_key(object)) {
            return stock == nullptr ? Denial::unknown_pool : Denial::bad_object;
        }
        ++stock->needed;
    }
    if (!is_valid()) {
        return Denial::no_lease;
    }
    bool has_all = true;
    for (Stock& stock : stocks_) {
        has_all &= stock.needed == 0 || has_enough(stock, stock.needed);
    }
    if (!has_all) {
        return Denial::none_at_hand;
    }
    std::vector<Number> numbers;
    numbers.reserve(wants.size());
    for (const auto& [pool, object] : wants) {
        auto& stock = find_stock(pool)->numbers;
        if (!objects_.add(object, stock.front())) {
            for (; !numbers.empty(); numbers.pop_back()) {
                objects_.remove(numbers.back());
                find_stock(wants[numbers.size() - 1].pool)->numbers.push_front(numbers.back());
            }
            return Denial::object_in_use;
        }
        numbers.push_back(stock.front());
        stock.pop_front();
    }
    for (std::size_t index = 0; index < wants.size(); ++index) {
        order(Kind::acquired, numbers[index], wants[index].object);
    }
    return numbers;
}

bool Allocator::Front::release(Number number) {
    if (!objects_.remove(number)) {
        return false;
    }
    order(Kind::released, number);
    return true;
}

std::size_t Allocator::Front::at_hand(std::string_view pool) {
    take_blocks();
    const Stock* const stock = find_stock(pool);
    return stock != nullptr && is_valid() ? stock->numbers.size() : 0;
}

void Allocator::Front::take_blocks() {
    for (auto& news = bridge_->news; news.size() > 0; news.pop()) {
        const auto* const block = std::get_if<detail::Block>(&news.front());
        if (block == nullptr) {
            return;
        }
        take(*block);
    }
}

void Allocator::Front::take_news() {
    auto& news = bridge_->news;
    for (std::size_t left = news.size(); left > 0; --left, news.pop()) {
        std::visit([this](auto& one) { take(one); }, news.front());
    }
}

void Allocator::Front::take(const detail::Block& block) {
    auto& numbers = stocks_[block.pool].numbers;
    if (numbers.reserve() < block.numbers.size()) {
        numbers.set_capacity(2 * (numbers.size() + block.numbers.size()));
    }
    numbers.insert(numbers.end(), block.numbers.begin(), block.numbers.end());
}

void Allocator::Front::take(const detail::Withdrawal& withdrawal) {
    ++withdrawals_taken_;
    for (const Number number : withdrawal.numbers) {
        if (const Binding* const binding = objects_.find(number)) {
            lose(*binding, {Error::not_owner, "number " + std::to_string(number) +
                                                  " was taken from the lease by force"});
        }
    }
    const auto is_kept = [&gone = withdrawal.numbers](Number number) {
        return !std::binary_search(gone.begin(), gone.end(), number);
    };
    for (Stock& stock : stocks_) {
        const auto kept =
            std::stable_partition(stock.numbers.begin(), stock.numbers.end(), is_kept);
        give_back(stock, static_cast<std::size_t>(kept - stock.numbers.begin()));
    }
}

void Allocator::Front::give_back(Stock& stock, std::size_t kept) {
    for (; stock.numbers.size() > kept; stock.numbers.pop_back()) {
        order(Kind::released, stock.numbers.back());
    }
}

void Allocator::Front::take(const detail::Ready& ready) {
    term_ = ready.term;
    phase_ = Phase::valid;
    notices_.push_back({.kind = Notice::Kind::ready});
}

void Allocator::Front::take(Notice& notice) {
    if (notice.kind == Notice::Kind::object_lost) {
        if (const Binding* const binding = objects_.find(notice.number)) {
            lose(*binding, std::move(notice.failure));
        }
        return;
    }
    if (notice.kind == Notice::Kind::trouble) {
        trouble_ = notice.failure;
    }
    if (notice.kind == Notice::Kind::object_adopted) {
        if (const Binding* const rival = objects_.find(notice.object)) {
            lose(*rival, {Error::already_registered, "the object has come with another number"});
        }
        objects_.add(notice.object, notice.number);
    }
    notices_.push_back(std::move(notice));
}

void Allocator::Front::lose(const Binding& binding, Failure failure) {
    notices_.push_back(
        {Notice::Kind::object_lost, binding.object, binding.number, std::move(failure)});
    lost_untold_.push_back(binding.number);
    objects_.remove(binding.number);
}

std::vector<Notice> Allocator::Front::poll() {
    close_if_inherited();
    if (phase_ == Phase::closed) {
        return std::exchange(notices_, {});
    }
    take_news();
    for (const Number number : std::exchange(lost_told_, std::exchange(lost_untold_, {}))) {
        order(Kind::released, number);
    }
    for (Stock& stock : stocks_) {
        give_back(stock, stock.gauges->most_kept.load(std::memory_order_relaxed));
    }
    has_lease();
    return std::exchange(notices_, {});
}

Result<Done> Allocator::Front::wait_until_ready(Milliseconds timeout) {
    if (origin_.is_inherited()) {
        return detail::inherited_failure();
    }
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t seen = notices_.size(); phase_ == Phase::claiming;) {
        std::this_thread::sleep_for(Milliseconds{1});
        for (take_news(); seen < notices_.size(); ++seen) {
            const Notice& notice = notices_[seen];
            if (notice.kind == Notice::Kind::trouble && is_lasting(notice.failure.error)) {
                return notice.failure;
            }
        }
        const auto waited = std::chrono::steady_clock::now() - start;
        if (phase_ == Phase::claiming && std::chrono::floor<Milliseconds>(waited) >= timeout) {
            return trouble_.value_or(Failure{Error::unreachable, "the server has not answered"});
        }
    }
    if (!has_lease()) {
        return Failure{Error::lease_expired, "the lease is lost, or the allocator closed"};
    }
    return Done{};
}

void Allocator::Front::reclaim() {
    if (!has_lease() && phase_ == Phase::lost) {
        phase_ = Phase::claiming;
        trouble_.reset();
        order(Kind::reclaim);
    }
}

Result<Done> Allocator::Front::close(Milliseconds timeout) {
    close_if_inherited();
    notices_.clear();
    if (std::exchange(phase_, Phase::closed) != Phase::closed) {
        order(Kind::close);
    }
    if (!closed_.valid()) {
        return Done{};
    }
    if (closed_.wait_for(std::min<Milliseconds>(timeout, std::chrono::hours{24})) !=
        std::future_status::ready) {
        return Failure{Error::unavailable, "the server has not confirmed the end of the lease"};
    }
    return closed_.get();
}

}  // namespace numberhub::client
