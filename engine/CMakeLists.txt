nearjoin_layer(engine BELOW nearjoin_index LIBRARIES simdjson::simdjson)
