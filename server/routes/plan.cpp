#include "index/schemes/planner.h"
#include "server/routes/fields.h"
#include "server/routes/handlers.h"

namespace nearjoin {
namespace {

void send_forecast(const Forecast& predicted, Response& response) {
  JsonWriter json(response.body);
  json.begin_object().key("chosen").text(name_of(predicted.chosen)).key("algorithms").begin_array();
  for (const Cost& cost : predicted.costs) {
    write_cost(json.begin_object(), cost);
    json.key("skyline").boolean(cost.skyline).end_object();
  }
  json.end_array().end_object().end_line();
}

}  // namespace

void plan_join(const Call& call) {
  const Settings settings = call.settings(Settings{}.bits);
  const auto records = call.query.count("records");
  if (!records)
    throw Error(ErrorCode::bad_request, "'records' is required: how many values are to be joined");
  send_forecast(forecast(settings, {Use::one_shot, *records, Values{}}), call.response);
}

void plan_collection(const Call& call) { send_forecast(call.snapshot().forecast(), call.response); }

}  // namespace nearjoin
