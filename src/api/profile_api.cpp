#include "api/boundary.h"
#include "report/report.h"

using namespace tegula;
using namespace tegula::api;

struct tg_profile {
  Profile profile;
  std::string json;
};

namespace {

tg_profile_row row_with(const Counters& c) {
  return {.name = "total",
          .op = "",
          .backend = "",
          .instruction = "",
          .macs = c[counter::kMacs],
          .running_cycles = c[counter::kRunningCycles],
          .bound_cycles = c[counter::kBoundCycles],
          .dram_read_bytes = c[counter::kDramReadBytes],
          .dram_write_bytes = c[counter::kDramWriteBytes],
          .sram_read_bytes = c[counter::kSramReadBytes],
          .sram_write_bytes = c[counter::kSramWriteBytes],
          .milliseconds = c.milliseconds};
}

}  // namespace

tg_status tg_profile_create(tg_context* context, tg_profile_rows rows, tg_profile** profile) {
  return guarded({{"context", context}, {"profile", profile}}, [&]() -> Status {
    TG_ASSIGN(const int kind,
              checked_enum(rows, TG_BY_LAYER, TG_BY_INSTRUCTION, "tg_profile_rows"));
    TG_ASSIGN(Profile made, context->visit([&](auto& either) {
      return either.profile(static_cast<ProfileRows>(kind));
    }));
    std::string json = report::profile(made, Format::kJson);
    *profile = new tg_profile{std::move(made), std::move(json)};
    return {};
  });
}

void tg_profile_destroy(tg_profile* profile) { delete profile; }

tg_status tg_profile_row_count(const tg_profile* profile, size_t* count) {
  return guarded({{"profile", profile}, {"count", count}}, [&] {
    *count = profile->profile.rows.size();
    return Status();
  });
}

tg_status tg_profile_get_row(const tg_profile* profile, size_t index, tg_profile_row* row) {
  return guarded({{"profile", profile}, {"row", row}}, [&]() -> Status {
    const std::vector<ProfileRow>& rows = profile->profile.rows;
    if (index >= rows.size()) {
      return fail(Cause::kBadArgument, "there is no row {}; the profile has {}", index,
                  rows.size());
    }
    tg_profile_row own = row_with(rows[index].counters);
    own.name = rows[index].name.c_str();
    own.op = rows[index].op.c_str();
    own.backend = rows[index].backend->name().data();
    own.instruction = rows[index].instruction.c_str();
    return write_struct(row, own);
  });
}

tg_status tg_profile_get_total(const tg_profile* profile, tg_profile_row* total) {
  return guarded({{"profile", profile}, {"total", total}},
                 [&] { return write_struct(total, row_with(profile->profile.total)); });
}

tg_status tg_profile_get_json(const tg_profile* profile, const char** json) {
  return guarded({{"profile", profile}, {"json", json}}, [&] {
    *json = profile->json.c_str();
    return Status();
  });
}
