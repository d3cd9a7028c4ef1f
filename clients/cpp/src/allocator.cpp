#include "numberhub/allocator.hpp"

#include <array>
#include <set>
#include <utility>

#include "clients/cpp/src/engine.hpp"
#include "clients/cpp/src/front.hpp"

namespace numberhub::client {
namespace {

std::optional<std::string> find_fault_in_objects(const std::vector<Binding>& objects) {
    detail::ObjectTable seen;
    for (const auto& [object, number] : objects) {
        const std::string name = "number " + std::to_string(number);
        if (!is_key(object)) {
            return "the object with " + name + " is not 1 to 256 bytes of UTF-8";
        }
        if (seen.find(number) != nullptr || !seen.add(object, number)) {
            return name + " or its object is given twice";
        }
    }
    return std::nullopt;
}

std::optional<std::string> find_fault(const AllocatorOptions& options) {
    const std::set<std::string> pools(options.pools.begin(), options.pools.end());
    const Milliseconds none{0};
    const auto rules = std::to_array<std::pair<bool, const char*>>({
        {!options.zone.empty(), "'zone' is empty"},
        {is_key(options.owner), "'owner' must be 1 to 256 bytes of UTF-8"},
        {pools.size() == options.pools.size() && !pools.contains(""),
         "'pools' must be names, each given once"},
        {options.ttl >= Milliseconds{500} && options.ttl <= std::chrono::hours{24},
         "'ttl' must be from 500 ms to a day"},
        {options.margin > none && options.margin <= options.ttl / 2,
         "'margin' must be from 1 ms to half of 'ttl'"},
        {options.lookahead > none, "'lookahead' must be positive"},
        {options.min_block >= 1 && options.min_block <= options.max_block,
         "'min_block' must be from 1 to 'max_block'"},
        {options.max_share > 0 && options.max_share <= 1,
         "'max_share' must be above 0 and at most 1"},
        {options.flush_interval > none && options.flush_interval <= options.ttl / 4,
         "'flush_interval' must be from 1 ms to a quarter of 'ttl'"},
    });
    for (const auto& [holds, fault] : rules) {
        if (!holds) {
            return fault;
        }
    }
    return find_fault_in_objects(options.objects);
}

}  // namespace

std::string_view to_string(Denial denial) noexcept {
    constexpr auto names = std::to_array<std::string_view>(
        {"none_at_hand", "no_lease", "unknown_pool", "bad_object", "object_in_use"});
    return names[static_cast<std::size_t>(denial)];
}

Result<Allocator> Allocator::open(const Connection& connection, AllocatorOptions options) noexcept {
    if (connection.engine_->origin().is_inherited()) {
        return detail::inherited_failure();
    }
    options.margin = options.margin.value_or(options.ttl / 10);
    if (auto fault = find_fault(options)) {
        return Failure{Error::bad_request, std::move(*fault)};
    }
    return Allocator{std::make_unique<Front>(connection.engine_, std::move(options))};
}

Allocator::Allocator(std::unique_ptr<Front> front) : front_(std::move(front)) {}
Allocator::Allocator(Allocator&&) noexcept = default;
Allocator& Allocator::operator=(Allocator&&) noexcept = default;
Allocator::~Allocator() = default;

Result<Done> Allocator::wait_until_ready(Milliseconds timeout) noexcept {
    return front_->wait_until_ready(timeout);
}

std::vector<Notice> Allocator::poll() noexcept {
    return front_->poll();
}

bool Allocator::is_valid() noexcept {
    return front_->is_valid();
}

Result<Number, Denial> Allocator::acquire(std::string_view pool, std::string_view object) noexcept {
    return front_->acquire(pool, object);
}

Result<std::vector<Number>, Denial> Allocator::acquire_all(std::span<const Want> wants) noexcept {
    return front_->acquire_all(wants);
}

bool Allocator::release(std::string_view object) noexcept {
    const auto number = number_of(object);
    return number && release(*number);
}

bool Allocator::release(Number number) noexcept {
    return front_->release(number);
}

std::optional<std::string_view> Allocator::object_of(Number number) const noexcept {
    const Binding* const binding = front_->objects().find(number);
    return binding != nullptr ? std::optional<std::string_view>{binding->object} : std::nullopt;
}

std::optional<Number> Allocator::number_of(std::string_view object) const noexcept {
    const Binding* const binding = front_->objects().find(object);
    return binding != nullptr ? std::optional{binding->number} : std::nullopt;
}

std::size_t Allocator::at_hand(std::string_view pool) noexcept {
    return front_->at_hand(pool);
}

void Allocator::reclaim() noexcept {
    front_->reclaim();
}

Result<Done> Allocator::close(Milliseconds timeout) noexcept {
    return front_->close(timeout);
}

}  // namespace numberhub::client
