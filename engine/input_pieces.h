#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/join_input.h"
#include "index/model/values.h"

// Whether, and how, the pieces of a file can be read apart.
namespace nearjoin::engine {

// False for JSON whose rows go by their position, which only a reader of the whole input knows.
bool rows_go_by_line(const index::Input& input);

// The `format` and `header` under which a later piece, put behind the file's lines up to that header, is read
// as in the whole, provided that no cell spans lines. Null if the start of the file does not settle that.
nlohmann::json layout_of_pieces(const formats::ReadAt& start, JoinInput reading);

}  // namespace nearjoin::engine
