#include "http/frames.hpp"

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/beast/websocket/stream.hpp>

namespace numberhub::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using ErrorCode = boost::system::error_code;

/// Leaves a read of Beast's that wants more than has come, as it does after a ping. An error code
/// would fail the stream for good.
struct Starved {};

/// The stream under Beast. It hands over one frame at a time, so that Beast never holds bytes of
/// the next message, and what is in the input tells whether a read can go on.
class BufferStream {
public:
    using executor_type = asio::io_context::executor_type;

    BufferStream(asio::io_context& context, Buffer& input, Buffer& output)
        : context_(context), input_(input), output_(output) {}

    executor_type get_executor() noexcept { return context_.get_executor(); }

    [[nodiscard]] bool can_read() { return frame_left_ != 0 ? !input_.empty() : start_frame(); }

    [[nodiscard]] bool is_at_close_frame() const {
        constexpr unsigned opcode_bits = 0x0F;
        constexpr unsigned close_opcode = 0x08;
        return frame_left_ == 0 && !input_.empty() && (byte(0) & opcode_bits) == close_opcode;
    }

    /// The bytes of the current frame that Beast has yet to get, and those of them that have come.
    [[nodiscard]] std::uint64_t frame_left() const { return frame_left_; }
    [[nodiscard]] std::size_t at_hand() const {
        return static_cast<std::size_t>(std::min<std::uint64_t>(frame_left_, input_.size()));
    }

    template <typename Buffers>
    std::size_t read_some(const Buffers& buffers, ErrorCode& error) {
        if (is_shut) {
            error = asio::error::eof;
            return 0;
        }
        if (!can_read()) {
            throw Starved{};
        }
        error = {};
        const std::size_t size =
            asio::buffer_copy(buffers, asio::buffer(input_.view().data(), at_hand()));
        input_.consume(size);
        frame_left_ -= size;
        return size;
    }

    template <typename Buffers>
    std::size_t write_some(const Buffers& buffers, ErrorCode& error) {
        error = {};
        const std::size_t before = output_.size();
        const auto end = asio::buffer_sequence_end(buffers);
        for (auto next = asio::buffer_sequence_begin(buffers); next != end; ++next) {
            const asio::const_buffer piece = *next;
            output_.append({static_cast<const char*>(piece.data()), piece.size()});
        }
        return output_.size() - before;
    }

    // Beast asks that these exist, and calls only the forms above.
    template <typename Buffers>
    std::size_t read_some(const Buffers& buffers);
    template <typename Buffers>
    std::size_t write_some(const Buffers& buffers);

    /// The connection closes its socket itself, once the output is written.
    friend void teardown(beast::role_type /*role*/, BufferStream& /*stream*/, ErrorCode& error) {
        error = {};
    }

    bool is_shut = false;

private:
    [[nodiscard]] unsigned byte(std::size_t index) const {
        return static_cast<unsigned char>(input_.view()[index]);
    }

    /// Finds the next frame's size, and leaves every check to Beast. Beast can be left and entered
    /// again only at a whole header, or a whole control frame.
    bool start_frame() {
        if (input_.size() < 2 || is_at_close_frame()) {
            return false;
        }
        const unsigned short_size = byte(1) & 0x7FU;
        const std::size_t size_bytes = short_size < 126 ? 0 : short_size == 126 ? 2 : 8;
        const std::size_t header = 2 + size_bytes + ((byte(1) & 0x80U) != 0 ? 4 : 0);
        const bool is_control = (byte(0) & 0x08U) != 0 && size_bytes == 0;
        if (input_.size() < header + (is_control ? short_size : 0)) {
            return false;
        }
        std::uint64_t payload = size_bytes == 0 ? short_size : 0;
        for (std::size_t index = 0; index < size_bytes; ++index) {
            payload = payload << 8U | byte(2 + index);
        }
        frame_left_ = header + std::min<std::uint64_t>(payload, INT64_MAX);
        return true;
    }

    asio::io_context& context_;
    Buffer& input_;
    Buffer& output_;
    std::uint64_t frame_left_ = 0;
};

}  // namespace

struct Frames::Stream : beast::websocket::stream<BufferStream, false> {
    using stream::stream;
};

Frames::Frames(asio::io_context& context, Buffer& input, Buffer& output, std::size_t message_bytes)
    : stream_(std::make_unique<Stream>(context, input, output)), message_bytes_(message_bytes) {
    stream_->auto_fragment(false);
    // Beast's own limit would close the connection, with no reply.
    stream_->read_message_max(0);
}

Frames::~Frames() = default;

bool Frames::accept(const RequestHead& head) {
    beast::http::request<beast::http::empty_body> request(beast::http::verb::get, "/",
                                                          head.is_http_1_0 ? 10 : 11);
    request.set(beast::http::field::host, head.host);
    for (const auto& [name, value] : head.upgrade_fields) {
        request.insert(name, value);
    }
    stream_->set_option(
        beast::websocket::stream_base::decorator([](beast::websocket::response_type& response) {
            response.set(beast::http::field::server, "numberhub");
        }));
    ErrorCode error;
    stream_->accept(request, error);
    return !error;
}

void Frames::forget_message() {
    if (is_message_whole_ || is_dropping_) {
        message_.clear();
        is_message_whole_ = false;
    }
}

// Flattening lets the compiler see through Beast's layers of buffer views, here and in write().
[[gnu::flatten]] Frames::Found Frames::read() {
    // No less than Beast's own buffer, so that each read empties that.
    constexpr std::size_t least_room = 2048;
    BufferStream& below = stream_->next_layer();
    while (below.can_read()) {
        forget_message();
        const std::size_t room = std::max(below.at_hand(), least_room);
        bool is_done = false;
        try {
            ErrorCode error;
            message_.commit(stream_->read_some(asio::buffer(message_.prepare(room), room), error));
            if (error) {
                return Found::end;
            }
            is_done = stream_->is_message_done();
        } catch (const Starved&) {
            // What was read stays with Beast, which goes on from there the next time.
        }
        const bool was_dropping = is_dropping_;
        const bool is_too_large = message_.size() + below.frame_left() > message_bytes_;
        is_dropping_ = !is_done && (was_dropping || is_too_large);
        is_message_whole_ = is_done;
        if (!was_dropping && (is_too_large || is_done)) {
            return is_too_large ? Found::too_large : Found::message;
        }
    }
    return below.is_at_close_frame() ? Found::end : Found::nothing;
}

[[gnu::flatten]] void Frames::write(std::string_view text) {
    ErrorCode ended;
    stream_->write_some(true, asio::const_buffer(text.data(), text.size()), ended);
}

void Frames::ping() {
    ErrorCode ended;
    stream_->ping({}, ended);
}

void Frames::close(std::uint16_t code, std::string_view reason) {
    // Beast would go on to read the client's answer, which the connection just discards.
    stream_->next_layer().is_shut = true;
    ErrorCode ended;
    stream_->close({static_cast<beast::websocket::close_code>(code), reason}, ended);
}

void Frames::trim() {
    forget_message();
    message_.trim();
}

}  // namespace numberhub::http
