#pragma once

#include <cstdint>

// A command is a word with its code in the low half and a parameter in the high half. If the code
// has `kLong`, another word follows. Most commands set a register, which keeps its value.
namespace tegula::ethos::command {

inline constexpr uint16_t kLong = 0x4000;

inline constexpr uint16_t kStop = 0x00, kInterrupt = 0x01, kConvolve = 0x02, kDepthwise = 0x03,
                          kPool = 0x05, kElementwise = 0x06, kCopy = 0x10, kWaitForCopies = 0x11,
                          kWaitForKernels = 0x12, kCounterMask = 0x13;

/// The registers of one feature map.
struct MapRegisters {
  uint16_t precision, zero_point, width0, height0, height1, region;
  uint16_t bases;    ///< The first of four.
  uint16_t strides;  ///< Along x, and then y and c.
};
inline constexpr MapRegisters kInput{0x105, 0x109, 0x10A, 0x10B, 0x10C, 0x10F, 0x4000, 0x4004};
inline constexpr MapRegisters kOutput{0x114, 0x118, 0x11A, 0x11B, 0x11C, 0x11F, 0x4010, 0x4014};
inline constexpr MapRegisters kSecond{0x185, 0x189, 0x18A, 0x18B, 0x18C, 0x18F, 0x4080, 0x4084};

// Sizes are stored less 1.
inline constexpr uint16_t kPadTop = 0x100, kPadLeft = 0x101, kPadRight = 0x102, kPadBottom = 0x103,
                          kInputDepth = 0x104, kUpscale = 0x107, kInputsEnd = 0x10D;
inline constexpr uint16_t kOutputWidth = 0x111, kOutputHeight = 0x112, kOutputDepth = 0x113,
                          kBlockWidth = 0x115, kBlockHeight = 0x116, kBlockDepth = 0x117;
inline constexpr uint16_t kWindowWidth = 0x120, kWindowHeight = 0x121, kWindowStride = 0x122,
                          kCores = 0x123, kSumFormat = 0x124, kActivation = 0x125, kLow = 0x126,
                          kHigh = 0x127, kWeightRegion = 0x128, kScaleRegion = 0x129,
                          kSumsStart = 0x12D, kBlockDependency = 0x12F;
inline constexpr uint16_t kFromRegion = 0x130, kToRegion = 0x131, kCopySize0 = 0x132,
                          kCopySize1 = 0x133;
inline constexpr uint16_t kBroadcast = 0x180, kScalar = 0x181, kSecondStart = 0x18D;
inline constexpr uint16_t kOutputScale = 0x4024, kScaleOfA = 0x4025, kScaleOfB = 0x4026;
inline constexpr uint16_t kFrom = 0x4030, kTo = 0x4031, kCopyBytes = 0x4032, kCopySkip0 = 0x4033,
                          kCopySkip1 = 0x4034;
/// By core: an address, which its length follows.
inline constexpr uint16_t kWeights[] = {0x4020, 0x4090};
inline constexpr uint16_t kScales[] = {0x4022, 0x4092};

// A payload is what Arm's driver takes: "COP1", and then records, each tagged by its low byte.
inline constexpr uint32_t kPayloadMagic = 0x31504F43;
inline constexpr uint32_t kConfigurationRecord = 1, kStreamRecord = 2, kEmptyRecord = 5;

}  // namespace tegula::ethos::command
