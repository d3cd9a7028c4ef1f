#pragma once

#include <functional>
#include <string>
#include <vector>

namespace numberhub::http {

/// Takes the callback for its answer, which any thread may call, once.
template <typename Answer>
using Probe = std::function<void(std::function<void(Answer)>)>;

/// What the listener shows of the rest of the server. They are called on any of its threads, and
/// must not block.
struct Probes {
    std::function<bool()> is_ready;
    /// In Prometheus's text format.
    Probe<std::string> metrics;
};

}  // namespace numberhub::http
