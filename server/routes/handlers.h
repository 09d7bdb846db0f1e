#pragma once

#include "server/routes/call.h"

// A function for each route, grouped by the file that holds it. openapi.yaml says what each one answers.
namespace nearjoin::server {

// service.cpp
void get_health(const Call& call);
void get_openapi(const Call& call);

// console.cpp
void get_console(const Call& call);
void get_console_file(const Call& call);

// metrics.cpp
void get_metrics(const Call& call);

// collections.cpp
void list_collections(const Call& call);
void put_collection(const Call& call);
void get_collection(const Call& call);
void delete_collection(const Call& call);
void get_ranges(const Call& call);

// records.cpp
void store_records(const Call& call);
void export_records(const Call& call);
void get_record(const Call& call);
void delete_record(const Call& call);
void delete_records(const Call& call);

// search.cpp
void search_one(const Call& call);
void search_many(const Call& call);

// self_join.cpp
void get_pairs(const Call& call);
void get_groups(const Call& call);
void get_changes(const Call& call);

// links.cpp
void store_links(const Call& call);
void export_links(const Call& call);
void delete_link(const Call& call);

// graph.cpp
void get_neighbours(const Call& call);
void get_path(const Call& call);
void get_walk(const Call& call);
void get_related(const Call& call);

// partitions.cpp
void get_partitions(const Call& call);
void make_partitions(const Call& call);

// backups.cpp
void make_backup(const Call& call);
void list_backups(const Call& call);
void delete_backup(const Call& call);

// one_shot.cpp
void dedup_rows(const Call& call);
void join_rows(const Call& call);

// inspect.cpp
void inspect_rows(const Call& call);

// plan.cpp
void plan_join(const Call& call);
void plan_collection(const Call& call);

}  // namespace nearjoin::server
