#include "actors/supervision.hpp"

namespace actors {

Directive default_directive(const Failure& failure) {
    return failure.kind == FailureKind::exception ? Directive::restart : Directive::stop;
}

Supervision Supervision::always(Directive directive) {
    return {.decide = [directive](const Failure& /*failure*/) { return directive; }};
}

bool detail::RestartBudget::spend(const Supervision& supervision, TimePoint now) {
    if (!supervision.max_restarts && !supervision.window) {
        return true;
    }
    if (failures_ == 0 || (supervision.window && now - window_opened_ > *supervision.window)) {
        window_opened_ = now;
        failures_ = 0;
    }
    return ++failures_ <= supervision.max_restarts.value_or(1);
}

}  // namespace actors
