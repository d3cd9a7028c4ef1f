#pragma once

#include "numberpool/number.hpp"

namespace numberpool {

/// The free and cooling numbers of one pool.
class Pool;

/// What a hub asks of a pool, with room for the answer.
struct PoolRequest;

void serve(Pool& pool, PoolRequest& request);

/// Carries a hub's requests to its pools.
class PoolAccess {
public:
    virtual ~PoolAccess() = default;

    /// Has serve() run before it returns. If it throws, the hub is fit only to be destroyed.
    virtual void send(PoolId pool, PoolRequest& request) = 0;
};

}  // namespace numberpool
