from collections.abc import Iterator

import dagster as dg

from registry_lakehouse.links.tables import COMPANY_LINK
from registry_lakehouse.orchestration import specs
from registry_lakehouse.orchestration.assets.silver import COMPANY
from registry_lakehouse.orchestration.partitions import partition_of
from registry_lakehouse.orchestration.resources import Lakehouse
from registry_lakehouse.pipeline import link as linking
from registry_lakehouse.planning.plan import LINKS

_KEY = specs.asset_key(COMPANY_LINK)
_CHECK = "one_home_a_branch"


def links_assets(partitions: specs.Partitions) -> dg.AssetsDefinition:
    @dg.multi_asset(
        specs=[specs.table_spec(COMPANY_LINK, LINKS, [COMPANY], partitions)],
        check_specs=[specs.check_spec(_CHECK, _KEY, "No branch has two links.", partitions)],
        can_subset=True,
        pool=specs.WRITER_POOL,
    )
    def links(context: dg.AssetExecutionContext, lakehouse: Lakehouse) -> Iterator[specs.Event]:
        with lakehouse.writing(context) as session:
            entry = linking.links(session, partition_of(context))
            if entry is None:
                context.log.info("Only a country's newest month has links, once another is loaded.")
                return
            check = dg.AssetCheckResult(
                asset_key=_KEY,
                check_name=_CHECK,
                passed=entry.rows == entry.details["branches"],
                metadata={"links": entry.rows, "branches": entry.details["branches"]},
            )
            written = specs.materialised(session.plan, _KEY, entry, entry.rows, entry.details)
            yield from specs.selected(context, [written, check])

    return links
