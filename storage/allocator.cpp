// jemalloc's settings. Working memory is made on one thread and freed on another, so one arena lets all of
// them reuse it; what stays unused for a second goes back to the system.
extern "C" {
// NOLINTNEXTLINE(readability-identifier-naming): the name is jemalloc's
const char* malloc_conf =
    "narenas:1,oversize_threshold:0,background_thread:true,dirty_decay_ms:1000,tcache_max:1024";
}
