#include "tests/client/servers.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

namespace nearjoin::client {
namespace {

void require(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error("the test could not " + what);
}

bool is_whole(const std::string& request) {
  const std::size_t head_end = request.find("\r\n\r\n");
  if (head_end == std::string::npos) return false;
  if (request.find("100-continue") < head_end) return true;
  const std::string length = "Content-Length: ";
  const std::size_t at = request.find(length);
  return at > head_end || request.size() >= head_end + 4 + std::stoul(request.substr(at + length.size()));
}

}  // namespace

RealServer::RealServer(const std::vector<std::string>& flags) {
  std::string path = std::filesystem::temp_directory_path() / "nearjoin-client-XXXXXX";
  require(mkdtemp(path.data()) != nullptr, "make a folder");
  folder = path;
  const std::filesystem::path programs = std::filesystem::canonical("/proc/self/exe").parent_path();
  std::vector<std::string> words{programs / "nearjoind", "--data", folder / "data", "--listen",
                                 "127.0.0.1:0"};
  words.insert(words.end(), flags.begin(), flags.end());
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  const std::string log = folder / "log";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  // The sanitizers' variables stay.
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("NEARJOIN_")) variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  require(posix_spawn(&process_, argv[0], &actions, nullptr, argv.data(), variables.data()) == 0,
          "start nearjoind");
  posix_spawn_file_actions_destroy(&actions);

  for (; url.empty(); std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    require(waitpid(process_, nullptr, WNOHANG) == 0, "keep nearjoind running; see " + log);
    std::ifstream file(log);
    for (std::string line; std::getline(file, line) && !file.eof();) {
      if (const std::size_t at = line.find("http://"); at != std::string::npos) url = line.substr(at);
    }
  }
}

RealServer::~RealServer() {
  kill();
  std::filesystem::remove_all(folder);
}

void RealServer::kill() {
  if (process_ == 0) return;
  ::kill(process_, SIGKILL);
  waitpid(std::exchange(process_, 0), nullptr, 0);
}

MockServer::MockServer(std::vector<Reply> replies)
    : replies_(std::move(replies)), listener_(socket(AF_INET, SOCK_STREAM, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  require(bind(listener_, generic, size) == 0 && getsockname(listener_, generic, &size) == 0, "bind a port");
  url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
}

MockServer::~MockServer() {
  shutdown(listener_, SHUT_RDWR);
  if (thread_.joinable()) thread_.join();
  close(listener_);
}

void MockServer::listen() {
  require(::listen(listener_, 8) == 0, "listen");
  thread_ = std::thread([this] {
    for (int connection = 0; (connection = accept(listener_, nullptr, nullptr)) >= 0;) {
      ++connections_;
      serve(connection);
      close(connection);
      ++hang_ups_;
    }
  });
}

void MockServer::serve(int connection) {
  for (Reply reply; !reply.hangs_up;) {
    std::string request;
    for (char byte = 0; !is_whole(request); request += byte) {
      if (read(connection, &byte, 1) != 1) return;
    }
    const std::lock_guard lock(mutex_);
    reply = requests_.size() < replies_.size() ? replies_[requests_.size()] : Reply{.hangs_up = true};
    requests_.push_back(request);
    send(connection, reply.bytes.data(), reply.bytes.size(), MSG_NOSIGNAL);
  }
}

void MockServer::await_hang_ups(std::size_t count) {
  while (hang_ups_ < count) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

std::vector<std::string> MockServer::requests() {
  const std::lock_guard lock(mutex_);
  return requests_;
}

}  // namespace nearjoin::client
