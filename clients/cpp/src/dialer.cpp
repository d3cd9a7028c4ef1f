#include "clients/cpp/src/dialer.hpp"

#include <utility>
#include <vector>

#include "actors/all_of.hpp"
#include "actors/ask.hpp"

namespace numberhub::client::detail {
namespace {

constexpr Milliseconds head_start{100};

struct Attempts {
    std::vector<Address> addresses;
    std::vector<std::unique_ptr<Socket>> sockets;
    /// Why each address has not won.
    std::vector<std::string> failures;

    [[nodiscard]] Failure failure() const {
        Failure all{Error::unreachable, "cannot connect to "};
        for (std::size_t index = 0; index < addresses.size(); ++index) {
            all.message += index == 0 ? "" : ", nor to ";
            all.message += addresses[index].text + " (" + failures[index] + ")";
        }
        return all;
    }
};

}  // namespace

void dial(actors::IoDispatcher& home, const std::vector<std::string>& addresses,
          const ConnectionOptions& options,
          actors::Function<void(Result<std::unique_ptr<Socket>>)> done) {
    const std::size_t count = addresses.size();
    const auto attempts = std::make_shared<Attempts>();
    const auto logic = actors::make_logic("tail-chopping", addresses);
    for (const std::size_t index : logic->select(actors::AllOf{count}, {})) {
        attempts->addresses.push_back(*Address::parse(addresses[index]));
    }
    attempts->sockets.resize(count);
    attempts->failures.resize(count, "no answer");

    const Milliseconds patience = options.silence_timeout;
    const auto attempt = [&home, attempts, patience, tls = options.tls](
                             std::size_t index, actors::Reply<std::size_t> reply) {
        // A socket calls nothing once `attempts` has let go of it.
        auto on_open = [&noted = attempts->failures[index], index,
                        answer = std::move(reply)](std::optional<std::string> failure) mutable {
            if (!failure) {
                return answer.send(index);
            }
            noted = std::move(*failure);
            answer.decline();
        };
        attempts->sockets[index] = std::make_unique<Socket>(home, attempts->addresses[index], tls,
                                                            patience, std::move(on_open));
    };
    actors::first_reply<std::size_t>(
        home, count,
        {.within = patience + head_start * static_cast<Milliseconds::rep>(count - 1),
         .interval = head_start},
        attempt, [attempts, report = std::move(done)](actors::Answer<std::size_t> winner) {
            if (winner.value) {
                report(std::move(attempts->sockets[*winner.value]));
            } else {
                report(attempts->failure());
            }
        });
}

}  // namespace numberhub::client::detail
