#include "tests/clients/rig.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <utility>

namespace numberhub::client::testing {

Process::Process(std::vector<std::string> command, std::filesystem::path log)
    : log_(std::move(log)) {
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (std::string& word : command) {
        words.push_back(word.data());
    }
    words.push_back(nullptr);
    const int output = ::open(log_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    REQUIRE(output >= 0);
    id_ = ::fork();
    if (id_ == 0) {
        // It must not outlive a test that crashes.
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        ::dup2(output, STDOUT_FILENO);
        ::dup2(output, STDERR_FILENO);
        ::close_range(STDERR_FILENO + 1, ~0U, 0);
        ::execv(words[0], words.data());
        ::_exit(127);
    }
    ::close(output);
    REQUIRE(id_ > 0);
}

Process::~Process() {
    if (id_ > 0) {
        signal(SIGKILL);
        ::waitpid(id_, nullptr, 0);
    }
}

void Process::signal(int number) const {
    if (id_ > 0) {
        ::kill(id_, number);
    }
}

int Process::wait() {
    int status = -1;
    if (eventually([&] { return ::waitpid(id_, &status, WNOHANG) == id_; })) {
        id_ = 0;
    }
    return status;
}

std::string Process::output() const {
    std::ostringstream text;
    text << std::ifstream(log_).rdbuf();
    return text.str();
}

std::uint16_t Process::await_port() const {
    const std::string announcement = "listening on 127.0.0.1:";
    std::string log;
    const bool has_started = eventually([&] {
        log = output();
        return log.find(announcement) != std::string::npos && log.ends_with('\n');
    });
    REQUIRE_MESSAGE(has_started, log);
    return static_cast<std::uint16_t>(
        std::stoi(log.substr(log.find(announcement) + announcement.size())));
}

Site::Site(const std::string& configuration) {
    std::ofstream(folder.path() + "/numberhub.toml") << configuration;
    start();
}

void Site::start() {
    server_.emplace(std::vector<std::string>{NUMBERHUB_PROGRAM, "serve", "--listen", "127.0.0.1:0",
                                             "--config", folder.path() + "/numberhub.toml",
                                             "--data", folder.path() + "/data"},
                    folder.path() + "/server.log");
    const std::uint16_t port = server_->await_port();
    relay.lead_to(port);
    direct_ = must(Connection::open({.addresses = {"127.0.0.1:" + std::to_string(port)},
                                     .request_timeout = patience,
                                     .silence_timeout = patience}));
}

void Site::kill() {
    // Nothing may dial the port once it is free for others.
    direct_.reset();
    relay.lead_to(std::nullopt);
    server_.reset();
}

Connection Site::connect(ConnectionOptions options) const {
    const ConnectionOptions defaults;
    if (options.addresses == defaults.addresses) {
        options.addresses = {relay.address()};
    }
    if (options.request_timeout == defaults.request_timeout) {
        options.request_timeout = patience;
    }
    if (options.silence_timeout == defaults.silence_timeout) {
        options.silence_timeout = patience;
    }
    return must(Connection::open(std::move(options)));
}

PoolStatus Site::pool(const std::string& name) const {
    return must(ask(GetZone{"world"})).pools.at(name);
}

Game::Game(const Connection& connection, AllocatorOptions options)
    : ids(must(Allocator::open(connection, std::move(options)))) {
    must(ids.wait_until_ready(patience));
    tick();
}

void Game::tick() {
    for (Notice& notice : ids.poll()) {
        notices_.push_back(std::move(notice));
    }
}

bool Game::until(const std::function<bool()>& holds) {
    return eventually([&] {
        tick();
        return holds();
    });
}

std::vector<Notice> Game::told(Notice::Kind kind) const {
    std::vector<Notice> chosen = notices_;
    std::erase_if(chosen, [kind](const Notice& notice) { return notice.kind != kind; });
    return chosen;
}

Number Game::spawn(const std::string& object, std::string_view pool) {
    REQUIRE(until([&] { return outcome(ids.acquire(pool, object)) != "none_at_hand"; }));
    REQUIRE(ids.number_of(object));
    return *ids.number_of(object);
}

}  // namespace numberhub::client::testing
