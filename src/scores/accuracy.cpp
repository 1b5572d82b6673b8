#include "scores/accuracy.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"

namespace tegula::scores {

Result<AccuracyCounter> AccuracyCounter::create(std::span<const std::string> truth,
                                                std::vector<std::string> labels, int64_t classes,
                                                bool prefers_indices) {
  AccuracyCounter counter;
  TG_ASSIGN(counter.match_,
            data::match_classes({truth.begin(), truth.end()}, labels, classes, prefers_indices));
  for (const std::string& name : truth) counter.truth_.push_back(counter.match_.by_name.at(name));
  counter.labels_ = std::move(labels);
  counter.classes_ = classes;
  return counter;
}

void AccuracyCounter::add(std::span<const double> scores) {
  if (scores.size() == 1) return lone_scores_.push_back(scores[0]);
  guesses_.push_back(highest_of(scores, kTopClasses));
}

int64_t AccuracyCounter::right_answers(int64_t shift, size_t guesses) const {
  int64_t right = 0;
  for (size_t i = 0; i < guesses_.size(); ++i) {
    const std::span<const Ranked> own = guesses_[i];
    right += std::ranges::count(own.first(std::min(guesses, own.size())), truth_[i] + shift,
                                &Ranked::index);
  }
  return right;
}

// A model that was trained with another order gives each class one answer, but not its own.
Status AccuracyCounter::check_order() const {
  std::map<int64_t, std::map<int64_t, int64_t>> answers;
  for (size_t i = 0; i < guesses_.size(); ++i) {
    if (!guesses_[i].empty()) ++answers[truth_[i]][guesses_[i][0].index];
  }
  std::map<int64_t, int64_t> reordered;  // By answer: how often one class can claim it.
  std::string example;
  for (const auto& [name, index] : match_.by_name) {
    if (answers[index].empty()) continue;
    const auto [usual, count] =
        *std::ranges::max_element(answers[index], {}, [](const auto& pair) { return pair.second; });
    reordered[usual] = std::max(reordered[usual], count);
    if (usual != index && example.empty()) {
      example = fmt::format("'{}' is class {} in sorted order, but the model mostly calls it {}",
                            printable(name), index, usual);
    }
  }
  int64_t right = 0;
  for (const auto& [answer, count] : reordered) right += count;
  // Chance alone lets a few samples of each class agree.
  constexpr int64_t kFewestPerClass = 3;
  const int64_t samples = std::ssize(guesses_);
  if (samples < kFewestPerClass * std::ssize(answers) || 3 * right < 2 * samples ||
      10 * (right - right_answers(0, 1)) < samples)
    return {};
  return fail(
      "its classes are not in the model's order: {}. Give the model's classes with " TG_OPTION(
          "labels") ", or call each by its index",
      example);
}

Result<Accuracy> AccuracyCounter::build() && {
  if (!lone_scores_.empty()) {
    const auto [low, high] = std::ranges::minmax(lone_scores_);
    for (const double score : lone_scores_) {
      guesses_.push_back(std::isnan(score)
                             ? std::vector<Ranked>()
                             : highest_of(std::array{dividing_score(low, high), score}, 2));
    }
  }
  if (match_.is_by_order) TG_TRY(check_order());
  Accuracy accuracy{.note = match_.note};
  if (match_.are_indices && data::has_background(labels_, classes_) &&
      std::ranges::max(truth_) + 1 < classes_ && right_answers(1, 1) > 2 * right_answers(0, 1)) {
    accuracy.note =
        "the answers show that its indices leave out the model's background, so its 0 is class 1";
    for (int64_t& index : truth_) ++index;
  }
  const auto samples = static_cast<double>(truth_.size());
  accuracy.top1 = static_cast<double>(right_answers(0, 1)) / samples;
  accuracy.top5 = static_cast<double>(right_answers(0, kTopClasses)) / samples;
  std::map<int64_t, Accuracy::Class> classes;
  for (size_t i = 0; i < truth_.size(); ++i) {
    Accuracy::Class& own = classes[truth_[i]];
    ++own.samples;
    if (!guesses_[i].empty() && guesses_[i][0].index == truth_[i]) ++own.top1;
  }
  for (const auto& [name, index] : match_.by_name) {
    if (!match_.are_indices) classes[index].label = name;
  }
  for (auto& [index, own] : classes) {
    own.index = index;
    own.top1 /= static_cast<double>(own.samples);
    if (!labels_.empty()) own.label = labels_[index];
    accuracy.classes.push_back(std::move(own));
  }
  return accuracy;
}

}  // namespace tegula::scores
