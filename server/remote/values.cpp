#include "server/remote/values.hpp"

#include <map>
#include <stdexcept>

#include "server/decimal.hpp"
#include "server/quoting.hpp"

namespace numberhub::server::remote {
namespace {

[[noreturn]] void refuse(const std::string& rule, const std::string& text) {
    throw std::invalid_argument("must be " + rule + ", not " + printable(text));
}

template <class Integer>
Integer integer_in(const std::string& text, const std::string& rule) {
    const auto value = parse_decimal<Integer>(text);
    if (!value) {
        refuse(rule, text);
    }
    return *value;
}

}  // namespace

void read_value(const std::string& text, std::string& value) {
    if (text.empty()) {
        refuse("some text", "empty");
    }
    value = text;
}

void read_value(const std::string& text, std::uint64_t& value) {
    value = integer_in<std::uint64_t>(text, "a whole number");
}

void read_value(const std::string& text, client::Number& value) {
    value = integer_in<client::Number>(text, "a number from 0 to 4294967295");
}

void read_value(const std::string& text, std::chrono::milliseconds& value) {
    static const std::map<std::string, std::int64_t> units{
        {"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}};
    const auto digits = text.substr(0, text.find_first_not_of("0123456789"));
    const auto unit = units.find(text == "0" ? "ms" : text.substr(digits.size()));
    const auto count = parse_decimal<std::uint32_t>(digits);
    if (!count || unit == units.end()) {
        refuse("a whole number with ms, s, m, h or d, as in 90s", text);
    }
    value = std::chrono::milliseconds(*count * unit->second);
}

void read_value(const std::string& text, client::Range& value) {
    const auto dash = text.find('-');
    const auto first = parse_decimal<client::Number>(text.substr(0, dash));
    const auto last =
        dash == std::string::npos ? first : parse_decimal<client::Number>(text.substr(dash + 1));
    if (!first || !last) {
        refuse("FIRST-LAST, as in 100-199", text);
    }
    value = {*first, *last};
}

}  // namespace numberhub::server::remote
