#include "http/listener.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <deque>
#include <stdexcept>
#include <utility>

#include "http/station.hpp"
#include "http/tcp_socket.hpp"
#include "http/tls_socket.hpp"

namespace numberhub::http {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;
using namespace std::chrono_literals;

/// Accepting fails at once while the process is out of descriptors.
constexpr auto accept_pause = 50ms;

std::chrono::milliseconds tick_for(const Limits& limits) {
    return std::clamp(std::min(limits.request_timeout, limits.idle_timeout) / 8, 1ms, 500ms);
}

std::unique_ptr<Socket> wrap(TcpSocket::Native socket, const Certificate& certificate) {
    if (certificate) {
        return std::make_unique<TlsSocket>(std::move(socket), certificate);
    }
    return std::make_unique<TcpSocket>(std::move(socket));
}

void log_dropped_client(const std::exception& failure) {
    spdlog::error("closed a new connection that could not be set up: {}", failure.what());
}

void adopt(Station& station, TcpSocket::Native client, bool is_past_limit) {
    try {
        station.adopt(wrap(std::move(client), station.certificate), is_past_limit);
    } catch (const std::exception& failure) {
        --station.commons.connections;
        log_dropped_client(failure);
    }
}

}  // namespace

/// Accepts on the first thread.
class Listener::Acceptor {
public:
    Acceptor(const std::vector<asio::io_context*>& threads, zone::Gateway& gateway, Options options,
             Probes probes)
        : commons_{gateway, std::move(options), std::move(probes),
                   [threads](std::size_t thread, std::function<void()> task) {
                       asio::post(*threads[thread], std::move(task));
                   }},
          socket_(*threads.front()),
          pause_(*threads.front()) {
        for (asio::io_context* context : threads) {
            stations_.emplace_back(commons_, *context, stations_.size());
            tickers_.emplace_back(*context);
        }
        bind();
    }

    [[nodiscard]] std::uint16_t port() const { return port_; }

    void start() {
        commons_.post(0, [this] { accept(); });
        for (Station& station : stations_) {
            commons_.post(station.thread, [this, &station] { tick(station); });
        }
    }

    void stop_accepting(std::function<void()> done) {
        commons_.post(0, [this, task = std::move(done)] {
            ErrorCode ignored;
            socket_.close(ignored);
            task();
        });
    }

    void drain(std::function<void()> done) {
        stop_accepting([this, task = std::move(done)] {
            const auto left = std::make_shared<std::atomic<std::size_t>>(stations_.size());
            for (Station& station : stations_) {
                commons_.post(station.thread, [&station, left, task] {
                    station.drain([left, task] {
                        if (--*left == 0) {
                            task();
                        }
                    });
                });
            }
        });
    }

    void reload_from(std::size_t thread, const Credentials& credentials,
                     const std::function<void()>& done) {
        if (thread == stations_.size()) {
            return done();
        }
        commons_.post(thread, [this, thread, credentials, done] {
            stations_[thread].reload(credentials);
            reload_from(thread + 1, credentials, done);
        });
    }

    struct Count {
        Traffic traffic;
        Tally tally;
        std::function<void(Traffic)> done;
    };

    /// Visits one thread after another, so that the count needs no lock.
    void count_from(std::size_t thread, const std::shared_ptr<Count>& count) {
        if (thread == stations_.size()) {
            count->traffic.operations = count->tally.by_operation();
            return count->done(std::move(count->traffic));
        }
        commons_.post(thread, [this, thread, count] {
            count->tally.add(stations_[thread].tally);
            stations_[thread].add_connections_to(count->traffic);
            count_from(thread + 1, count);
        });
    }

private:
    void bind() {
        const Options& options = commons_.options;
        const std::string port = std::to_string(options.port);
        try {
            const auto found = tcp::resolver(socket_.get_executor()).resolve(options.host, port);
            // "localhost" has an address of each kind, and more clients try that of IPv4.
            const auto v4 = std::find_if(found.begin(), found.end(), [](const auto& entry) {
                return entry.endpoint().address().is_v4();
            });
            socket_ = tcp::acceptor(socket_.get_executor(),
                                    (v4 != found.end() ? v4 : found.begin())->endpoint());
            port_ = socket_.local_endpoint().port();
        } catch (const boost::system::system_error& error) {
            throw std::runtime_error("cannot listen on " + options.host + ":" + port + ": " +
                                     error.code().message());
        }
    }

    void accept() {
        // A pending accept must not hold a socket of another context, which may be destroyed first.
        socket_.async_accept(stations_.front().context,
                             [this](ErrorCode error, TcpSocket::Native socket) {
                                 if (!socket_.is_open()) {
                                     return;
                                 }
                                 if (error) {
                                     return pause(error);
                                 }
                                 is_failing_ = false;
                                 try {
                                     hand_over(std::move(socket), stations_[next_station_]);
                                 } catch (const std::exception& failure) {
                                     log_dropped_client(failure);
                                 }
                                 accept();
                             });
    }

    void pause(ErrorCode error) {
        if (!std::exchange(is_failing_, true)) {
            spdlog::warn("cannot accept connections for now: {}", error.message());
        }
        pause_.expires_after(accept_pause);
        pause_.async_wait([this](ErrorCode cancelled) {
            if (!cancelled) {
                accept();
            }
        });
    }

    void hand_over(TcpSocket::Native socket, Station& station) {
        const std::size_t limit = commons_.options.limits.connections;
        const std::size_t open = commons_.connections;
        if (open >= limit && open - limit >= most_turned_away) {
            ++stations_.front().connections_refused;
            return;
        }
        TcpSocket::Native moved{station.context};
        const int descriptor = socket.release();
        try {
            moved.assign(socket_.local_endpoint().protocol(), descriptor);
        } catch (...) {
            ::close(descriptor);
            throw;
        }
        next_station_ = (next_station_ + 1) % stations_.size();
        asio::post(station.context,
                   [&station, is_past_limit = open >= limit, client = std::move(moved)]() mutable {
                       adopt(station, std::move(client), is_past_limit);
                   });
        // Only this thread reads the count, so it does no harm if the station subtracts first.
        ++commons_.connections;
    }

    void tick(Station& station) {
        const auto period = tick_for(commons_.options.limits);
        asio::steady_timer& ticker = tickers_[station.thread];
        ticker.expires_after(period);
        ticker.async_wait([this, &station, period](ErrorCode cancelled) {
            if (!cancelled) {
                station.tick(period);
                tick(station);
            }
        });
    }

    Commons commons_;
    std::deque<Station> stations_;
    std::deque<asio::steady_timer> tickers_;
    tcp::acceptor socket_;
    asio::steady_timer pause_;
    std::uint16_t port_ = 0;
    std::size_t next_station_ = 0;
    bool is_failing_ = false;
};

Listener::Listener(const std::vector<asio::io_context*>& threads, zone::Gateway& gateway,
                   Options options, Probes probes)
    : acceptor_(
          std::make_unique<Acceptor>(threads, gateway, std::move(options), std::move(probes))) {}

Listener::~Listener() = default;

std::uint16_t Listener::port() const {
    return acceptor_->port();
}

void Listener::start() {
    acceptor_->start();
}

void Listener::reload(Credentials credentials, std::function<void()> done) {
    acceptor_->reload_from(0, credentials, done);
}

void Listener::stop_accepting(std::function<void()> done) {
    acceptor_->stop_accepting(std::move(done));
}

void Listener::drain(std::function<void()> done) {
    acceptor_->drain(std::move(done));
}

void Listener::count_traffic(std::function<void(Traffic)> done) {
    const auto count = std::make_shared<Acceptor::Count>();
    count->done = std::move(done);
    acceptor_->count_from(0, count);
}

}  // namespace numberhub::http
