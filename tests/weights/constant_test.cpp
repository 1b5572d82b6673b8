#include <numeric>

#include "support/harness.h"
#include "weights/constant_pool.h"

namespace tegula::testing {
namespace {

using ::testing::ElementsAre;

template <typename T>
std::vector<T> elements_of(const Constant& constant) {
  const Bytes bytes = constant.decoded();
  return {bytes.as<T>().begin(), bytes.as<T>().end()};
}

template <typename T>
Constant counting_constant(size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), 0);
  return Bytes(std::move(values));
}

TEST(Constants, EncodingsGiveTheValuesOfTheirSpecifications) {
  using enum Widened::From;
  const Constant halves = Bytes(std::vector<uint16_t>{0x3C00, 0xC000, 0x7BFF, 0x0001, 0x7C00});
  EXPECT_THAT(elements_of<float>(must(Constant::derive(Widened{kFloat16, 5}, {halves}))),
              ElementsAre(1, -2, 65504, 0x1p-24F, INFINITY));
  const Constant brain = Bytes(std::vector<uint16_t>{0x3F80, 0xC049});
  EXPECT_THAT(elements_of<float>(must(Constant::derive(Widened{kBfloat16, 2}, {brain}))),
              ElementsAre(1, -3.140625F));
  const Constant nibbles = Bytes(Buffer{0x87, 0x0F});
  const Constant steps = must(Constant::derive(Widened{kInt4, 3}, {nibbles}));
  EXPECT_THAT(elements_of<int8_t>(steps), ElementsAre(7, -8, -1));
  EXPECT_THAT(elements_of<uint8_t>(must(Constant::derive(Widened{kUInt4, 3}, {nibbles}))),
              ElementsAre(7, 8, 15));

  const Constant real = must(
      Constant::derive(BlockScaled{.length = 3, .block = 2},
                       {steps, Bytes(std::vector{0.5F, 3.0F}), Bytes(std::vector<int8_t>{1, -2})}));
  EXPECT_THAT(elements_of<float>(real), ElementsAre(3, -4.5F, 3));
  EXPECT_TRUE(real.is_encoded());
}

TEST(Constants, ARecipeThatLeavesItsSourcesIsRefused) {
  const Constant six = counting_constant<int32_t>(6);
  EXPECT_THAT(
      elements_of<int32_t>(must(Constant::derive(Rearranged{4, {3, 2}, {-1, 3}, 2}, {six}))),
      ElementsAre(2, 5, 1, 4, 0, 3));
  const Recipe bad[] = {Rearranged{4, {3, 2}, {-1, 3}, 1}, Rearranged{4, {3, 2}, {1, 3}, 1},
                        Rearranged{4, {3, 2}, {1}},        Rearranged{4, {2}, {INT64_MIN}},
                        Rearranged{0, {2}, {1}},           Widened{Widened::From::kFloat16, 13},
                        Widened{Widened::From::kInt4, 49}, BlockScaled{.length = 24}};
  for (const Recipe& recipe : bad)
    EXPECT_THAT(error_of(Constant::derive(recipe, {six})), HasSubstr("does not fit"));
}

TEST(Constants, EveryTranspositionIsUndoneByItsInverse) {
  const Shape shape = {5, 1, 18, 7};
  const Constant source = counting_constant<int32_t>(element_count(shape));
  Shape order = {0, 1, 2, 3};
  do {
    Rearranged recipe{4};
    for (const int64_t axis : order) {
      recipe.shape.push_back(shape[axis]);
      recipe.steps.push_back(strides_of(shape)[axis]);
    }
    const Constant moved = must(Constant::derive(recipe, {source}));
    std::vector<int32_t> expected;
    Shape index(4);
    do {
      expected.push_back(static_cast<int32_t>(offset_of(index, recipe.steps)));
    } while (next_index(index, recipe.shape));
    EXPECT_EQ(elements_of<int32_t>(moved), expected);
    const Constant back =
        must(Constant::derive(inverse_of(recipe, std::ssize(source)).value(), {moved}));
    EXPECT_EQ(elements_of<int32_t>(back), elements_of<int32_t>(source));
  } while (std::ranges::next_permutation(order).found);
  EXPECT_FALSE(inverse_of(Rearranged{4, {2, 315}, {0, 1}}, std::ssize(source)));
}

class AdoptedFile : public ::testing::Test {
 protected:
  static constexpr size_t kPartBytes = 2 * kLargeBytes;

  AdoptedFile() { pool_.adopt(file_); }

  Result<Constant> part(size_t offset) {
    return pool_.stored(file_.share(file_.span().subspan(offset, kPartBytes)), 1);
  }
  bool has_pages_at(size_t offset) const { return file_.data()[offset] == 7; }
  static void pack(const Constant& constant) {
    constant.rebuild_by([](uint8_t* to) { std::fill_n(to, kPartBytes, 7); });
  }

  const Bytes file_{Buffer(4 * kPartBytes, 7)};
  ConstantPool pool_;
};

TEST_F(AdoptedFile, GivesBackThePagesOfWhatIsPacked) {
  const Constant packed = must(part(0));
  const Constant read_in_place = must(part(kPartBytes));
  const uint8_t* const address = read_in_place.data();
  pack(packed);
  pack(read_in_place);
  EXPECT_FALSE(has_pages_at(kPartBytes / 2));
  EXPECT_EQ(must(part(0)).identity(), packed.identity());
  EXPECT_EQ(elements_of<uint8_t>(packed), Buffer(kPartBytes, 7));
  EXPECT_EQ(Buffer(address, address + kPartBytes), Buffer(kPartBytes, 7));
  EXPECT_THAT(error_of(part(8)), HasSubstr("overlap"));
}

TEST_F(AdoptedFile, KeepsPartsThatOverlap) {
  const Constant first = must(part(0));
  const Constant second = must(part(8));
  pack(first);
  EXPECT_EQ(elements_of<uint8_t>(second), Buffer(kPartBytes, 7));
}

TEST_F(AdoptedFile, KeepsUnusedWeightsOnlyWhileItMayBeImportedAgain) {
  must(part(0));
  EXPECT_TRUE(has_pages_at(kPartBytes / 2));
  pool_.release_stored();
  EXPECT_FALSE(has_pages_at(kPartBytes / 2));
  EXPECT_FALSE(part(0));
}

TEST(Constants, APoolMakesEqualOnesTheSame) {
  ConstantPool pool;
  const Constant first = pool.shared(counting_constant<float>(100));
  EXPECT_EQ(pool.shared(counting_constant<float>(100)).identity(), first.identity());
  EXPECT_NE(pool.shared(counting_constant<int32_t>(100)).identity(), first.identity());
}

}  // namespace
}  // namespace tegula::testing
