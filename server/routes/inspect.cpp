#include "engine/inspect.h"

#include "server/routes/handlers.h"

namespace nearjoin {

void inspect_rows(const Call& call) {
  const ReadAt text = call.body();
  const ReadAt interruptible = [&](std::uint64_t offset, std::span<char> out) {
    call.response.context.check();
    return text(offset, out);
  };
  inspect(interruptible, call.input_options(), call.response.body);
}

}  // namespace nearjoin
