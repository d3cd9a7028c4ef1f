#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "numberhub/requests.hpp"

// Read the value of an option, or throw a std::invalid_argument that says what it must be.

namespace numberhub::server::remote {

/// Not empty: the client takes that as absent, so an unset shell variable would widen a sweep.
void read_value(const std::string& text, std::string& value);
/// In decimal. CLI11 would read 010 as octal, and wrap -1 round.
void read_value(const std::string& text, std::uint64_t& value);
void read_value(const std::string& text, client::Number& value);
/// With its unit, as in 90s.
void read_value(const std::string& text, std::chrono::milliseconds& value);
/// FIRST-LAST, or one number.
void read_value(const std::string& text, client::Range& value);

template <class Value>
void read_value(const std::string& text, std::optional<Value>& value) {
    read_value(text, value.emplace());
}

template <class Value>
void read_value(const std::string& text, std::vector<Value>& values) {
    read_value(text, values.emplace_back());
}

}  // namespace numberhub::server::remote
