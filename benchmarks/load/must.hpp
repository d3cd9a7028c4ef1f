#pragma once

#include <stdexcept>
#include <utility>

#include "numberhub/result.hpp"

namespace numberhub::load {

/// The value, or an exception with the failure's message.
template <class Value>
Value must(client::Result<Value> result) {
    if (!result) {
        throw std::runtime_error(result.failure().message);
    }
    return std::move(*result);
}

}  // namespace numberhub::load
