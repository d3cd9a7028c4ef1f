#include "tests/fuzz/targets.hpp"

#include <doctest/doctest.h>

#include <random>

namespace numberhub::fuzz {
namespace {

TEST_CASE("every fuzz target accepts its seeds, and keeps its promises when they are spoilt") {
    std::mt19937 chance{1};
    for (const Target* target : targets) {
        CAPTURE(std::string(target->name));
        int refused = 0;
        for (const std::string& seed : target->seeds()) {
            CHECK_MESSAGE(target->run(seed), seed);
            for (int round = 0; round < 100; ++round) {
                std::string spoilt = seed;
                spoilt[chance() % seed.size()] = static_cast<char>(chance());
                spoilt.erase(chance() % seed.size(), chance() % 3);
                refused += target->run(spoilt) ? 0 : 1;
            }
        }
        CHECK(refused > 0);
    }
}

}  // namespace
}  // namespace numberhub::fuzz
