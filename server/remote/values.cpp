#include "server/remote/values.hpp"

#include <charconv>
#include <map>
#include <stdexcept>

#include "server/quoting.hpp"

namespace numberhub::server::remote {
namespace {

template <class Integer>
bool parse(const std::string& text, Integer& value) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc{} && end == text.data() + text.size();
}

void require(bool is_met, const std::string& rule, const std::string& text) {
    if (!is_met) {
        throw std::invalid_argument("must be " + rule + ", not " + printable(text));
    }
}

}  // namespace

void read_value(const std::string& text, std::string& value) {
    require(!text.empty(), "some text", "empty");
    value = text;
}

void read_value(const std::string& text, std::uint64_t& value) {
    require(parse(text, value), "a whole number", text);
}

void read_value(const std::string& text, client::Number& value) {
    require(parse(text, value), "a number from 0 to 4294967295", text);
}

void read_value(const std::string& text, std::chrono::milliseconds& value) {
    static const std::map<std::string, std::int64_t> units{
        {"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}};
    const auto digits = text.substr(0, text.find_first_not_of("0123456789"));
    const auto unit = units.find(text == "0" ? "ms" : text.substr(digits.size()));
    std::uint32_t count = 0;
    require(unit != units.end() && parse(digits, count),
            "a whole number with ms, s, m, h or d, as in 90s", text);
    value = std::chrono::milliseconds(count * unit->second);
}

void read_value(const std::string& text, client::Range& value) {
    const auto dash = text.find('-');
    const auto last = dash == std::string::npos ? text : text.substr(dash + 1);
    require(parse(text.substr(0, dash), value.first) && parse(last, value.last),
            "FIRST-LAST, as in 100-199", text);
}

}  // namespace numberhub::server::remote
