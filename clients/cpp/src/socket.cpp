#include "clients/cpp/src/socket.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <charconv>
#include <cstdint>
#include <utility>

#include "clients/cpp/src/transport.hpp"

namespace numberhub::client::detail {

namespace asio = boost::asio;
namespace websocket = boost::beast::websocket;
using asio::ip::tcp;
using boost::system::error_code;

std::optional<Address> Address::parse(std::string_view text) {
    const std::size_t colon = text.rfind(':');
    if (colon == std::string_view::npos) {
        return std::nullopt;
    }
    std::string_view host = text.substr(0, colon);
    const std::string_view port = text.substr(colon + 1);
    const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
    if (is_bracketed) {
        host = host.substr(1, host.size() - 2);
    }
    const auto is_foreign = [&](char letter) {
        return letter <= ' ' || letter == '/' || (letter == ':' && !is_bracketed);
    };
    std::uint16_t number = 0;
    const char* const end = port.data() + port.size();
    if (host.empty() || std::any_of(host.begin(), host.end(), is_foreign) ||
        std::from_chars(port.data(), end, number).ptr != end || number == 0) {
        return std::nullopt;
    }
    return Address{std::string{text}, std::string{host}, std::string{port}};
}

std::optional<std::string> find_fault(const Tls& tls) try {
    if (!tls.ca_file.empty()) {
        (void)Transport::trusting(tls);
    }
    return std::nullopt;
} catch (const boost::system::system_error&) {
    return "cannot read PEM certificates from the 'ca_file' " + tls.ca_file;
}

class Socket::Stream : public std::enable_shared_from_this<Stream> {
public:
    Stream(asio::io_context& io, std::chrono::milliseconds silence_timeout,
           actors::Function<void(std::optional<std::string>)> on_open)
        : resolver_(io), websocket_(io), on_open_(std::move(on_open)) {
        websocket_.set_option(websocket::stream_base::timeout{
            .handshake_timeout = silence_timeout,
            .idle_timeout = silence_timeout,
            .keep_alive_pings = true,
        });
        websocket_.auto_fragment(false);
        websocket_.write_buffer_bytes(write_buffer_bytes);
        websocket_.read_message_max(max_reply_bytes);
    }

    void open(const Address& address, const std::optional<Tls>& tls) {
        address_ = address;
        tls_ = tls;
        resolver_.async_resolve(address.host, address.port, step(&Stream::connect));
    }

    void start(Handlers handlers) {
        handlers_ = std::move(handlers);
        is_started_ = true;
        read();
    }

    [[nodiscard]] bool is_writable() const { return !is_writing_; }

    void write(std::string message) {
        is_writing_ = true;
        output_ = std::move(message);
        websocket_.async_write(asio::buffer(output_), step(&Stream::on_written));
    }

    void cut() {
        is_cut_ = true;
        resolver_.cancel();
        transport().close();
    }

private:
    static constexpr std::size_t write_buffer_bytes = std::size_t{64} << 10U;
    /// Room for the fullest page of the longest keys.
    static constexpr std::size_t max_reply_bytes = std::size_t{256} << 20U;

    /// A completion handler that goes on with `next`, if all is well.
    template <class... Results>
    struct Step {
        void operator()(const error_code& error, Results... results) const {
            if (self->is_cut_) {
                return;
            }
            error ? self->fail(error) : ((*self).*next)(results...);
        }
        std::shared_ptr<Stream> self;
        void (Stream::*next)(Results...);
    };

    template <class... Results>
    Step<Results...> step(void (Stream::*next)(Results...)) {
        return {shared_from_this(), next};
    }

    Transport& transport() { return websocket_.next_layer(); }

    void connect(const tcp::resolver::results_type& endpoints) {
        try_endpoint(endpoints.begin(), asio::error::host_not_found);
    }

    /// Goes on to the name's next record if this one fails. `error` is why the one before did.
    void try_endpoint(tcp::resolver::results_type::const_iterator record, error_code error) {
        for (; record != tcp::resolver::results_type::const_iterator{}; ++record) {
            error = transport().open(record->endpoint().protocol());
            if (!error) {
                auto on_done = [self = shared_from_this(), record](const error_code& failure) {
                    if (!self->is_cut_) {
                        failure ? self->try_endpoint(std::next(record), failure)
                                : self->on_connected();
                    }
                };
                return transport().async_connect(record->endpoint(), std::move(on_done));
            }
        }
        fail(error);
    }

    void on_connected() {
        if (!tls_) {
            return upgrade();
        }
        try {
            transport()
                .secure(*tls_, address_.host)
                .async_handshake(asio::ssl::stream_base::client, step(&Stream::upgrade));
        } catch (const boost::system::system_error& error) {
            fail(error.code());
        }
    }

    void upgrade() {
        websocket_.async_handshake(address_.text, "/v1/ws", step(&Stream::on_shaken));
    }

    void on_shaken() { on_open_(std::nullopt); }

    void read() { websocket_.async_read(input_, step(&Stream::on_read)); }

    void on_read(std::size_t size) {
        message_.assign(static_cast<const char*>(input_.data().data()), size);
        input_.clear();
        handlers_.on_message(message_);
        if (!is_cut_) {
            read();
        }
    }

    void on_written(std::size_t /*size*/) {
        is_writing_ = false;
        handlers_.on_writable();
    }

    void fail(const error_code& error) {
        cut();
        const std::string cause = transport().explain(error);
        is_started_ ? handlers_.on_broken(cause) : on_open_(cause);
    }

    tcp::resolver resolver_;
    websocket::stream<Transport, false> websocket_;
    actors::Function<void(std::optional<std::string>)> on_open_;
    Handlers handlers_;
    Address address_;
    std::optional<Tls> tls_;
    boost::beast::flat_buffer input_;
    std::string message_;
    std::string output_;
    bool is_started_ = false;
    bool is_writing_ = false;
    bool is_cut_ = false;
};

Socket::Socket(actors::IoDispatcher& home, const Address& address, const std::optional<Tls>& tls,
               std::chrono::milliseconds silence_timeout,
               actors::Function<void(std::optional<std::string>)> on_open)
    : stream_(std::make_shared<Stream>(home.io(), silence_timeout, std::move(on_open))) {
    stream_->open(address, tls);
}

Socket::~Socket() {
    stream_->cut();
}

void Socket::start(Handlers handlers) {
    stream_->start(std::move(handlers));
}

bool Socket::is_writable() const {
    return stream_->is_writable();
}

void Socket::write(std::string message) {
    stream_->write(std::move(message));
}

}  // namespace numberhub::client::detail
