#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "http/exchange.hpp"
#include "http/options.hpp"
#include "http/value.hpp"

namespace numberhub::http {

/// Makes a call out of fields that come one at a time, and checks each alone. The first fault
/// becomes the call's reply. Texts must last as long as the exchange.
class RequestBuilder {
public:
    explicit RequestBuilder(const Limits& limits) : limits_(limits) {}

    /// Adds a call to the exchange. A REST route knows its operation from the start.
    void begin(Exchange& exchange, const Operation* operation = nullptr);
    void finish();

    /// Spares the check of each string of a JSON text that is known to hold only valid UTF-8.
    void trust_strings(bool are_utf8) { are_strings_utf8_ = are_utf8; }

    void set(Field field, const Value& value);
    /// The body or the query may give the same value again, but no other.
    void set_from_path(Field field, std::string_view text);

    /// Whether the field takes an array, which then comes through the calls below.
    [[nodiscard]] bool begin_items(Field field);
    void add_item(const Value& value);
    /// Whether an item may be an object, whose fields then come through set_in_item().
    [[nodiscard]] bool begin_item();
    void set_in_item(std::string_view name, const Value& value);
    void end_item();
    void end_items();

    /// Whether a name that is no field may yet prove to be a key of a layout. If not, it is
    /// refused.
    [[nodiscard]] bool takes_setting(std::string_view name);
    void add_setting(std::string_view name, zone::Setting setting);
    /// Refuses the call if a key is repeated.
    void check_keys(const zone::Setting::Table& table);

    void refuse(zone::Error error, std::string message);
    void refuse(std::string message) { refuse(zone::Error::bad_request, std::move(message)); }
    void refuse_unknown(std::string_view name);
    [[nodiscard]] bool is_refused() const { return call_->answered; }

private:
    bool mark(Fields& seen, Field field);
    void store(Field field, const Value& value);
    void set_operation(const Value& value);
    bool has_room_for_item();
    void refuse_more_items();
    void name_last_item();
    void check_fields();
    void refuse_value(std::string_view name, std::string_view expected);

    std::string_view text(std::string_view name, const Value& value);
    std::string_view checked_text(std::string_view name, const Value& value);
    std::string_view key(std::string_view name, const Value& value);
    std::string_view digits(std::int64_t integer, const Value& value);
    std::optional<std::int64_t> integer(std::string_view name, const Value& value);
    std::optional<std::uint64_t> count(std::string_view name, const Value& value);
    bool flag(std::string_view name, const Value& value);
    Id id(std::string_view name, const Value& value);
    zone::Takeover takeover(const Value& value);

    const Limits& limits_;
    Exchange* exchange_ = nullptr;
    zone::Call* call_ = nullptr;
    Envelope* envelope_ = nullptr;
    bool are_strings_utf8_ = false;

    /// A field that is null has been seen, but not given.
    Fields seen_ = 0;
    Fields given_ = 0;

    Field items_field_ = Field::objects;
    std::vector<zone::Item> items_;
    Fields seen_in_item_ = 0;
    bool has_object_items_ = false;

    zone::Setting::Table settings_;
};

}  // namespace numberhub::http
