#pragma once

#include <memory>
#include <string>

namespace boost::asio::ssl {
class context;  // NOLINT(readability-identifier-naming): the name is Asio's
}

namespace nearjoin {

using TlsContext = std::shared_ptr<boost::asio::ssl::context>;

// For TLS 1.2 and later, from PEM files. Throws bad_request, naming the file that cannot be used.
TlsContext load_tls(const std::string& certificate_file, const std::string& key_file);

}  // namespace nearjoin
