#pragma once

#include <memory>
#include <mutex>
#include <string>

namespace boost::asio::ssl {
class context;  // NOLINT(readability-identifier-naming): the name is Asio's
}

namespace nearjoin::server {

using TlsContext = std::shared_ptr<boost::asio::ssl::context>;

// The server's certificate and its key, from PEM files, for TLS 1.2 and later. Thread-safe.
class Certificate {
 public:
  // Throws bad_request, naming the file that cannot be used.
  Certificate(std::string certificate_file, std::string key_file);

  // Reads both files again, for connections yet to come. If that throws, the old certificate stays.
  void reload();

  TlsContext context() const;

 private:
  const std::string certificate_file_;
  const std::string key_file_;
  mutable std::mutex mutex_;
  TlsContext context_;
};

}  // namespace nearjoin::server
