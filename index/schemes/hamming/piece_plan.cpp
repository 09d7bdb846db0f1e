#include "index/schemes/hamming/piece_plan.h"

#include "index/schemes/stored_numbers.h"

namespace nearjoin::index::hamming {

void PiecePlan::save(nlohmann::json& object) const {
  object["bit_order"] = bit_order;
  for (const Piece& piece : pieces)
    object["pieces"].push_back({{"bits", piece.bits}, {"entropy", piece.entropy}});
}

void PiecePlan::load(const nlohmann::json& object) {
  read_wholes(object.at("bit_order"), bit_order);
  for (const auto& piece : object.at("pieces").get_ref<const nlohmann::json::array_t&>())
    read_whole(piece.at("bits"), pieces.emplace_back(Piece{.entropy = piece.at("entropy")}).bits);
  if (pieces.empty()) throw_damaged();
}

}  // namespace nearjoin::index::hamming
