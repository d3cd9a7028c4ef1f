#pragma once

#include <memory>

#include "zone/batch.hpp"

namespace numberhub::zone {

/// The way into the zones. Call it on the caller's thread.
class Gateway {
public:
    virtual ~Gateway() = default;

    /// Each zone applies its calls in the order of their batches, and within a batch in order.
    /// Batches may be answered in any order.
    virtual void submit(std::shared_ptr<Batch> batch) = 0;

    /// Ends the caller's waits and watches. What it has submitted is still applied and answered.
    virtual void disconnect(const std::shared_ptr<Caller>& caller) = 0;
};

}  // namespace numberhub::zone
