"""Hands over to the programs that lie in this package."""

import os
import sys
from pathlib import Path


def _hand_over(program: str) -> None:
    os.execv(Path(__file__).with_name(program), [program, *sys.argv[1:]])


def main() -> None:
    _hand_over("tegula")


def dla_aot_splitter() -> None:
    _hand_over("dla_aot_splitter")


def emulator() -> None:
    _hand_over("tegula-emulator")


if __name__ == "__main__":
    main()
