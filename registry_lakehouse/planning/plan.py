"""What is out of date, from the landing manifests and the ledger alone. No engine starts."""

import datetime as dt
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.ingest.geocoding.services import service_for
from registry_lakehouse.ingest.geocoding.store import Store
from registry_lakehouse.ingest.snapshots import Snapshot, date_of, list_snapshots
from registry_lakehouse.lake.identity import check_format
from registry_lakehouse.lake.ledger import Entry, Ledger, Step
from registry_lakehouse.planning.code_versions import digest, history_version, recipe
from registry_lakehouse.planning.editions import standing
from registry_lakehouse.planning.pairing import paired_side
from registry_lakehouse.publish.target import Target
from registry_lakehouse.settings import Settings

STAGES = ("bronze", "silver", "geocode", "gold")
LINKS = "links"
SITE = "site"
RESTORE = "restore"
WITHDRAWAL = "withdrawal"


@dataclass(frozen=True, order=True)
class Partition:
    month: dt.date
    country: str

    def __str__(self) -> str:
        return f"{self.country} {self.month:%Y-%m}"


@dataclass(frozen=True)
class Task:
    """One run's work: a partition from its first out-of-date stage on, or a stage alone."""

    partition: Partition | None
    stages: tuple[str, ...]
    # Differs whenever the work does, also when a file changes back to earlier bytes.
    key: str

    def __str__(self) -> str:
        name = str(self.partition or self.stages[0])
        return f"{name} {LINKS}" if LINKS in self.stages else name


class Plan:
    def __init__(self, settings: Settings) -> None:
        check_format(settings.root_path)
        self.settings = settings
        self.contracts = load_contracts(settings.contracts)
        self.ledger = Ledger(settings.root_path)
        self._recipes: dict[tuple[str, ...], str] = {}
        self._found: dict[str, list[str]] = {}
        # A rebuild lifts this, to take in the side files that came late.
        self.keeps_pairings = True

    @cached_property
    def landed(self) -> dict[str, list[Snapshot]]:
        return {s: list_snapshots(self.settings.root_path, s) for s in self.contracts}

    def forget_landing(self) -> None:
        self.__dict__.pop("landed", None)

    def unfinished(self) -> list[Entry]:
        """The restores and withdrawals that are under way, or were killed."""
        latest = self.ledger.latest(RESTORE) + self.ledger.latest(WITHDRAWAL)
        return [entry for entry in latest if entry.outcome == "started"]

    @property
    def is_synthetic(self) -> bool:
        return any(s.manifest.synthetic for landed in self.landed.values() for s in landed)

    def snapshots(self, country: str) -> list[Snapshot]:
        """The register's own snapshots, oldest first."""
        return self.landed[self.contracts.register(country).source]

    def snapshots_in(self, partition: Partition) -> list[Snapshot]:
        return [s for s in self.snapshots(partition.country) if s.month == partition.month]

    def side_snapshots(self, snapshot: Snapshot, *, afresh: bool = False) -> list[Snapshot]:
        """One of each side file. The pairing is fixed once a later snapshot is loaded."""
        if not (contracts := self.contracts.side_files(self.country_of(snapshot))):
            return []
        load = self._snapshot_step("silver", snapshot, "")
        # Also a load that was taken back since, so that it comes out the same when it is repeated.
        ever = self.ledger.ever_done(load)
        ids = ever.details.get("side_files", {}) if ever else {}
        loaded = {source: date_of(side) for source, side in ids.items()}
        is_fixed = self.keeps_pairings and not afresh and self.ledger.last_done(load)
        sides = []
        for contract in contracts:
            landed, date = self.landed[contract.source], loaded.get(contract.source)
            if is_fixed and self.is_overtaken(snapshot):
                sides += [side for side in landed if side.date == date]
            elif side := paired_side(landed, snapshot.date, contract.grace_days, date):
                sides.append(side)
        return sides

    def reference_snapshots(self) -> list[Snapshot]:
        return [s for c in self.contracts.references for s in self.landed[c.source][-1:]]

    def accepted_reference(self, source: str) -> str | None:
        """The id of the last snapshot that went into a gazetteer and is still in bronze."""
        decoded = {e.snapshot_date for e in self.ledger.done("bronze", None) if e.source == source}
        withdrawn = {
            e.snapshot: e.sequence
            for e in self.ledger.entries
            if e.stage == WITHDRAWAL and e.source == source
        }
        for entry in reversed(self.ledger.entries):
            if entry.stage == "gazetteer" and entry.outcome == "done":
                snapshot = self.references_of(entry).get(source)
                is_kept = snapshot and date_of(snapshot) in decoded
                if is_kept and withdrawn.get(snapshot, 0) < entry.sequence:
                    return snapshot
        return None

    def references_of(self, gazetteer: Entry) -> dict[str, str]:
        """By source, the snapshots that it was made from. Format 1 only shows their decoding."""
        if "snapshots" in gazetteer.details:
            return dict(gazetteer.details["snapshots"])
        decoded = (e for e in self.ledger.entries if e.stage == "bronze" and not e.country_code)
        return {
            str(entry.source): str(entry.snapshot)
            for entry in decoded
            if entry.outcome == "done" and entry.sequence < gazetteer.sequence
        }

    def version(self, country: str) -> str:
        sides = self.contracts.side_files(country)
        return history_version(self.contracts.register(country), *sides)

    def country_of(self, snapshot: Snapshot) -> str:
        return str(self.contracts[snapshot.source].country)

    def accepted(self, country: str) -> list[Entry]:
        """The loads that history is made of, oldest first."""
        return self.ledger.done("silver", country)

    def last_accepted_in(self, partition: Partition) -> Entry | None:
        of_month = [e for e in self.accepted(partition.country) if e.month == partition.month]
        return of_month[-1] if of_month else None

    def is_overtaken(self, snapshot: Snapshot) -> bool:
        """Whether history has moved past this snapshot's date."""
        accepted = self.accepted(self.country_of(snapshot))
        return bool(accepted) and (accepted[-1].snapshot_date or dt.date.min) > snapshot.date

    def is_approved(self, snapshot: Snapshot) -> bool:
        approval = self.ledger.last_done(self.approval_step(snapshot))
        return approval is not None and approval.snapshot == snapshot.id

    def unaccepted_sides(self, snapshot: Snapshot) -> list[str]:
        """The sources of its side files that landed after it was approved."""
        approval = self.ledger.last_done(self.approval_step(snapshot))
        if approval is None or "side_files" not in approval.details:
            return []
        seen = approval.details["side_files"]
        return [
            s.source for s in self.side_snapshots(snapshot) if s.id not in seen.get(s.source, ())
        ]

    def approval_step(self, snapshot: Snapshot) -> Step:
        return self._snapshot_step("approval", snapshot, snapshot.id)

    def bronze_step(self, snapshot: Snapshot) -> Step:
        return self._snapshot_step(
            "bronze", snapshot, snapshot.id, self._recipe("bronze", snapshot.source)
        )

    def silver_step(self, snapshot: Snapshot) -> Step:
        files = [snapshot, *self.side_snapshots(snapshot)]
        sources = [file.source for file in files]
        return self._snapshot_step(
            "silver",
            snapshot,
            digest(*(file.id for file in files)),
            self._recipe("bronze", *sources),
            self._recipe("silver", *sources),
            self.is_approved(snapshot) and not self.unaccepted_sides(snapshot),
        )

    def gazetteer_step(self) -> Step:
        inputs = digest(*(snapshot.id for snapshot in self.reference_snapshots()))
        references = [contract.source for contract in self.contracts.references]
        registers = [self.contracts.register(c).source for c in self.contracts.countries]
        recipes = self._recipe("bronze", *references), self._recipe("geocode", *registers)
        limits = (contract.digest("quality") for contract in self.contracts.references)
        approved = map(self.is_approved, self.reference_snapshots())
        fingerprint = digest(inputs, *recipes, *limits, *approved)
        return Step(stage="gazetteer", inputs=inputs, fingerprint=fingerprint)

    def gazetteer(self) -> Entry | None:
        return next(iter(self.ledger.done("gazetteer", None)), None)

    def month_step(self, stage: str, partition: Partition, upstream: Entry) -> Step:
        """The geocode or gold step that follows the entry of the stage before it."""
        made_with = [self._recipe(stage, self.contracts.register(partition.country).source)]
        if stage == "geocode" and (gazetteer := self.gazetteer()):
            made_with.append(gazetteer.fingerprint)
        if stage == "geocode":
            made_with += self._geocoding_results(partition.country)
        # Gold fills the queue, so a service that has been switched on need not wait for a load.
        if stage == "gold" and (service := service_for(partition.country, self.settings)):
            made_with.append(service.name)
        return Step(
            stage=stage,
            country_code=partition.country,
            month=partition.month,
            inputs=upstream.fingerprint,
            fingerprint=digest(upstream.fingerprint, *made_with),
        )

    def newest_loads(self) -> dict[str, Entry]:
        return {c: loads[-1] for c in self.contracts.countries if (loads := self.accepted(c))}

    def linked_countries(self, loaded: Collection[str]) -> list[str]:
        """Those that have links to make when these are loaded."""
        with_branches = [c for c in loaded if self.contracts.register(c).links.has_branches]
        return with_branches if len(loaded) > 1 else []

    def links_step(self, country: str) -> Step:
        """Another country's new month changes nothing here, so that it touches only its own."""
        own = [(load.fingerprint, load.sequence) for load in self.accepted(country)[-1:]]
        inputs = digest(*own, *self.newest_loads())
        registers = (self.contracts.register(c).source for c in self.contracts.countries)
        fingerprint = digest(inputs, self._recipe(LINKS, *registers))
        return Step(stage=LINKS, country_code=country, inputs=inputs, fingerprint=fingerprint)

    def links_task(self, partition: Partition) -> Task:
        return Task(partition, (LINKS,), self._task_key([self.links_step(partition.country)]))

    def site_step(self) -> Step:
        # By sequence too, since an erasure makes gold again from the same fingerprints.
        entries = standing(self.ledger, self.contracts.countries).entries
        inputs = digest(*((entry.fingerprint, entry.sequence) for entry in entries))
        return Step(stage=SITE, inputs=inputs, fingerprint=digest(inputs, *self.site_recipe()))

    def site_recipe(self) -> tuple[object, ...]:
        chosen = (value for name, value in self.settings if name.startswith(SITE))
        return self._recipe(SITE, *self.contracts), *chosen

    def site_task(self) -> Task:
        return Task(None, (SITE,), self._task_key([self.site_step()]))

    def settled(self, step: Step) -> Entry | None:
        """The entry that makes another attempt at exactly this step pointless."""
        last = self.ledger.last(step)
        is_same = last is not None and last.is_final and last.fingerprint == step.fingerprint
        return last if is_same else None

    def pending_snapshots(self, country: str) -> list[Snapshot]:
        """New data is always due. New code or contracts are taken up at the end of history."""
        pending: list[Snapshot] = []
        for snapshot in reversed(self.snapshots(country)):
            step = self.silver_step(snapshot)
            last = self.ledger.last(step)
            if self.settled(step):
                continue
            has_new_data = last is None or not last.is_final or last.inputs != step.inputs
            is_about_to_be_overtaken = bool(pending) and last and last.outcome == "done"
            if has_new_data or not (self.is_overtaken(snapshot) or is_about_to_be_overtaken):
                pending.append(snapshot)
        return pending[::-1]

    def tasks(self, countries: Iterable[str] = ()) -> list[Task]:
        """The gazetteer first, then partitions, oldest first, their links, and last the site."""
        chosen = list(countries or self.contracts.countries)
        found = [task for country in chosen for task in self._country_tasks(country)]
        found.sort(key=lambda task: task.partition or ())
        found += self._links_tasks(chosen, found)
        gazetteer = self.gazetteer_step()
        has_files = self.reference_snapshots() or self.ledger.last(gazetteer)
        if has_files and not self.settled(gazetteer):
            found.insert(0, Task(None, ("gazetteer",), self._task_key([gazetteer])))
        return [*found, self.site_task()] if self._is_site_due() else found

    def _links_tasks(self, chosen: list[str], earlier: list[Task]) -> list[Task]:
        """Of the chosen countries, and of any that point to one of them that has lost units."""
        loads = self.newest_loads()
        loading = {t.partition.country for t in earlier if t.partition and t.stages == STAGES}
        tasks = []
        for country in self.linked_countries(loads):
            step, month = self.links_step(country), loads[country].month
            causes = self._reduced_since(step)
            if causes or not self.settled(step):
                causes.add(country)
            if month and country not in loading and not causes.isdisjoint(chosen):
                tasks.append(self.links_task(Partition(month, country)))
        return tasks

    def _reduced_since(self, step: Step) -> set[str]:
        """The countries that these links were read from, and that had a restore or erasure."""
        if (links := self.ledger.ever_done(step)) is None:
            return set()
        read = [str(links.country_code), *links.details["searched"]]
        # A country that loses its first snapshot takes back every country's links.
        return {
            country
            for country in (read if self.ledger.last_done(step) else self.contracts.countries)
            for stage in (RESTORE, "erasure")
            if any(entry.sequence > links.sequence for entry in self.ledger.done(stage, country))
        }

    def _is_site_due(self) -> bool:
        has_been_published = bool(self.ledger.done(SITE, None))
        if not (has_been_published or standing(self.ledger, self.contracts.countries).editions):
            return False
        if last := self.settled(self.site_step()):
            # A site that cannot be reached is for its own step to report.
            with suppress(LakehouseError):
                return bool(Target(self.settings).release() != last.details["release"])
        return True

    def _country_tasks(self, country: str) -> list[Task]:
        pending = self.pending_snapshots(country)
        tasks = []
        for month in {snapshot.month for snapshot in pending}:
            steps = [self.silver_step(snapshot) for snapshot in pending if snapshot.month == month]
            # A month that failed because an earlier one was missing is new work once that loads.
            key = digest(self._task_key(steps), *(e.sequence for e in self.accepted(country)[-1:]))
            tasks.append(Task(Partition(month, country), STAGES, key))
        loads = {entry.month: entry for entry in self.accepted(country) if entry.month}
        newest = max([*loads, *(snapshot.month for snapshot in pending)], default=None)
        for month in loads.keys() - {snapshot.month for snapshot in pending}:
            partition = Partition(month, country)
            if step := self._first_stale_step(partition, loads[month], month == newest):
                stages = STAGES[STAGES.index(step.stage) :]
                tasks.append(Task(partition, stages, self._task_key([step])))
        return tasks

    def _first_stale_step(self, partition: Partition, load: Entry, is_newest: bool) -> Step | None:
        upstream = load
        for stage in ("geocode", "gold"):
            step = self.month_step(stage, partition, upstream)
            last = self.ledger.last(step)
            if last is None or last.outcome != "done" or last.sequence < upstream.sequence:
                return step
            if is_newest and last.fingerprint != step.fingerprint:
                return step
            upstream = last
        return None

    def _geocoding_results(self, country: str) -> list[str]:
        """A digest of their files' names, if there are any."""
        if country not in self._found:
            names = Store(self.settings.root_path, country).result_files()
            self._found[country] = [digest(*names)] if names else []
        return self._found[country]

    def _task_key(self, steps: list[Step]) -> str:
        finals = (self.ledger.last_final(step) for step in steps)
        return digest(*(s.fingerprint for s in steps), *(e.sequence for e in finals if e))

    def _snapshot_step(
        self, stage: str, snapshot: Snapshot, inputs: str, *made_with: object
    ) -> Step:
        return Step(
            stage=stage,
            country_code=self.contracts[snapshot.source].country,
            month=snapshot.month,
            source=snapshot.source,
            snapshot_date=snapshot.date,
            snapshot=snapshot.id,
            inputs=inputs,
            fingerprint=digest(inputs, *made_with),
        )

    def _recipe(self, stage: str, *sources: str) -> str:
        key = (stage, *sources)
        if key not in self._recipes:
            self._recipes[key] = recipe(stage, *(self.contracts[source] for source in sources))
        return self._recipes[key]
