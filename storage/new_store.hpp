#pragma once

#include <fmt/core.h>

#include <random>
#include <string>
#include <string_view>

#include "storage/journal.hpp"

namespace numberhub::storage {

/// 128 random bits, in hexadecimal.
[[nodiscard]] inline std::string fresh_identity() {
    std::random_device device;
    return fmt::format("{:08x}{:08x}{:08x}{:08x}", device(), device(), device(), device());
}

/// For IfEmpty::refuse. `init_arguments` name the same place on the command line.
[[noreturn]] inline void throw_empty_store(std::string_view place,
                                           std::string_view init_arguments) {
    throw StorageError(fmt::format(
        "there is no store in {}. If this is the first start, run: numberhub init {}. If it is "
        "not, the data is missing, and starting empty would hand out numbers that are in use: "
        "bring it back, or restore a backup",
        place, init_arguments));
}

}  // namespace numberhub::storage
