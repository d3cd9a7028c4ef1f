#include "actors/dispatcher.hpp"

#include "actors/run_queue.hpp"

namespace actors {

Dispatcher::Dispatcher(const Clock& clock, Pace pace)
    : clock_(clock),
      run_queue_(std::make_unique<detail::RunQueue>(*this, pace.per_actor, pace.per_task)),
      scheduler_(clock, [this] { first_due_changed(); }) {}

Dispatcher::~Dispatcher() = default;

}  // namespace actors
