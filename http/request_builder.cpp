#include "http/request_builder.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace numberhub::http {
namespace {

using Type = Value::Type;
using zone::Op;

/// What a call and its reply may take in memory, in plain calls. See Exchange::weight.
std::size_t weight_of(const zone::Request& request, std::size_t most_items) {
    constexpr std::size_t items_per_call = 8;
    constexpr std::size_t default_page = 1000;
    const auto capped = [&](std::uint64_t asked) {
        return static_cast<std::size_t>(std::min<std::uint64_t>(asked, most_items));
    };
    switch (request.op) {
        case Op::list:
            return capped(request.limit.value_or(default_page));
        case Op::reserve:
            return capped(request.count.value_or(0)) / items_per_call;
        case Op::zones:
            return most_items;
        default:
            break;
    }
    std::size_t items = 0;
    for (const auto* list : {&request.objects, &request.numbers, &request.keep}) {
        items += *list ? (*list)->size() : 0;
    }
    return items / items_per_call;
}

}  // namespace

void RequestBuilder::begin(Exchange& exchange, const Operation* operation) {
    exchange.add();
    exchange_ = &exchange;
    call_ = &exchange.calls.back();
    envelope_ = &exchange.envelopes.back();
    envelope_->operation = operation;
    seen_ = 0;
    given_ = 0;
    has_object_items_ = false;
    settings_.clear();
}

void RequestBuilder::finish() {
    if (!is_refused()) {
        check_fields();
    }
    ++exchange_->weight;
    if (is_refused() || !envelope_->operation->op) {
        return;
    }
    zone::Request& request = call_->request;
    request.op = *envelope_->operation->op;
    if (!settings_.empty()) {
        request.settings = &exchange_->keep(zone::Setting{std::exchange(settings_, {})});
    }
    exchange_->weight += weight_of(request, limits_.items);
    exchange_->asks_status |= request.op == Op::zone;
}

void RequestBuilder::check_fields() {
    const Operation* const operation = envelope_->operation;
    if (operation == nullptr) {
        refuse_value("op", "given, to name the operation");
    } else if (const Fields foreign = given_ & ~operation->fields; foreign != 0) {
        refuse_unknown(name_of(static_cast<Field>(std::countr_zero(foreign))));
    } else if (has_object_items_ && operation->op != Op::register_objects) {
        refuse_value("objects", "a list of keys");
    } else if (!settings_.empty() && takes_setting(settings_.front().key)) {
        check_keys(settings_);
    }
}

void RequestBuilder::refuse(zone::Error error, std::string message) {
    if (!is_refused()) {
        exchange_->answer_last(zone::Refusal{error, std::move(message)});
    }
}

void RequestBuilder::refuse_value(std::string_view name, std::string_view expected) {
    refuse(quoted(name).append(" must be ").append(expected));
}

void RequestBuilder::refuse_unknown(std::string_view name) {
    std::string message = "unknown field " + quoted(name);
    if (const Operation* const operation = envelope_->operation) {
        message.append(" for ").append(operation->name);
    }
    refuse(std::move(message));
}

bool RequestBuilder::mark(Fields& seen, Field field) {
    if ((seen & bit_of(field)) != 0) {
        refuse("the field " + quoted(name_of(field)) + " is repeated");
        return false;
    }
    seen |= bit_of(field);
    return true;
}

void RequestBuilder::set(Field field, const Value& value) {
    if (mark(seen_, field) && value.type != Type::null) {
        given_ |= bit_of(field);
        store(field, value);
    }
}

void RequestBuilder::set_from_path(Field field, std::string_view text) {
    const Value value{Type::untyped, text};
    if ((given_ & bit_of(field)) == 0) {
        given_ |= bit_of(field);
        store(field, value);
        return;
    }
    const auto named = [&request = call_->request] {
        return std::tuple(request.zone, request.object, request.pool, request.sequence,
                          request.number, request.lease);
    };
    const auto before = named();
    store(field, value);
    if (named() != before) {
        refuse("the field " + quoted(name_of(field)) + " is repeated, and differs from the path");
    }
}

void RequestBuilder::store(Field field, const Value& value) {
    zone::Request& request = call_->request;
    const std::string_view name = name_of(field);
    // clang-format off
    switch (field) {
        case Field::id: envelope_->id = id(name, value); break;
        case Field::op: set_operation(value); break;
        case Field::zone: request.zone = text(name, value); break;
        case Field::object: request.object = key(name, value); break;
        case Field::pool: request.pool = text(name, value); break;
        case Field::number: request.number = integer(name, value); break;
        case Field::lease: request.lease = count(name, value); break;
        case Field::if_seq: request.if_seq = count(name, value); break;
        case Field::tag: request.tag = text(name, value); break;
        case Field::count: request.count = count(name, value); break;
        case Field::hash_key: request.hash_key = key(name, value); break;
        case Field::wait_ms: request.wait_ms = count(name, value); break;
        case Field::force: request.force = flag(name, value); break;
        case Field::owner: request.owner = text(name, value); break;
        case Field::to: request.to = text(name, value); break;
        case Field::sequence: request.sequence = text(name, value); break;
        case Field::dry_run: request.dry_run = flag(name, value); break;
        case Field::reclaim: request.reclaim = flag(name, value); break;
        case Field::older_than_ms: request.older_than_ms = count(name, value); break;
        case Field::cursor: request.cursor = count(name, value); break;
        case Field::limit: request.limit = count(name, value); break;
        case Field::ttl_ms: request.ttl_ms = count(name, value); break;
        case Field::takeover: request.takeover = takeover(value); break;
        case Field::after: request.after = count(name, value); break;
        case Field::request: envelope_->subject = id(name, value); break;
        case Field::session: envelope_->subject = {text(name, value), true}; break;
        case Field::token: envelope_->token = text(name, value); break;
        case Field::objects:
        case Field::numbers:
        case Field::keep: refuse_value(name, "a JSON array"); break;
    }
    // clang-format on
}

void RequestBuilder::set_operation(const Value& value) {
    const std::string_view name = text("op", value);
    const Operation*& operation = envelope_->operation;
    if (operation == nullptr) {
        operation = find_operation(name);
        if (operation == nullptr) {
            refuse("unknown op " + quoted(name));
        }
    } else if (operation->name != name) {
        refuse_value("op", quoted(operation->name) + " at this path, or absent");
    }
}

bool RequestBuilder::begin_items(Field field) {
    if ((field != Field::objects && field != Field::numbers && field != Field::keep) ||
        !mark(seen_, field)) {
        return false;
    }
    given_ |= bit_of(field);
    items_field_ = field;
    items_.clear();
    return true;
}

bool RequestBuilder::has_room_for_item() {
    if (!is_refused() && items_.size() == limits_.items) {
        refuse_more_items();
    }
    return !is_refused();
}

[[gnu::cold]] void RequestBuilder::refuse_more_items() {
    refuse(zone::Error::too_large, quoted(name_of(items_field_)) + " may have at most " +
                                       std::to_string(limits_.items) + " members");
}

[[gnu::cold]] void RequestBuilder::name_last_item() {
    auto& message = std::get<zone::Refusal>(call_->reply.outcome).message;
    message.insert(0, "member " + std::to_string(items_.size()) + " of ");
}

void RequestBuilder::add_item(const Value& value) {
    if (!has_room_for_item()) {
        return;
    }
    const std::string_view name = name_of(items_field_);
    if (items_field_ == Field::numbers) {
        items_.emplace_back().number = integer(name, value);
    } else {
        items_.emplace_back().object = key(name, value);
    }
    if (is_refused()) {
        name_last_item();
    }
}

bool RequestBuilder::begin_item() {
    if (items_field_ != Field::objects || !has_room_for_item()) {
        return false;
    }
    items_.emplace_back();
    seen_in_item_ = 0;
    has_object_items_ = true;
    return true;
}

void RequestBuilder::set_in_item(std::string_view name, const Value& value) {
    const auto field = find_field(name);
    if (is_refused() || (field && !mark(seen_in_item_, *field)) || value.type == Type::null) {
        return;
    }
    if (field == Field::object) {
        items_.back().object = key(name, value);
    } else if (field == Field::pool) {
        items_.back().pool = text(name, value);
    } else if (field == Field::number) {
        items_.back().number = integer(name, value);
    } else {
        refuse("unknown field " + quoted(name) + " in a member of 'objects'");
    }
}

void RequestBuilder::end_item() {
    if (items_.back().object.empty()) {
        refuse("member " + std::to_string(items_.size()) + " of 'objects' has no 'object'");
    }
}

void RequestBuilder::end_items() {
    if (is_refused()) {
        return;
    }
    zone::Request& request = call_->request;
    auto& list = items_field_ == Field::objects   ? request.objects
                 : items_field_ == Field::numbers ? request.numbers
                                                  : request.keep;
    list = exchange_->keep(items_);
}

bool RequestBuilder::takes_setting(std::string_view name) {
    const Operation* const operation = envelope_->operation;
    if (!is_refused() && (!is_utf8(name) || (operation != nullptr && !operation->takes_settings))) {
        refuse_unknown(name);
    }
    return !is_refused();
}

void RequestBuilder::add_setting(std::string_view name, zone::Setting setting) {
    settings_.push_back({std::string(name), std::move(setting)});
}

void RequestBuilder::check_keys(const zone::Setting::Table& table) {
    std::vector<std::string_view> keys;
    keys.reserve(table.size());
    for (const auto& member : table) {
        keys.emplace_back(member.key);
    }
    std::ranges::sort(keys);
    if (const auto twice = std::ranges::adjacent_find(keys); twice != keys.end()) {
        refuse("the field " + quoted(*twice) + " is repeated");
    }
}

std::string_view RequestBuilder::text(std::string_view name, const Value& value) {
    const bool is_plain = are_strings_utf8_ && value.type == Type::string && !value.text.empty() &&
                          value.text.size() <= zone::max_key_bytes;
    return is_plain ? value.text : checked_text(name, value);
}

std::string_view RequestBuilder::checked_text(std::string_view name, const Value& value) {
    if (value.type != Type::string && value.type != Type::untyped) {
        refuse_value(name, "a string");
    } else if (value.text.empty() || value.text.size() > zone::max_key_bytes) {
        refuse_value(name, "1 to " + std::to_string(zone::max_key_bytes) + " bytes long, not " +
                               std::to_string(value.text.size()));
    } else if (!is_utf8(value.text)) {
        refuse_value(name, "valid UTF-8");
    } else {
        return value.text;
    }
    return {};
}

std::string_view RequestBuilder::key(std::string_view name, const Value& value) {
    if (value.type != Type::number) {
        return text(name, value);
    }
    if (const auto whole = integer_of(value)) {
        return digits(*whole, value);
    }
    refuse_value(name, "a string, or an integer of at most 53 bits");
    return {};
}

std::string_view RequestBuilder::digits(std::int64_t integer, const Value& value) {
    // JSON allows no leading zeros, so plain digits are already the one way to write it.
    if (std::ranges::all_of(value.text, [](char c) { return c >= '0' && c <= '9'; })) {
        return value.text;
    }
    return exchange_->keep_text(std::to_string(integer));
}

inline std::optional<std::int64_t> RequestBuilder::integer(std::string_view name,
                                                           const Value& value) {
    const auto whole = integer_of(value);
    if (!whole) {
        refuse_value(name, "an integer of at most 53 bits");
    }
    return whole;
}

inline std::optional<std::uint64_t> RequestBuilder::count(std::string_view name,
                                                          const Value& value) {
    const auto whole = integer(name, value);
    if (whole.value_or(0) < 0) {
        refuse_value(name, "0 or more");
    }
    return static_cast<std::uint64_t>(whole.value_or(0));
}

bool RequestBuilder::flag(std::string_view name, const Value& value) {
    if ((value.type != Type::boolean && value.type != Type::untyped) ||
        (value.text != "true" && value.text != "false")) {
        refuse_value(name, "true or false");
    }
    return value.text == "true";
}

Id RequestBuilder::id(std::string_view name, const Value& value) {
    if (value.type == Type::string && value.text.empty()) {
        return {{}, true};
    }
    const std::string_view written = key(name, value);
    return {written, !written.empty() && value.type != Type::number};
}

zone::Takeover RequestBuilder::takeover(const Value& value) {
    if (value.text != "keep" && value.text != "release") {
        refuse_value("takeover", R"("keep" or "release")");
    }
    return value.text == "keep" ? zone::Takeover::keep : zone::Takeover::release;
}

}  // namespace numberhub::http
