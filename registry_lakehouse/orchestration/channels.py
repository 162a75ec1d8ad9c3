"""Deliver an alert by webhook, e-mail or any other service that Apprise knows."""

import html
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.settings import ENV_PREFIX, Settings

_TIMEOUT_SECONDS = 8
_LONGEST_BODY = 3_000

# Apprise's own log quotes addresses, which may hold a secret.
logging.getLogger("apprise").propagate = False


@dataclass(frozen=True)
class Alert:
    kind: str
    about: str  # with the kind, what makes two alerts the same one
    subject: str
    body: str


class DeliveryError(LakehouseError):
    """An alert was not delivered. The message never holds the address."""


def channels(settings: Settings) -> dict[str, Callable[[Alert], None]]:
    """A function that sends an alert, for each channel that is set."""
    found: dict[str, Callable[[Alert], None]] = {}
    if settings.alert_webhook:
        found["webhook"] = partial(_post, settings.alert_webhook.get_secret_value())
    if settings.alert_smtp and settings.alert_to:
        server = settings.alert_smtp.get_secret_value()
        mail = _mail_service(server, settings.alert_from, settings.alert_to)
        found["e-mail"] = partial(_notify, "SMTP", mail)
    # A channel each, so that one that is down makes no other repeat an alert.
    urls = settings.alert_url.get_secret_value().split() if settings.alert_url else []
    return found | {f"url {n}": partial(_notify, "URL", url) for n, url in enumerate(urls, 1)}


def _post(url: str, alert: Alert) -> None:
    address = urlsplit(url)
    # Chat services show `text`, and read <...> in it as a link or a mention.
    text = html.escape(f"{alert.subject}\n{alert.body[:_LONGEST_BODY]}", quote=False)
    # Apprise renames a field of its own to the value given, and drops it if that is empty.
    own_fields = {
        "title": "subject",
        "message": "body",
        "version": "",
        "type": "",
        "attachments": "",
    }
    service = _server(url) | {
        "schema": "jsons" if address.scheme == "https" else "json",
        "host": address.netloc.rpartition("@")[2],
        "fullpath": address._replace(scheme="", netloc="", fragment="").geturl(),
        "payload": own_fields | {"kind": alert.kind, "text": text},
        # A redirected POST becomes a GET, which would count as delivered.
        "redirect": False,
    }
    _notify("WEBHOOK", service, alert, prefix="")


def _mail_service(url: str, sender: str | None, recipients: str) -> dict[str, Any]:
    address = urlsplit(url)
    first, _, others = recipients.partition(",")
    is_smtps = address.scheme == "smtps"
    return _server(url) | {
        "schema": "mailto",
        "smtp_host": address.hostname,
        "port": address.port or (465 if is_smtps else 25),
        "secure_mode": "ssl" if is_smtps else "starttls" if address.username else "insecure",
        "from_addr": sender or first,
        "targets": first,
        "cc": others,
        "format": "text",
    }


def _server(url: str) -> dict[str, Any]:
    address = urlsplit(url)
    return {
        "user": address.username,
        "password": address.password,
        "cto": _TIMEOUT_SECONDS,
        "rto": _TIMEOUT_SECONDS,
    }


def _notify(
    setting: str, service: str | dict[str, Any], alert: Alert, prefix: str = "[Registry Lakehouse] "
) -> None:
    from apprise import Apprise

    notifier, advice = Apprise(), f"Check {ENV_PREFIX}ALERT_{setting}."
    if not notifier.add(service):
        raise DeliveryError(f"Apprise cannot use an address for alerts. {advice}")
    result = notifier.notify(
        alert.body[:_LONGEST_BODY],
        prefix + alert.subject,
        notify_type="warning",
        body_format="text",
        timeout=2 * _TIMEOUT_SECONDS,
    )
    if not result:
        status = re.search(r"error=(\d{3})\b", " ".join(line.message for line in result.logs()))
        cause = f" (status {status[1]})" if status else ""
        raise DeliveryError(f"An alert was not delivered{cause} and will be sent again. {advice}")
