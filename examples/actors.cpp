#include <boost/asio/io_context.hpp>
#include <iostream>
#include <stdexcept>

#include "actors/ask.hpp"
#include "actors/io_dispatcher.hpp"
#include "actors/system.hpp"

struct Add {
    int amount = 0;
    actors::Reply<int> total;
};

class Counter final : public actors::Actor<Add> {
    void receive(Add& add) override {
        if (add.amount < 0) {
            throw std::invalid_argument("it only counts up");
        }
        add.total.send(total_ += add.amount);
    }

    int total_ = 0;
};

int main() {
    boost::asio::io_context io;
    actors::IoDispatcher dispatcher(io);
    actors::System system(dispatcher);
    const auto counter =
        spawn(system.user(), "counter", [] { return std::make_unique<Counter>(); });

    counter.tell({100});
    counter.tell({-1});  // Fails, so its supervisor replaces it with a new Counter.
    counter.tell({2});
    actors::ask<int>(
        dispatcher, counter, std::chrono::seconds(5),
        [](actors::Reply<int> reply) { return Add{3, std::move(reply)}; },
        [&](actors::Answer<int> answer) {
            std::cout << "total " << answer.value.value_or(-1) << '\n';  // total 5
            system.terminate();
        });
    io.run();
}
