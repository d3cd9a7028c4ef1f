#include "http/decoder.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace numberhub::http {
namespace {

using Type = Value::Type;
using zone::Error;
using zone::Refusal;
using zone::Setting;

/// Limits::items times these bounds the values in a message's layouts, and the weight of an array.
constexpr std::size_t settings_per_item = 20;
constexpr std::size_t weight_per_item = 25;

std::optional<Setting> setting_of(const Value& value) {
    if (value.type == Type::boolean) {
        return Setting{value.text == "true"};
    }
    if (value.type == Type::string && is_utf8(value.text)) {
        return Setting{std::string(value.text)};
    }
    if (const auto integer = integer_of(value)) {
        return Setting{*integer};
    }
    if (const auto real = real_of(value)) {
        return Setting{*real};
    }
    return std::nullopt;
}

}  // namespace

/// Follows RapidJSON's events through a message, and hands each value to the builder.
class Decoder::Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
public:
    explicit Handler(const Limits& limits) : builder(limits), limits_(limits) {}

    /// For a REST body the call has begun already. Returns a fault of the text as a whole.
    std::optional<Refusal> parse(std::string_view json, Exchange& exchange, bool is_body) {
        constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
        if (json.starts_with(byte_order_mark)) {
            json.remove_prefix(byte_order_mark.size());
        }
        exchange_ = &exchange;
        is_body_ = is_body;
        is_array = false;
        within_ = Within::message;
        depth_ = skipped_depth_ = requests_ = settings_ = 0;
        open_settings_.clear();
        excess_.clear();
        // An escape can stand for half a surrogate pair, which is not UTF-8.
        builder.trust_strings(is_utf8(json) && json.find('\\') == std::string_view::npos);

        rapidjson::InsituStringStream stream(exchange.keep(json).data());
        const auto result =
            reader_.Parse<rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag>(
                stream, *this);
        if (!excess_.empty()) {
            return Refusal{Error::too_large, excess_};
        }
        if (result.IsError()) {
            return not_json(result.Offset(), rapidjson::GetParseError_En(result.Code()));
        }
        if (stream.Tell() != json.size()) {
            return not_json(stream.Tell(), "A zero byte follows the value.");
        }
        return std::nullopt;
    }

    // NOLINTBEGIN(readability-identifier-naming): RapidJSON chooses these names.
    bool Null() { return scalar({Type::null}); }
    bool Bool(bool truth) { return scalar({Type::boolean, truth ? "true" : "false"}); }
    bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        return scalar({Type::number, {text, size}});
    }
    bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        return scalar({Type::string, {text, size}});
    }
    bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        key_ = {text, size};
        return true;
    }
    bool StartObject() { return open(Type::object); }
    bool StartArray() { return open(Type::array); }
    bool EndObject(rapidjson::SizeType /*members*/) { return close(); }
    bool EndArray(rapidjson::SizeType /*members*/) { return close(); }
    // NOLINTEND(readability-identifier-naming)

    [[nodiscard]] const Limits& limits() const { return limits_; }

    RequestBuilder builder;
    bool is_array = false;

private:
    enum class Within : std::uint8_t { message, request, items, item, setting };

    static Refusal not_json(std::size_t offset, std::string_view cause) {
        return {Error::bad_request,
                ("not valid JSON at byte " + std::to_string(offset) + ": ").append(cause)};
    }

    bool exceed(std::size_t limit, std::string_view what) {
        excess_ = ("a message may have at most " + std::to_string(limit) + " ").append(what);
        return false;
    }

    bool begin_request() {
        if (++requests_ > limits_.items) {
            return exceed(limits_.items, "requests");
        }
        if (!is_body_) {
            builder.begin(*exchange_);
        }
        return true;
    }

    void end_request() {
        if (!is_body_) {
            builder.finish();
        }
    }

    bool scalar(const Value& value) {
        if (skipped_depth_ != 0) {
            return true;
        }
        switch (within_) {
            case Within::request:
                if (const auto field = find_field(key_)) {
                    builder.set(*field, value);
                } else if (value.type != Type::null && builder.takes_setting(key_)) {
                    return add_setting(value);
                }
                break;
            case Within::items:
                builder.add_item(value);
                break;
            case Within::item:
                builder.set_in_item(key_, value);
                break;
            case Within::setting:
                return add_setting(value);
            case Within::message:
                if (!begin_request()) {
                    return false;
                }
                builder.refuse("a request must be a JSON object");
                end_request();
                break;
        }
        return true;
    }

    bool open(Type type) {
        if (++depth_ > limits_.nesting) {
            return exceed(limits_.nesting, "levels of nesting");
        }
        if (skipped_depth_ != 0) {
            return true;
        }
        if (within_ == Within::message && type == Type::object) {
            within_ = Within::request;
            return begin_request();
        }
        if (within_ == Within::message && depth_ == 1 && !is_body_) {
            is_array = true;
            return true;
        }
        if (within_ == Within::items && type == Type::object && builder.begin_item()) {
            within_ = Within::item;
            return true;
        }
        if (within_ == Within::request) {
            const auto field = find_field(key_);
            if (field && type == Type::array && builder.begin_items(*field)) {
                within_ = Within::items;
                return true;
            }
            if (!field && builder.takes_setting(key_)) {
                within_ = Within::setting;
            }
        }
        if (within_ == Within::setting) {
            open_settings_.emplace_back(
                key_, type == Type::array ? Setting{Setting::List{}} : Setting{Setting::Table{}});
            return true;
        }
        // Whatever expected a plain value here refuses this one.
        const bool goes_on = scalar({type});
        skipped_depth_ = depth_;
        return goes_on;
    }

    bool close() {
        const std::size_t closed = depth_--;
        if (skipped_depth_ != 0) {
            skipped_depth_ = closed == skipped_depth_ ? 0 : skipped_depth_;
            return true;
        }
        switch (within_) {
            case Within::request:
                within_ = Within::message;
                end_request();
                break;
            case Within::items:
                within_ = Within::request;
                builder.end_items();
                break;
            case Within::item:
                within_ = Within::items;
                builder.end_item();
                break;
            case Within::setting:
                return close_setting();
            case Within::message:
                break;
        }
        return true;
    }

    bool close_setting() {
        auto [key, setting] = std::move(open_settings_.back());
        open_settings_.pop_back();
        within_ = open_settings_.empty() ? Within::request : Within::setting;
        if (const auto* table = std::get_if<Setting::Table>(&setting.value)) {
            builder.check_keys(*table);
        }
        return attach(key, std::move(setting));
    }

    bool add_setting(const Value& value) {
        if (auto setting = setting_of(value)) {
            return attach(key_, std::move(*setting));
        }
        if (value.type != Type::null || open_list() != nullptr) {
            builder.refuse("the field " + quoted(key_) +
                           " holds a null member, a number out of range or invalid UTF-8");
        }
        return true;
    }

    Setting::List* open_list() {
        return open_settings_.empty()
                   ? nullptr
                   : std::get_if<Setting::List>(&open_settings_.back().second.value);
    }

    bool attach(std::string_view key, Setting setting) {
        if (++settings_ > limits_.items * settings_per_item) {
            return exceed(limits_.items * settings_per_item, "values in its layouts");
        }
        if (open_settings_.empty()) {
            builder.add_setting(key, std::move(setting));
        } else if (auto* list = open_list()) {
            list->push_back(std::move(setting));
        } else if (is_utf8(key)) {
            std::get<Setting::Table>(open_settings_.back().second.value)
                .push_back({std::string(key), std::move(setting)});
        } else {
            builder.refuse_unknown(key);
        }
        return true;
    }

    const Limits& limits_;
    rapidjson::Reader reader_;
    Exchange* exchange_ = nullptr;
    bool is_body_ = false;

    Within within_ = Within::message;
    std::string_view key_;
    std::size_t depth_ = 0;
    /// The depth of the refused array or object that is being passed over, or 0.
    std::size_t skipped_depth_ = 0;
    std::size_t requests_ = 0;
    std::size_t settings_ = 0;
    /// The arrays and objects of a layout that have not closed yet, each with its key.
    std::vector<std::pair<std::string_view, Setting>> open_settings_;
    /// The limit that stopped the parser, in words.
    std::string excess_;
};

Decoder::Decoder(const Limits& limits) : handler_(std::make_unique<Handler>(limits)) {}

Decoder::~Decoder() = default;

void Decoder::read_message(std::string_view json, Exchange& exchange) {
    const std::size_t first = exchange.calls.size();
    const std::size_t weight_before = exchange.weight;
    auto fault = handler_->parse(json, exchange, false);
    if (!fault && !handler_->is_array) {
        return;
    }
    if (!fault && exchange.weight - weight_before > handler_->limits().items * weight_per_item) {
        fault = {Error::too_large,
                 "the replies to this array could be too large: send its requests in several "
                 "messages, or give each list a lower limit"};
    }
    if (fault) {
        const bool has_id = !handler_->is_array && exchange.calls.size() > first;
        const Envelope envelope = has_id ? exchange.envelopes[first] : Envelope{};
        exchange.calls.resize(first);
        exchange.envelopes.resize(first);
        exchange.add_refusal(fault->error, std::move(fault->message));
        exchange.envelopes.back() = envelope;
        // The dropped calls keep their weight, because the exchange keeps their memory.
        return;
    }
    if (exchange.calls.size() == first) {
        exchange.add();
        exchange.answer_last(zone::Done{});
        exchange.envelopes.back() = {.place = {.is_empty_array = true}, .is_counted = false};
        ++exchange.weight;
        return;
    }
    for (std::size_t index = first; index < exchange.calls.size(); ++index) {
        exchange.envelopes[index].place = {true, index == first,
                                           index + 1 == exchange.calls.size()};
        if (zone::Call& call = exchange.calls[index]; call.request.wait_ms && !call.answered) {
            call.reply.outcome =
                Refusal{Error::bad_request, "a request with 'wait_ms' cannot be in an array"};
            call.answered = true;
        }
    }
}

RequestBuilder& Decoder::read_body(std::string_view json, const Operation& operation,
                                   Exchange& exchange) {
    handler_->builder.begin(exchange, &operation);
    if (!json.empty()) {
        if (auto fault = handler_->parse(json, exchange, true)) {
            exchange.answer_last(std::move(*fault));
        }
    }
    return handler_->builder;
}

std::string too_many_bytes(const Limits& limits) {
    return "a message may have at most " + std::to_string(limits.message_bytes) + " bytes";
}

}  // namespace numberhub::http
