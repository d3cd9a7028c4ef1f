#pragma once

#include <cstddef>

#include "actors/routing_logic.hpp"

namespace actors {

/// So many candidates, all eligible, for using a routing logic without a router.
class AllOf final : public Candidates {
public:
    explicit AllOf(std::size_t size) : size_(size) {}
    [[nodiscard]] std::size_t size() const override { return size_; }

private:
    std::size_t size_;
};

}  // namespace actors
