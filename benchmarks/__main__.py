"""Time every feature through each interface that offers it, with peak memory, as one table.

    python -m benchmarks [--quick] [--ads 1000 100000] [--only search report] [--through CLI MCP]

Each step is timed once. Commands and notebooks are timed whole, from a cold start. Memory is the sum over
the processes that do the work. `benchmarks.inputs.stores` builds the stores on first use, and keeps them.
They take 7 GB of disk, and a run as much again. A dash marks a step that was left out at that size.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.suite.features import USES, Use
from benchmarks.suite.interfaces import Bench
from benchmarks.suite.measuring import LEFT_OUT, Figures, measured

SIZES = [1_000, 100_000, 1_000_000]
QUICK = {"ads": [1_000], "only": ["frames", "sql", "explain", "export", "report"], "through": ["Python"]}


def main() -> None:
    options = _options()
    uses = [use for use in USES if use.feature in options.only and use.interface in options.through]
    faults = []
    if on_stores := [use for use in uses if use.needs_store]:
        faults += _table(on_stores, _stores(options.stores, options.ads), options)
    if others := [use for use in uses if not use.needs_store]:
        faults += _table(others, {0: Path()}, options)
    if faults:
        raise SystemExit("\n" + "\n".join(faults))


def _table(uses: list[Use], stores: dict[int, Path], options: argparse.Namespace) -> list[str]:
    """Print a row for each step, with a column for each store. Returns what failed."""
    headings = {size: f"{size:,} ads" if size else "no store" for size in stores}
    print("\n" + _line("feature", "through", "step", [*headings.values()]))
    faults = []
    with tempfile.TemporaryDirectory() as scratch:
        for use in uses:
            rows: dict[str, dict[int, str]] = {}
            for size, store in stores.items():
                with tempfile.TemporaryDirectory(dir=scratch) as folder:
                    try:
                        bench = Bench(store, size, Path(folder))
                        for step, figures in measured(use, bench, options.memory * 1e9):
                            rows.setdefault(step, {})[size] = _cell(figures, options.cpu)
                    except RuntimeError as error:
                        faults.append(f"{use.feature} through {use.interface}, {headings[size]}: {error}")
            for step, cells in rows.items():
                shown = [cells.get(size, LEFT_OUT) for size in stores]
                print(_line(use.feature, use.interface, step, shown), flush=True)
    return faults


def _options() -> argparse.Namespace:
    features, interfaces = (
        [*dict.fromkeys(names)] for names in zip(*((u.feature, u.interface) for u in USES), strict=True)
    )
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true", help="a few features on the smallest store")
    parser.add_argument(
        "--ads", type=int, nargs="+", default=SIZES, help="the stores' sizes, in whole thousands"
    )
    parser.add_argument("--only", nargs="+", choices=features, default=features)
    parser.add_argument("--through", nargs="+", choices=interfaces, default=interfaces)
    parser.add_argument("--stores", type=Path, default="data/benchmarks", help="the folder that keeps them")
    parser.add_argument("--memory", type=float, default=6, metavar="GB", help="stop a step that takes more")
    parser.add_argument("--cpu", action="store_true", help="show CPU time, which a busy machine skews less")
    if parser.parse_args().quick:
        parser.set_defaults(**QUICK)
    options = parser.parse_args()
    if any(size < 1 or size % 1_000 for size in options.ads):
        parser.error("--ads takes whole thousands")
    return options


def _stores(folder: Path, sizes: list[int]) -> dict[int, Path]:
    from benchmarks.inputs.stores import kept

    folder.mkdir(parents=True, exist_ok=True)
    return {size: kept(folder.resolve(), size) for size in sizes}


def _line(feature: str, interface: str, step: str, cells: list[str]) -> str:
    return f"{feature:11}{interface:10}{step:22}{''.join(f'{cell:>21}' for cell in cells)}"


def _cell(figures: Figures | str, cpu: bool) -> str:
    if isinstance(figures, str):
        return figures
    seconds = figures.cpu_seconds if cpu else figures.seconds
    time = f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"
    return f"{time} {figures.peak_bytes / 1e6:6,.0f} MB"


if __name__ == "__main__":
    main()
