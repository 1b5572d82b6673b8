#include "io/labels.h"

#include "base/text.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

Result<Labels> labels_of(std::string_view text, int64_t classes) {
  return parse_labels(as_bytes(text), {&classes, 1});
}

TEST(Labels, EachFormGivesEachClassItsLabel) {
  const struct {
    const char* file;
    const char* labels;
  } cases[] = {
      {"a cat\ndog\n", "a cat|dog"},
      {"\xEF\xBB\xBF"
       "1 dog\r\n0 a cat",
       "a cat|dog"},
      {"\n a cat \r\r\tdog\n\n", "a cat|dog"},
      {"background\ncat\ndog", "cat|dog"},
      {"0 cat\n1 dog", "cat|dog"},
      {"2\tfox\n0\tcat\n1\tdog", "cat|dog|fox"},
      {"1: dog\n0:tabby, tabby cat", "tabby, tabby cat|dog"},
      {"index,name\n1,dog,\n0,\"cat, \"\"tabby\"\"\"", "cat, \"tabby\"|dog"},
      {"1.0\tdog\n0.0\tcat", "cat|dog"},
      {"# pets\n01. dog\n00. cat", "cat|dog"},
      {"{0: 'cat',\n 2: 'fox',\n 1: \"man's dog\"}", "cat|man's dog|fox"},
      {"0  cat\n2  fox\n5  owl", "cat||fox|||owl"},
      {"0 cat\n9 owl", "cat|||||||||owl"},
      {"1 cat\n2 dog\n4 owl", "|cat|dog||owl"},
      {"2:dog\n1:cat\n3:fox", "cat|dog|fox"},
      {"0 background\n2 dog\n1 cat", "cat|dog"},
      {"dog,1\ncat,0", "cat|dog"},
      {"1 50 mm lens\n0 35 mm camera", "35 mm camera|50 mm lens"},
      {"1 7\n0 3", "3|7"},
      // These numbers belong to the labels.
      {"35 mm camera\n4 wheel drive\n50 mm lens", "35 mm camera|4 wheel drive|50 mm lens"},
      {"2\n0\n1", "2|0|1"},
      {"1 star\n2 stars\n3 stars", "1 star|2 stars|3 stars"},
      {"1 cent\n2 cents\n5 cents\n10 cents", "1 cent|2 cents|5 cents|10 cents"},
      {"0 fingers\n1 finger\n2 fingers\n3 fingers", "0 fingers|1 finger|2 fingers|3 fingers"},
      {"0.5 mm\n1.5 mm", "0.5 mm|1.5 mm"},
      {"4:3\n16:9", "4:3|16:9"},
      {"0-2\n3-9\n10-19", "0-2|3-9|10-19"},
      {"class 0\nclass 1", "class 0|class 1"},
      {"cat\n1 euro\ndog", "cat|1 euro|dog"},
  };
  for (const auto& [file, labels] : cases) {
    const Result<Labels> read = labels_of(file, std::ssize(split(labels, '|')));
    EXPECT_EQ(read ? join(read->by_class, "|") : read.error().message, labels);
  }
}

TEST(Labels, AFileThatIsAmbiguousOrForAnotherModelIsRefused) {
  const struct {
    const char* file;
    int64_t classes;
    const char* message;
  } cases[] = {
      {"cat\ndog", 3, "it has 2 labels, but the output has 3 values"},
      {"", 3, "it has 0 labels"},
      {"0 cat\n1 dog\n\n1 fox\n3 owl", 4, "lines 2 and 4 both have index 1"},
      {"0 cat\n3 owl\ndog\n2 fox", 4, "line 3, 'dog', has no index"},
      {"cat\n1,dog\n3,owl\n2,fox", 4, "line 1, 'cat', has no index"},
      {"0 cat\n1 dog\n2 fox\n7 owl", 4, "line 4 has index 7"},
      {"0 cat\n1 dog", 3, "its indices end at 1, but the output has 3 values"},
      {"0 cat\n2 dog", 1001, "its indices end at 2"},
      {"2 stars\n1 star\n3 stars", 3, "may be an index or part of the label"},
      {"class 0\nclass 2\nclass 1", 3, "may be an index or part of the label"},
  };
  for (const auto& [file, classes, message] : cases)
    EXPECT_THAT(error_of(labels_of(file, classes)), HasSubstr(message));
}

TEST(Labels, TheyGoToTheOutputThatTheyFit) {
  const int64_t sizes[] = {400, 1, 4};
  EXPECT_EQ(must(parse_labels(as_bytes("3 owl\n0 cat"), sizes)).by_class.size(), 4);
}

}  // namespace
}  // namespace tegula::testing
