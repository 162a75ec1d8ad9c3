"""The geocoding worker as a daily job. It writes no table, so it is not in the writers' pool."""

import dagster as dg

from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest.geocoding.worker import queued_countries, sweep
from registry_lakehouse.ingest.opt_in import countries_to_geocode
from registry_lakehouse.orchestration import run_requests
from registry_lakehouse.orchestration.integrations import Lambdas
from registry_lakehouse.orchestration.resources import Lakehouse
from registry_lakehouse.orchestration.supervision import TIMEOUT_TAG, UNATTENDED, supervised
from registry_lakehouse.planning.planner import GEOCODE_JOB
from registry_lakehouse.settings import ENV_PREFIX, Settings

# It ends by itself, before it would be reported as slow.
_SHARE_OF_TIMEOUT = 0.7


def _opt_in_message(whose: str) -> str:
    return (
        f"The addresses of {whose} are sent to outside services only once you have chosen to. "
        f"Set {ENV_PREFIX}GEOCODE_COUNTRIES to the countries or to `all`, or leave it unset and "
        "run `registry-lakehouse geocode` once."
    )


@dg.op
def sweep_addresses(
    context: dg.OpExecutionContext, lakehouse: Lakehouse, lambdas: dg.ResourceParam[Lambdas]
) -> None:
    settings = lakehouse.settings
    # Only the run and its instance are used, which both kinds of context have.
    with supervised(context, settings):  # type: ignore[arg-type]
        countries = countries_to_geocode(settings)
        if not countries:
            raise RefusedError(_opt_in_message("this lake"))
        if settings.geocode_function:
            event = {"root": settings.root, "countries": countries}
            counts = lambdas.invoke(context, settings.geocode_function, event)
        else:
            seconds = settings.run_timeout_seconds * _SHARE_OF_TIMEOUT
            counts = sweep(settings, countries, seconds).counts_or_raise()
    context.add_output_metadata(counts)


def geocode_schedule(settings: Settings) -> dg.ScheduleDefinition:
    @dg.job(name=GEOCODE_JOB, tags={TIMEOUT_TAG: str(settings.run_timeout_seconds)})
    def job() -> None:
        """Look up the addresses that are waiting."""
        sweep_addresses()

    @dg.schedule(
        cron_schedule=settings.geocode_schedule,
        job=job,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def geocode_waiting_addresses(
        context: dg.ScheduleEvaluationContext,
    ) -> dg.SkipReason | dg.RunRequest:
        """Sends the chosen countries' queued addresses to their geocoding services."""
        if GEOCODE_JOB in run_requests.running_jobs(context.instance):
            return dg.SkipReason("The last sweep has not ended.")
        if run_requests.fresh_plan(settings).is_synthetic:
            return dg.SkipReason(
                "This lake's addresses are synthetic, so none is sent. Real data needs a lake of "
                f"its own: set {ENV_PREFIX}ROOT to a new folder."
            )
        queued = queued_countries(settings)
        if not queued:
            return dg.SkipReason("No address is waiting.")
        if not set(queued) & set(countries_to_geocode(settings)):
            return dg.SkipReason(_opt_in_message(", ".join(queued)))
        return dg.RunRequest(tags=UNATTENDED)

    return geocode_waiting_addresses
