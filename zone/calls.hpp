#pragma once

#include "zone/job.hpp"
#include "zone/ledger.hpp"
#include "zone/zone.hpp"

namespace numberhub::zone {

/// Applies one of a job's requests, with all that needs its connection: waiting, cancelling and
/// watching. Watchers become children of `watchers`.
[[nodiscard]] Outcome outcome_of(const Request& request, const Job& job, Zone& zone, Ledger& ledger,
                                 const actors::ActorRef& watchers);

}  // namespace numberhub::zone
