#include "api/boundary.h"

using namespace tegula;
using namespace tegula::api;

tg_status tg_report_get_json(const tg_report* report, const char** json) {
  return guarded({{"report", report}, {"json", json}}, [&] {
    *json = report->json.c_str();
    return Status();
  });
}

tg_status tg_report_get_notes(const tg_report* report, tg_spelling spelling, const char** notes) {
  return guarded({{"report", report}, {"notes", notes}}, [&] {
    *notes = report->notes.in(spelling);
    return Status();
  });
}

void tg_report_destroy(tg_report* report) { delete report; }
