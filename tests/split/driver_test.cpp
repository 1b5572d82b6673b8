// The driver on a mapped card that nothing serves.
#include <array>
#include <vector>

#include <gtest/gtest.h>

#include "embedded/npu_card.h"
#include "embedded/npu_mapped.h"

namespace tegula::testing {
namespace {

class IdleCard : public ::testing::Test {
 protected:
  std::vector<uint32_t> registers_ = std::vector<uint32_t>(TG_NPU_WINDOW_MEMORY / 4);
  std::array<uint32_t, 3> memory_ = {0x11111111, 0x22222222, 0x33333333};
  tg_npu_mapping mapping_{registers_.data(), memory_.data(), sizeof memory_};
  tg_npu_card card_{tg_npu_mapped_bus(&mapping_), nullptr, 100};
};

TEST_F(IdleCard, TimesOutWithNoClockAndIsToldToStop) {
  const std::array<uint32_t, 12> arch_build{};
  const tg_npu_region region{0, 4};
  EXPECT_EQ(tg_npu_run(&card_, arch_build.data(), &region, 1, 4), TG_NPU_TIMED_OUT);
  EXPECT_EQ(registers_[TG_NPU_REG_STOP / 4], 1);
}

TEST_F(IdleCard, TransfersKeepToTheirBytesAndToTheMapping) {
  std::array<uint8_t, 6> bytes = {1, 2, 3, 4, 5, 6};
  EXPECT_EQ(tg_npu_upload(&card_.bus, {4, 8}, bytes.data(), 5), TG_NPU_OK);
  EXPECT_EQ(memory_, (std::array<uint32_t, 3>{0x11111111, 0x04030201, 0x33333305}));
  EXPECT_EQ(tg_npu_download(&card_.bus, {0, 8}, bytes.data(), 5), TG_NPU_OK);
  EXPECT_EQ(bytes, (std::array<uint8_t, 6>{0x11, 0x11, 0x11, 0x11, 1, 6}));
  EXPECT_EQ(tg_npu_upload(&card_.bus, {8, 8}, bytes.data(), 5), TG_NPU_BUS_ERROR);
  EXPECT_EQ(tg_npu_download(&card_.bus, {2, 4}, bytes.data(), 4), TG_NPU_BUS_ERROR);
}

}  // namespace
}  // namespace tegula::testing
