#include "index/numbers/date_parser.h"

#include <fmt/core.h>

#include <chrono>

#include "base/text.h"
#include "index/numbers/date_fields.h"

namespace nearjoin::index {
namespace {

using formats::RawValue;

// The window is fixed, so that a date means the same whenever it is read.
constexpr unsigned kFirstTwoDigitYear = 1950;

std::optional<Decimal> day_number(DateField year, DateField month, DateField day) {
  if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits == 0 || day.digits > 2)
    return std::nullopt;
  if (year.digits == 2)
    year.number = kFirstTwoDigitYear + (year.number + 100 - kFirstTwoDigitYear % 100) % 100;
  const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(year.number)),
                                         std::chrono::month(month.number), std::chrono::day(day.number)};
  if (year.number == 0 || !date.ok()) return std::nullopt;
  return reduced({std::chrono::sys_days(date).time_since_epoch().count()});
}

class DateParser final : public ConventionParser {
 public:
  DateParser(unsigned order, bool gives_originals) : ConventionParser(kDateOrders, order, gives_originals) {}

 private:
  Readings read(RawValue raw, std::string& problem) override {
    const std::optional<DateFields> fields = date_fields_in(raw.text);
    if (!fields) {
      problem =
          fmt::format("{} is not a date, such as 2024-03-01, 1 March 2024 or 01/03/2024", excerpt(raw.text));
      return {};
    }
    const Readings readings = readings_of(*fields);
    if (!readings.under[0] && !readings.under[1] && !readings.under[2])
      problem = fmt::format("{} is not a date: the calendar has no such day", excerpt(raw.text));
    return readings;
  }

  // A year of four digits in front, or the name of a month, leaves no choice of order.
  Readings readings_of(const DateFields& fields) const {
    const auto [first, second, third] = fields;
    std::optional<Decimal> day;
    if (first.digits == 4 || (second.digits == 0 && third.digits <= 2 && chosen_name() == "ymd")) {
      day = day_number(first, second, third);
    } else if (first.digits == 0) {
      day = day_number(third, first, second);
    } else if (second.digits == 0) {
      day = day_number(third, second, first);
    } else {
      return {{day_number(third, second, first), day_number(third, first, second),
               day_number(first, second, third)}};
    }
    return day ? Readings::always(*day) : Readings{};
  }

  std::string spelled(Decimal reading) const override {
    const std::chrono::days days(static_cast<int>(approximately(reading)));
    const std::chrono::year_month_day date{std::chrono::sys_days(days)};
    return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                       static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  }
};

}  // namespace

std::unique_ptr<formats::ValueParser> make_date_parser(unsigned order, bool gives_originals) {
  return std::make_unique<DateParser>(order, gives_originals);
}

}  // namespace nearjoin::index
