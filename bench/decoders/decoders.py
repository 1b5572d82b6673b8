"""Checks and times language and speech models, and prints Markdown tables."""

import argparse

from greedy import check_greedy_tokens
from quality import check_same_bits, print_quality
from races import print_races
from speech import print_speech


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="of tokens, bits, quality, speed and speech")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--lengths", type=int, nargs="+", default=[128, 2048])
    given = parser.parse_args()
    parts = {
        "tokens": check_greedy_tokens,
        "bits": check_same_bits,
        "quality": print_quality,
        "speed": lambda: print_races(given.rounds, given.lengths),
        "speech": print_speech,
    }
    for name in given.parts or parts:
        parts[name]()
        print()


if __name__ == "__main__":
    main()
