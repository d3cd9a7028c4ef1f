#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace numberhub::fuzz {

/// A reader of bytes from outside, with the checks that must hold whatever those are.
struct Target {
    std::string_view name;
    /// Returns whether the reader accepted the input. Throws if it misbehaved.
    bool (*run)(std::string_view input);
    /// Inputs that it accepts, for a fuzzer to start from.
    std::vector<std::string> (*seeds)();
};

extern const Target requests;
extern const Target frames;
extern const Target journal;
extern const Target pool_files;

inline constexpr std::array targets{&requests, &frames, &journal, &pool_files};

inline void require(bool holds, const char* promise) {
    if (!holds) {
        throw std::logic_error(std::string("broken promise: ") + promise);
    }
}

/// Stands between the rows or the files of one input.
inline constexpr std::string_view separator = "|||";

/// Copies, so that a sanitizer sees a read past the end of one.
inline std::vector<std::string> parts_of(std::string_view input) {
    std::vector<std::string> parts;
    for (std::size_t end = 0; (end = input.find(separator)) != std::string_view::npos;) {
        parts.emplace_back(input.substr(0, end));
        input.remove_prefix(end + separator.size());
    }
    parts.emplace_back(input);
    return parts;
}

/// The size of the pieces in which an input arrives. It varies with the input.
inline std::size_t piece_size(std::string_view input) {
    return 1 + input.size() / 200 + input.size() % 7;
}

}  // namespace numberhub::fuzz
