"""The measurements as Markdown. Every figure is a median, and a ratio is one of two medians."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from statistics import median

from benchmarks.lookup import CLIENT_MINUTES
from benchmarks.results import Sample, Step

Row = Sequence[str]
# What was measured, and in how many runs.
Finding = tuple[str, str]
Figure = Callable[[Sample], float]

_MISSING = ("not measured", "0")
_WHOLE: Figure = attrgetter("seconds")


class Report:
    def __init__(self, samples: Sequence[Sample], scale: float) -> None:
        self._samples, self._scale = samples, scale

    def markdown(self) -> str:
        stages = list(dict.fromkeys(_stage(step) for s in self._samples for step in s.steps))
        hardware = "; ".join(dict.fromkeys(sample.hardware for sample in self._samples))
        commits = ", ".join(dict.fromkeys(sample.commit for sample in self._samples))
        sections = [
            f"Medians, at scale {self._scale:g} unless stated. {hardware}. Code: {commits}.",
            _table(("Measure", "Measured", "Must", "Aim", "Runs"), self.targets()),
            _table(
                ("Scale", "Scenario", "Seconds", "Peak memory", "Peak disk", "Final disk", "Runs"),
                self._resources(),
            ),
            "Seconds a stage. `reference` is GeoNames; `other` is start-up and orchestration.",
            _table(("Scale", "Scenario", *stages, "other"), self._stages(stages)),
            _table(
                ("Scale", "Country", "DuckDB rows", "Silver rows", "Rejected", "Within rejected"),
                self.row_counts(),
            ),
        ]
        return "\n\n".join(sections)

    def targets(self) -> list[Row]:
        first, second = self._of("month 1"), self._of("month 2")
        monthly = {country for sample in second for country in sample.countries}
        rows = [
            (
                "A 2% month, from `land` to the site, against the DuckDB script, at scale 1",
                _ratio(self._of("month 2", 1), self._of("baseline", 1)),
                "2.5×",
                "1×",
            ),
            (
                "The same month against the first load of the same registers",
                _ratio(second, first, bottom=lambda sample: sample.seconds_for(monthly)),
                "0.5×",
                "0.25×",
            ),
            (
                "First load, from `land` through silver, against the script, at scale 1",
                _ratio(
                    self._of("month 1", 1),
                    self._of("baseline", 1),
                    top=attrgetter("through_silver"),
                ),
                "3×",
                "1.5×",
            ),
            ("Growth of bronze, silver and gold in that month", self._growth(), "10%", "4%"),
            (
                "An Estonian day of 0.1% change against its first load, at scale 1",
                _ratio(self._of("day 2", 1), self._of("day 1", 1)),
                "0.35×",
                "0.15×",
            ),
            (
                "The 60th daily release against the second",
                _ratio(self._of("day 60"), self._of("day 2")),
                "1.2×",
                "1×",
            ),
            (
                "Whole run against the `spark` engine",
                _ratio(first, self._of("spark")),
                "1/3",
                "1/4",
            ),
            (
                "The sixth month against the second",
                _ratio(self._of("month 6"), second),
                "1.15×",
                "1×",
            ),
            (
                "Only Estonia changed, against all monthly registers",
                _ratio(self._of("estonia"), second),
                "1/8",
                "1/20",
            ),
            (
                "Nothing changed",
                self._idle(),
                "no engine started, nothing written",
                "under a second",
            ),
            *self._questions(),
            (
                '`check` of 10,000 names against `sql "SELECT 1"`, at scale 1',
                _ratio(self._of("names", 1), self._of("sql", 1)),
                "60×",
                "",
            ),
            (
                "`search` at scale 1 against scale 0.1",
                _ratio(self._of("search", 1), self._of("search", 0.1)),
                "2×",
                "",
            ),
            *(
                (
                    f"The lookup app's {what}, 95th percentile, against `show`, at scale 1",
                    _ratio(self._of(f"lookup {what}", 1), self._of("show", 1)),
                    "1/10",
                    "",
                )
                for what in ("page", "neighbours", "search")
            ),
            ("Its memory after each minute of eight clients", self._app_memory(), "Level", ""),
            *(
                (
                    f"Time from scale {small:g} to {large:g}",
                    _ratio(self._of("month 1", large), self._of("month 1", small)),
                    "11×",
                    "10×",
                )
                for small, large in ((0.01, 0.1), (0.1, 1))
            ),
            ("Scale 1, two months: peak memory", self._two_months_memory(), "8 GB", "4 GB"),
            ("`land` of a JSON array: peak memory", self._landing("no_entities"), "500 MB", ""),
            (
                "`land` of a zipped CSV: peak memory",
                self._landing("fr_establishments"),
                "500 MB",
                "",
            ),
        ]
        return [(name, found, must, aim, runs) for name, (found, runs), must, aim in rows]

    def row_counts(self) -> Iterator[Row]:
        """Whether the DuckDB script and the product did the same amount of work."""
        for scale in sorted({sample.scale for sample in self._samples}):
            baselines, loads = self._of("baseline", scale), self._of("month 1", scale)
            if not (baselines and loads):
                continue
            for country, kept in sorted(loads[-1].rows.items()):
                written, rejected = baselines[-1].rows.get(country, 0), loads[-1].rejected[country]
                verdict = "yes" if abs(written - kept) <= rejected else "**no**"
                yield f"{scale:g}", country, f"{written:,}", f"{kept:,}", f"{rejected:,}", verdict

    def _of(self, name: str, scale: float | None = None) -> list[Sample]:
        return [s for s in self._samples if (s.name, s.scale) == (name, scale or self._scale)]

    def _groups(self) -> list[tuple[tuple[float, str], list[Sample]]]:
        groups = defaultdict(list)
        for sample in self._samples:
            groups[sample.scale, sample.name].append(sample)
        return sorted(groups.items())

    def _questions(self) -> Iterator[tuple[str, Finding, str, str]]:
        checked = [sum(run.rows.values()) for run in self._of("check")]
        for command, what, must in (
            ("show", "one company", "2×"),
            ("check", f"{min(checked):,} ids" if checked else "a list", "4×"),
            ("search", "a mistyped name in all countries", "4×"),
        ):
            found = _ratio(self._of(command), self._of("sql"))
            yield f'`{command}` of {what}, against `sql "SELECT 1"`', found, must, ""

    def _growth(self) -> Finding:
        months = self._of("tables 1"), self._of("tables 2")
        if not all(months):
            return _MISSING
        before, after = (median(run.final_disk for run in runs) for runs in months)
        return f"{after / before - 1:.1%} ({_size(before)} to {_size(after)})", str(len(months[1]))

    def _idle(self) -> Finding:
        if not (runs := self._of("idle")):
            return _MISSING
        engine = "engine imported" if any(run.engine_imported for run in runs) else "no engine"
        written = max(run.files_written or 0 for run in runs)
        return (
            f"{median(map(_WHOLE, runs)):.2f} s, {engine}, {written} files written",
            f"{len(runs)}",
        )

    def _app_memory(self) -> Finding:
        minutes = [self._of(f"lookup clients {n}", 1) for n in range(1, CLIENT_MINUTES + 1)]
        if not all(minutes):
            return _MISSING
        sizes = (f"{median(run.peak_memory for run in runs) / 1e6:,.0f}" for runs in minutes)
        return f"{'; '.join(sizes)} MB", str(len(minutes[-1]))

    def _two_months_memory(self) -> Finding:
        months = self._of("month 1", 1), self._of("month 2", 1)
        if not all(months):
            return _MISSING
        peak = max(median(run.peak_memory for run in runs) for runs in months)
        return _size(peak), str(min(map(len, months)))

    def _landing(self, source: str) -> Finding:
        if not (runs := self._of(f"land {source}", 1)):
            return _MISSING
        peak = median(run.peak_memory for run in runs)
        return f"{_size(peak)} for {_size(runs[-1].unpacked or 0)} unpacked", str(len(runs))

    def _resources(self) -> Iterator[Row]:
        for (scale, name), runs in self._groups():
            sizes = (
                _size(median(map(attrgetter(size), runs)))
                for size in ("peak_memory", "peak_disk", "final_disk")
            )
            yield f"{scale:g}", name, f"{median(map(_WHOLE, runs)):.2f}", *sizes, str(len(runs))

    def _stages(self, stages: Sequence[str]) -> Iterator[Row]:
        for (scale, name), runs in self._groups():
            if runs[0].steps:
                seconds = [median(_stage_seconds(run, stage) for run in runs) for stage in stages]
                other = median(run.outside_steps for run in runs)
                yield f"{scale:g}", name, *(f"{figure:.1f}" for figure in (*seconds, other))


def _ratio(
    tops: Sequence[Sample], bottoms: Sequence[Sample], top: Figure = _WHOLE, bottom: Figure = _WHOLE
) -> Finding:
    if not (tops and bottoms):
        return _MISSING
    above, below = median(map(top, tops)), median(map(bottom, bottoms))
    ratio = f"{above / below:.2f}×" if above * 4 > below else f"1/{below / above:.1f}"
    return f"{ratio} ({above:.1f} s against {below:.1f} s)", f"{len(tops)} and {len(bottoms)}"


def _stage(step: Step) -> str:
    is_reference = not step.country and step.stage in ("land", "bronze", "gazetteer")
    return "reference" if is_reference else step.stage


def _stage_seconds(sample: Sample, stage: str) -> float:
    return sum(step.seconds for step in sample.steps if _stage(step) == stage)


def _size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _table(header: Row, rows: Iterable[Row]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
