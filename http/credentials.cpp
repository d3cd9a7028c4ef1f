#include "http/credentials.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <stdexcept>
#include <system_error>

namespace numberhub::http {
namespace {

[[noreturn]] void fail(const std::string& what) {
    const unsigned long error = ERR_peek_error();
    const char* const reason = ERR_reason_error_string(error);
    const std::string cause = ERR_SYSTEM_ERROR(error)
                                  ? std::generic_category().message(ERR_GET_REASON(error))
                                  : (reason != nullptr ? reason : "no cause is known");
    throw std::runtime_error(what + " (" + cause + ")");
}

}  // namespace

Certificate load_certificate(const std::string& chain_file, const std::string& key_file) {
    ERR_clear_error();
    Certificate certificate(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
    SSL_CTX* const context = certificate.get();
    if (context == nullptr || SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) != 1) {
        fail("cannot set up TLS");
    }
    // Every request says how long it is, so one that is cut short cannot pass for whole.
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                  SSL_MODE_RELEASE_BUFFERS);
    // Or a client that sends only TLS's own messages could keep one read from ever returning.
    SSL_CTX_clear_mode(context, SSL_MODE_AUTO_RETRY);
    // Clients resume with tickets, which cost the server no memory.
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    // OpenSSL would ask the terminal for a passphrase.
    SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });

    if (SSL_CTX_use_certificate_chain_file(context, chain_file.c_str()) != 1) {
        fail("cannot read a PEM certificate from " + chain_file);
    }
    if (SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context) != 1) {
        fail("cannot read the certificate's key, as PEM with no passphrase, from " + key_file);
    }
    return certificate;
}

}  // namespace numberhub::http
