#include "engine/inspect.h"

#include "server/routes/handlers.h"

namespace nearjoin::server {

void inspect_rows(const Call& call) {
  const formats::ReadAt text = call.body();
  const formats::ReadAt interruptible = [&](std::uint64_t offset, std::span<char> out) {
    call.response.context.check();
    return text(offset, out);
  };
  engine::inspect(interruptible, call.input_options(), call.response.body);
}

}  // namespace nearjoin::server
