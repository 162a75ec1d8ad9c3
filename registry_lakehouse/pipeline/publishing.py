"""The last step: the site."""

from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.pipeline.code_versions import digest
from registry_lakehouse.pipeline.plan import Plan
from registry_lakehouse.pipeline.work import Facts, Work
from registry_lakehouse.publish.carrying import Carried
from registry_lakehouse.publish.editions import standing
from registry_lakehouse.publish.pages import front_files
from registry_lakehouse.publish.release import Release
from registry_lakehouse.publish.target import Target


def site(work: Work) -> Entry:
    plan = work.plan

    def publish() -> Facts:
        target, front = Target(plan.settings), front_files(plan.settings)
        editions = _edition_keys(plan)
        carried = _unchanged(plan, target, editions)
        files = Release(work.lake, plan.contracts, plan.ledger, plan.is_synthetic, carried).files()
        published = target.publish(front, files)
        details = {"release": published.release, "files": len(files), "editions": editions}
        return {
            "bytes": sum(map(len, files.values())),
            "details": details | {"files_written": published.files_written},
        }

    return work.attempt(plan.site_step(), publish)


def _edition_keys(plan: Plan) -> dict[str, str]:
    """For each edition's folder, a hash of all that its files depend on."""
    found = standing(plan.ledger, plan.contracts.countries)
    newest = {edition.country: edition for edition in found.editions}
    made_with = digest(plan.is_synthetic, *plan.site_recipe())
    return {
        edition.folder: digest(
            made_with,
            edition is newest[edition.country],
            *(
                (entry.fingerprint, entry.sequence)
                for entry in found.entries
                if (entry.country_code, entry.month) == (edition.country, edition.month)
            ),
        )
        for edition in found.editions
    }


def _unchanged(plan: Plan, target: Target, editions: dict[str, str]) -> Carried:
    last = plan.ledger.last_done(plan.site_step())
    same = dict(editions.items() & last.details.get("editions", {}).items()) if last else {}
    return Carried(target.content(last.details["release"]), same) if last and same else Carried()
