#include "engine/join_answers.h"
#include "server/routes/handlers.h"

namespace nearjoin::server {

void plan_join(const Call& call) {
  engine::write_forecast(engine::forecast_from(call.query), call.response.body);
}

void plan_collection(const Call& call) {
  engine::write_forecast(call.snapshot().forecast(), call.response.body);
}

}  // namespace nearjoin::server
