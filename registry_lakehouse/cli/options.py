"""Refusing a repeated option that takes one value, of which Typer would keep only the last."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from registry_lakehouse.errors import LakehouseError


class StrictCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple:
                raise LakehouseError(
                    f"{option.opts[0]} is given {times} times, but takes one value. Give it once."
                )
        return super().parse_args(ctx, args)
