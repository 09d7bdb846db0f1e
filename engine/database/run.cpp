#include "engine/database/run.h"

namespace nearjoin::engine {

DatabaseVerb implementation_of(const Verb& verb) {
  if (verb.run != nullptr) return [run = verb.run](storage::Database&, Call& call) { run(call); };
  for (const auto file : {collection_verbs, record_verbs, search_verbs, feed_verbs, graph_verbs}) {
    for (const auto& [name, run] : file()) {
      if (name == verb.name) return run;
    }
  }
  throw Error(ErrorCode::internal, "nothing carries out the verb " + std::string(verb.name));
}

}  // namespace nearjoin::engine
