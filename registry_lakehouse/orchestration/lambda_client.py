"""Invoke the fetching and geocoding functions through Dagster Pipes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import boto3
import dagster as dg
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from dagster_aws.pipes import PipesLambdaClient, PipesLambdaLogsMessageReader

from registry_lakehouse.errors import LakehouseError, RefusedError
from registry_lakehouse.lake.s3 import s3_access

# A function may run for 15 minutes. By default boto3 would invoke it again after one.
_ONE_LONG_CALL = Config(read_timeout=930, tcp_keepalive=True, retries={"total_max_attempts": 1})


class _ResultReader(PipesLambdaLogsMessageReader):
    """The functions import no Dagster and send no Pipes messages, so read their result instead."""

    result: Any = None

    @contextmanager
    def read_messages(self, handler: dg.PipesMessageHandler) -> Iterator[Any]:
        with super().read_messages(handler) as params:
            # Pipes warns of a session that was not opened and closed.
            for method in ("opened", "closed"):
                handler.handle_message({"method": method, "params": {}})  # type: ignore[typeddict-item]
            yield params

    def consume_lambda_logs(self, response: dict[str, Any]) -> None:
        super().consume_lambda_logs(response)
        self.result = json.load(response["Payload"])
        if "FunctionError" not in response:
            return
        kind = self.result.get("errorType", "an error")
        for explained in (LakehouseError, RefusedError):
            if kind == explained.__name__:
                raise explained(self.result["errorMessage"])
        # An unexpected error's own text may quote a register, and this one goes into alerts.
        raise LakehouseError(f"The Lambda function ended with {kind}. Its log group says why.")


class LambdaClient:
    def invoke(self, context: Any, function: str, event: dict[str, Any]) -> Any:
        """Wait for the function, and return its result or raise its error."""
        reader = _ResultReader()
        try:
            client = boto3.Session().client("lambda", s3_access().region, config=_ONE_LONG_CALL)
            pipes = PipesLambdaClient(client, message_reader=reader)
            pipes.run(function_name=function, event=event, context=context)
        except (BotoCoreError, ClientError) as error:
            raise LakehouseError(
                f"Cannot invoke {function}: {error}. Check its name, the region and the "
                "permission lambda:InvokeFunction."
            ) from None
        return reader.result
