"""Which points are worth their hardware."""

from collections.abc import Sequence

from .tables import Row


def cycles(row: Row) -> int:
    return int(row["total"]["running_cycles"])


def comparable(rows: Sequence[Row]) -> list[Row]:
    """Of one model's points. One that leaves more layers to the host does not count their cost."""
    done = [row for row in rows if "total" in row and cycles(row) > 0]
    fewest = min((row["host_layers"] for row in done), default=0)
    return [row for row in done if row["host_layers"] == fewest]


def front(rows: Sequence[Row], resources: Sequence[str]) -> list[Row]:
    """Those that no other beats in cycles or a resource while it is no worse in the rest."""

    def costs(row: Row) -> tuple[int, ...]:
        return (cycles(row), *(row[key] for key in resources))

    # In this order, whatever beats a point comes before it.
    best: set[tuple[int, ...]] = set()
    for own in sorted(set(map(costs, rows))):
        if not any(all(a <= b for a, b in zip(other, own, strict=True)) for other in best):
            best.add(own)
    return [row for row in rows if costs(row) in best]


def by_model(rows: Sequence[Row]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row["model"], []).append(row)
    return groups


def mark(rows: Sequence[Row]) -> None:
    """Gives each point that has a total the key `pareto`."""
    for row in rows:
        if "total" in row:
            row["pareto"] = False
    for own in by_model(rows).values():
        for row in front(comparable(own), ("cores", "on_chip_bytes")):
            row["pareto"] = True
