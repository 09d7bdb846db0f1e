// jemalloc's settings. Probes are random reads, which huge pages make much cheaper. Replicas are made on one
// thread and freed on another, so one arena lets all of them reuse the same memory.
extern "C" {
// NOLINTNEXTLINE(readability-identifier-naming): the name is jemalloc's
const char* malloc_conf = "thp:always,narenas:1,background_thread:true,dirty_decay_ms:1000,muzzy_decay_ms:0";
}
