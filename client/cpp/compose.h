#pragma once

#include "nearjoin/options.h"

// The JSON that requests carry. Each function throws bad_value for text that is not UTF-8.
namespace nearjoin::client {

std::string json_of(const Record& record);
std::string json_of(const Link& link);
std::string json_of(const Settings& settings);
std::string json_of(const PartitionOptions& options);
std::string json_of(const std::vector<std::string>& list);
std::string json_of(const std::map<std::string, std::string>& object);

}  // namespace nearjoin::client
