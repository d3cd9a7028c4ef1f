#pragma once

namespace numberhub::server::remote {

/// The program's exit status. A command throws one once it has said what went wrong.
enum class Exit {
    success,
    failure,
    usage,
    not_found,
    denied,
    /// Nothing was changed.
    try_later,
    outcome_unknown,
};

}  // namespace numberhub::server::remote
