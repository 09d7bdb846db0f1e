# The RocksDB layer.
