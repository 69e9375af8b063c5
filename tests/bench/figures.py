"""Medians, spread and targets."""

import statistics

MISSED = []


def alternate(rounds, sides):
    """Measures each side once a round, in an order that reverses. Returns the results by side."""
    results = {name: [] for name in sides}
    for number in range(rounds):
        for name in list(sides)[:: 1 if number % 2 else -1]:
            results[name].append(sides[name]())
    return results


def spread(values, scale=1.0):
    def shown(value):
        return f"{value * scale:,.{0 if value * scale >= 100 else 1 if value * scale >= 10 else 2}f}"

    return f"{shown(statistics.median(values))} ({shown(min(values))} to {shown(max(values))})"


def heading(title, *columns):
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def verdict(name, is_met, target):
    if not is_met:
        MISSED.append(name)
    return target if is_met else f"{target}: **missed**"


def ratio(name, above, below, at_least=None, at_most=None):
    """Two cells: the ratios of results from the same round, and their target."""
    ratios = [one / other for one, other in zip(above, below, strict=True)]
    median = statistics.median(ratios)
    if at_least:
        return spread(ratios), verdict(name, median >= at_least, f"at least {at_least}")
    return spread(ratios), verdict(name, median <= at_most, f"at most {at_most}") if at_most else "none"


def reached(name, above, below, floor, aim):
    """Three cells: the ratios, the floor under which the run fails, and an aim, which fails nothing."""
    ratios, held = ratio(name, above, below, at_least=floor)
    median = statistics.median(one / other for one, other in zip(above, below, strict=True))
    return ratios, held.removeprefix("at least "), f"{aim}{'' if median >= aim else ', not reached'}" if aim else "none"
