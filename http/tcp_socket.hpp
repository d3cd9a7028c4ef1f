#pragma once

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <utility>

#include "http/socket.hpp"

namespace numberhub::http {

class TcpSocket final : public Socket {
public:
    /// The concrete executor spares each operation the cost of a type-erased one.
    using Native = boost::asio::basic_stream_socket<boost::asio::ip::tcp,
                                                    boost::asio::io_context::executor_type>;

    explicit TcpSocket(Native socket) : socket_(std::move(socket)) {
        // If these fail, so does the first read.
        ErrorCode ignored;
        socket_.set_option(boost::asio::ip::tcp::no_delay(true), ignored);
        socket_.non_blocking(true, ignored);
    }

    [[nodiscard]] Native& native() { return socket_; }

    void read(Buffer& input, std::size_t most, std::shared_ptr<Owner> owner) override {
        socket_.async_read_some(
            boost::asio::buffer(inbox_),
            [this, &input, most, reader = std::move(owner)](ErrorCode error, std::size_t size) {
                try {
                    input.append({inbox_.data(), size});
                    if (size == inbox_.size()) {
                        read_rest(input, most);
                    }
                } catch (...) {
                    return reader->on_exception();
                }
                reader->on_read(!error);
            });
    }

    std::optional<std::size_t> write(std::string_view bytes) override {
        ErrorCode error;
        const std::size_t size = socket_.write_some(boost::asio::buffer(bytes), error);
        return error && error != boost::asio::error::would_block ? std::nullopt
                                                                 : std::optional(size);
    }

    void await_writable(std::shared_ptr<Owner> owner) override {
        socket_.async_wait(Native::wait_write, [writer = std::move(owner)](ErrorCode /*error*/) {
            writer->on_writable();
        });
    }

    void end_output() override {
        ErrorCode ignored;
        socket_.shutdown(Native::shutdown_send, ignored);
    }

    void close() override {
        ErrorCode ignored;
        socket_.close(ignored);
    }

private:
    using ErrorCode = boost::system::error_code;

    void read_rest(Buffer& input, std::size_t most) {
        ErrorCode seen_by_next_read;
        input.commit(
            socket_.read_some(boost::asio::buffer(input.prepare(most), most), seen_by_next_read));
    }

    Native socket_;
    /// All that an idle connection holds for reading. A lone request fits in it.
    std::array<char, 1024> inbox_;
};

}  // namespace numberhub::http
