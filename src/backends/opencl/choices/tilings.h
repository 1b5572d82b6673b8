#pragma once

#include "backends/opencl/choices/choice.h"

namespace tegula::opencl::tilings {

using enum Family;
using enum Tiling::Memory;

inline constexpr Tiling kPlainProduct{kProduct, 2, 4, 1, 16};
inline constexpr Tiling kSmall{kProduct, 1, 4, 8, 8};
inline constexpr Tiling kMedium{kProduct, 4, 4, 4, 4};
inline constexpr Tiling kLarge{kProduct, 4, 8, 4, 16};
inline constexpr Tiling kSmallImages{kProduct, 2, 4, 4, 16, 1, kImages};
inline constexpr Tiling kLargeImages{kProduct, 4, 8, 4, 16, 1, kImages};
inline constexpr Tiling kOneRow{kProduct, 1, 4, 4, 1, 16};
inline constexpr Tiling kFewRows{kProduct, 2, 4, 4, 4, 8};
inline constexpr Tiling kStaged32x32{kProduct, 2, 4, 8, 16, 1, kLocal};
inline constexpr Tiling kStaged64x32{kProduct, 4, 8, 4, 16, 1, kLocal};
inline constexpr Tiling kStaged64x64{kProduct, 4, 8, 8, 16, 1, kLocal};
inline constexpr Tiling kStaged128x64{kProduct, 8, 8, 8, 16, 1, kLocal};
inline constexpr Tiling kStaged128x128{kProduct, 8, 8, 16, 16, 1, kLocal};
// These fill a processor's 16 vector registers.
inline constexpr Tiling kProcessorInt8{kProduct, 3, 16, 1, 16};
inline constexpr Tiling kProcessorNarrow{kProduct, 6, 8, 1, 16};
inline constexpr Tiling kProcessorTall{kProduct, 6, 16, 1, 16};

// For 32 registers of 512 bits.
inline constexpr Tiling kProcessorWide{kProduct, 7, 32, 1, 16};

inline constexpr Tiling kOnePixel{kDepthwise, 1, 4, 64};
inline constexpr Tiling kTwoPixels{kDepthwise, 2, 4, 128};
inline constexpr Tiling kFourPixels{kDepthwise, 4, 4, 64};
inline constexpr Tiling kPixelsFromImages{kDepthwise, 2, 4, 64, 1, 1, kImages};
inline constexpr Tiling kProcessorPixels{kDepthwise, 7, 8, 16};
inline constexpr Tiling kProcessorChannels{kDepthwise, 4, 16, 16};

inline constexpr Tiling kAlone{kRows, 1, 1, 1};
inline constexpr Tiling kSmallTeam{kRows, 1, 1, 16};
inline constexpr Tiling kMediumTeam{kRows, 1, 1, 64};
inline constexpr Tiling kLargeTeam{kRows, 1, 1, 256};

inline constexpr std::array kAll = {kProcessorWide,
                                    kProcessorInt8,
                                    kProcessorNarrow,
                                    kProcessorTall,
                                    kStaged128x128,
                                    kStaged128x64,
                                    kStaged64x64,
                                    kStaged64x32,
                                    kStaged32x32,
                                    kLarge,
                                    kMedium,
                                    kSmall,
                                    kFewRows,
                                    kOneRow,
                                    kLargeImages,
                                    kSmallImages,
                                    kPlainProduct,
                                    kProcessorPixels,
                                    kProcessorChannels,
                                    kFourPixels,
                                    kTwoPixels,
                                    kOnePixel,
                                    kPixelsFromImages,
                                    kAlone,
                                    kSmallTeam,
                                    kMediumTeam,
                                    kLargeTeam};

}  // namespace tegula::opencl::tilings
