#include "server/backup_client.hpp"

#include <fmt/core.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <limits>

namespace numberhub::server {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;

template <typename Stream>
void fetch(Stream& stream, const storage::Sink& sink) {
    asio::write(stream,
                asio::buffer(std::string("GET /v1/backup HTTP/1.1\r\nHost: localhost\r\n\r\n")));
    beast::flat_buffer input;
    // Beast reads no more at a time than the buffer has room for.
    input.reserve(std::size_t{64} * 1024);
    beast::http::response_parser<beast::http::string_body> response;
    response.body_limit(std::numeric_limits<std::uint64_t>::max());
    beast::http::read_header(stream, input, response);
    std::string& body = response.get().body();
    if (response.get().result() != beast::http::status::ok) {
        beast::http::read(stream, input, response);
        throw std::runtime_error(
            fmt::format("the server refused a backup: {:.400}", body.substr(0, body.find('\n'))));
    }
    while (!response.is_done()) {
        beast::http::read_some(stream, input, response);
        sink(body);
        body.clear();
    }
}

}  // namespace

void download_backup(const http::Options& server, const storage::Sink& sink) {
    try {
        asio::io_context context;
        tcp::socket socket(context);
        asio::connect(socket,
                      tcp::resolver(context).resolve(server.host, std::to_string(server.port)));
        fetch(socket, sink);
    } catch (const boost::system::system_error& error) {
        throw std::runtime_error(fmt::format(
            "cannot get a backup from {}:{}: {}. Give the server's --config or --listen, or, if it "
            "is stopped, its --data",
            server.host, server.port, error.code().message()));
    }
}

}  // namespace numberhub::server
