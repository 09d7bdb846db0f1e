#include "engine/join_answers.h"
#include "server/routes/handlers.h"

namespace nearjoin {

void plan_join(const Call& call) { write_forecast(forecast_from(call.query), call.response.body); }

void plan_collection(const Call& call) { write_forecast(call.snapshot().forecast(), call.response.body); }

}  // namespace nearjoin
