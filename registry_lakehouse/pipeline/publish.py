"""The last step: the site."""

from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.planning.code_versions import digest
from registry_lakehouse.planning.editions import site_contents
from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.publish.pages import front_files
from registry_lakehouse.publish.release import Release
from registry_lakehouse.publish.reuse import Reused
from registry_lakehouse.publish.target import Target
from registry_lakehouse.write_session import Facts, WriteSession


def site(session: WriteSession, s3: object = None) -> Entry:
    plan = session.plan

    def publish() -> Facts:
        target, front = Target(plan.settings), front_files(plan.settings)
        editions = _edition_keys(plan)
        reused = _unchanged(plan, target, editions)
        files = Release(
            session.lake, plan.contracts, plan.ledger, plan.is_synthetic, reused
        ).files()
        published = target.publish(front, files, s3)
        details = {"release": published.release, "files": len(files), "editions": editions}
        return {
            "bytes": sum(map(len, files.values())),
            "details": details | {"files_written": published.files_written},
        }

    return session.attempt(plan.site_step(), publish)


def _edition_keys(plan: Plan, *, as_if_newest: bool = False) -> dict[str, str]:
    """For each edition's folder, a hash of all that its files depend on."""
    found = site_contents(plan.ledger, plan.contracts.countries)
    made_with = digest(plan.is_synthetic, *plan.site_version())
    return {
        edition.folder: digest(
            made_with,
            as_if_newest or edition is found.newest[edition.country],
            *(
                (entry.fingerprint, entry.sequence)
                for entry in found.entries
                if (entry.country_code, entry.month) == (edition.country, edition.month)
            ),
        )
        for edition in found.editions
    }


def _unchanged(plan: Plan, target: Target, editions: dict[str, str]) -> Reused:
    last = plan.ledger.last_done(plan.site_step())
    # A month that is no longer the newest only loses files and figures.
    usable = editions.items() | _edition_keys(plan, as_if_newest=True).items()
    same = dict(usable & last.details.get("editions", {}).items()) if last else {}
    return Reused(target.content(last.details["release"]), same) if last and same else Reused()
