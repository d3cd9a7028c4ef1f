#include "clients/cpp/src/object_table.hpp"

#include <doctest/doctest.h>

#include <map>
#include <random>
#include <string>

namespace numberhub::client::detail {
namespace {

TEST_CASE("the table of objects agrees with two plain maps, for close and scattered numbers") {
    for (const Number stride : {Number{1}, Number{7}, Number{UINT32_MAX / 999}}) {
        std::mt19937 random{stride};
        ObjectTable table;
        std::map<Number, std::string> objects;
        std::map<std::string, Number> numbers;
        for (int step = 0; step < 50'000; ++step) {
            const Number number = UINT32_MAX - static_cast<Number>(random() % 1000) * stride;
            const std::size_t name = random() % 1000;
            const std::string object = std::string(name % 30, 'k') + std::to_string(name);

            const Binding* const found = table.find(object);
            REQUIRE((found != nullptr) == numbers.contains(object));
            REQUIRE((found == nullptr || found->number == numbers.at(object)));
            if (const auto held = objects.extract(number)) {
                REQUIRE(table.find(number)->object == held.mapped());
                REQUIRE(table.remove(number));
                numbers.erase(held.mapped());
                continue;
            }
            REQUIRE(!table.remove(number));
            REQUIRE(table.add(object, number) == (found == nullptr));
            if (found == nullptr) {
                objects.emplace(number, object);
                numbers.emplace(object, number);
            }
        }
    }
}

}  // namespace
}  // namespace numberhub::client::detail
