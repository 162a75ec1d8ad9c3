import datetime as dt
import email
import email.policy
import logging
import socket
import time
from logging.handlers import BufferingHandler

import dagster as dg
import pytest
from aiosmtpd.controller import Controller

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.orchestration import alerts
from registry_lakehouse.orchestration.channels import Alert, DeliveryError, channels
from registry_lakehouse.settings import Settings, load_settings
from registry_lakehouse_tests.support.registers import estonian

HOOK = "/hooks/s3cret"
ALERT = Alert("failure", "1", "A", "<b>")


class Mailbox(list):
    is_down = False

    async def handle_DATA(self, server, session, envelope):
        if self.is_down:
            return "451 Try again later"
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.append((envelope.rcpt_tos, message))
        return "250 OK"


@pytest.fixture
def mailbox(automation):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    box = Mailbox()
    box.port = port
    server = Controller(box, "127.0.0.1", port, server_hostname="localhost", ready_timeout=60)
    server.start()
    automation.configure(
        alert_smtp=f"smtp://127.0.0.1:{port}", alert_to="ops@example.org, data@example.org"
    )
    yield box
    server.stop()


@pytest.fixture
def posted(automation, httpserver):
    """Ticks the sensor, and gives all that the webhook has accepted so far."""
    httpserver.expect_request(HOOK, "POST").respond_with_data("ok")
    automation.configure(alert_webhook=httpserver.url_for(HOOK))

    def tick():
        automation.tick("alerts")
        return [request.json for request, answer in httpserver.log if answer.status_code == 200]

    return tick


def fail_a_run(automation, message="It broke."):
    automation.instance.report_run_failed(automation.start(dg.RunRequest(), "fetch"), message)


def test_a_blocked_file_is_reported_once_on_each_channel(
    automation, workshop, tmp_path, mailbox, posted
):
    today = dt.datetime.now(dt.UTC).date()
    (tmp_path / "other.csv").write_text("a;b\n1;2\n")
    workshop.land_file("ee_companies", str(today), tmp_path / "other.csv")
    automation.execute(*automation.requests())

    posted()
    (alert,) = posted()

    assert (alert["kind"], alert["subject"]) == (
        "failure",
        f"load_partition EE {today:%Y-%m} failed",
    )
    assert workshop.plan.ledger.entries[-1].message in alert["body"]
    assert "silver.company failed the check file_matches_contract" in alert["body"]
    ((recipients, message),) = mailbox
    assert recipients == ["ops@example.org", "data@example.org"]
    assert message["Subject"] == f"[Registry Lakehouse] {alert['subject']}"
    assert message.get_content().splitlines() == alert["body"].splitlines()


def test_a_failed_check_in_a_run_that_succeeds_is_reported(automation, posted):
    @dg.asset(check_specs=[dg.AssetCheckSpec("adds_up", asset="totals")])
    def totals(context):
        passed = context.run.tags["passed"] == "yes"
        return dg.MaterializeResult(check_results=[dg.AssetCheckResult(passed=passed)])

    for passed in ("yes", "no"):
        dg.materialize([totals], instance=automation.instance, tags={"passed": passed})

    (alert,) = posted()
    assert alert["kind"] == "failed_check"
    assert "totals failed the check adds_up" in alert["body"]


def test_an_unexpected_faults_own_words_stay_out_of_the_alert(automation, posted):
    @dg.asset
    def names():
        raise ValueError("cannot cast 'Mari Maasikas' to a date")

    dg.materialize([names], instance=automation.instance, raise_on_error=False)

    (alert,) = posted()
    assert "ValueError" in alert["body"]
    assert "Maasikas" not in str(alert)


def test_a_run_near_its_timeout_is_reported_once(automation, posted):
    automation.start(dg.RunRequest(), "build_gazetteer")
    automation.start(dg.RunRequest(), "fetch", **{"dagster/max_runtime": "1"})
    time.sleep(alerts.SLOW_SHARE_OF_TIMEOUT)

    posted()
    assert [(a["kind"], a["subject"]) for a in posted()] == [("slow_run", "fetch is slow")]


def test_a_stale_source_is_reported_once_for_each_snapshot(workshop, posted):
    today = dt.datetime.now(dt.UTC).date()
    counts = []
    for age in (100, 46, 45):
        workshop.land("ee_companies", str(today - dt.timedelta(days=age)), [estonian(age)])
        counts += [len(posted()), len(posted())]

    assert counts == [1, 1, 2, 2, 2, 2]
    assert {alert["subject"] for alert in posted()} == {"ee_companies is stale"}


def test_a_lake_that_stops_the_sensors_is_reported(workshop, posted):
    snapshot = workshop.land("ee_companies", "2026-01-04", [estonian(1)]).snapshot
    (snapshot.folder / "_manifest.json").write_text("{")

    (alert,) = posted()
    assert "_manifest.json is damaged" in alert["body"]


def test_a_channel_that_is_down_loses_no_alert_and_repeats_none(
    automation, mailbox, posted, monkeypatch
):
    automation.tick("alerts")
    # Without it, only a cursor that stays put can find the run again.
    monkeypatch.setattr(alerts, "_OVERLAP", dt.timedelta(0))
    fail_a_run(automation)
    mailbox.is_down = True
    assert (len(posted()), len(posted()), len(mailbox)) == (1, 1, 0)

    mailbox.is_down = False
    assert (len(posted()), len(posted()), len(mailbox)) == (1, 1, 1)


def test_a_refusing_webhook_is_named_without_its_secret(automation, httpserver, posted):
    httpserver.expect_oneshot_request(HOOK).respond_with_data(status=503)
    fail_a_run(automation)

    reason = automation.tick("alerts").skip_message

    assert "status 503" in reason and "s3cret" not in reason
    assert len(posted()) == 1


def test_text_stays_text(automation, mailbox, httpserver, posted):
    alert = Alert("failure", "1", "Jõgi\r\nBcc: x@example.org", "<!channel>\r\n.\r\nQUIT")
    for send in channels(automation.settings).values():
        send(alert)

    ((recipients, message),) = mailbox
    assert (len(recipients), message["Bcc"]) == (2, None)
    assert message["Subject"] == "[Registry Lakehouse] Jõgi Bcc: x@example.org"
    assert message.get_content().splitlines() == ["<!channel>", ".", "QUIT"]
    assert "&lt;!channel&gt;" in posted()[0]["text"]


def test_a_password_is_never_sent_without_tls(automation, mailbox):
    automation.configure(alert_smtp=f"smtp://me:s3cret@127.0.0.1:{mailbox.port}")

    with pytest.raises(DeliveryError, match="ALERT_SMTP") as fault:
        channels(automation.settings)["e-mail"](ALERT)
    assert mailbox == [] and "s3cret" not in str(fault.value)


def test_the_webhook_gets_the_documented_fields_at_its_exact_address(httpserver):
    httpserver.expect_request("/a b/", "POST").respond_with_data("ok")
    address = f"http://me:p%40ss@127.0.0.1:{httpserver.port}/a%20b/?sig=x%2Fy&format=1"

    channels(Settings(alert_webhook=address))["webhook"](ALERT)

    ((request, _),) = httpserver.log
    assert request.json == {
        "kind": "failure",
        "subject": "A",
        "body": "<b>",
        "text": "A\n&lt;b&gt;",
    }
    assert request.query_string == b"sig=x%2Fy&format=1"
    assert (request.authorization.username, request.authorization.password) == ("me", "p@ss")


def test_a_webhook_that_redirects_has_not_delivered(httpserver):
    httpserver.expect_request(HOOK).respond_with_data(status=302, headers={"Location": "/login"})
    httpserver.expect_request("/login").respond_with_data("ok")

    with pytest.raises(DeliveryError, match="status 302"):
        channels(Settings(alert_webhook=httpserver.url_for(HOOK)))["webhook"](ALERT)


def test_each_apprise_url_is_a_channel_and_no_secret_is_logged(httpserver, monkeypatch):
    # Not `caplog`, which also listens to loggers that do not propagate.
    log = BufferingHandler(1000)
    monkeypatch.setattr(logging.root, "handlers", [log])
    httpserver.expect_request(HOOK, "POST").respond_with_data("ok")
    urls = f"form://127.0.0.1:{httpserver.port}{HOOK} nosuch://s3cret"
    known, unknown = channels(Settings(alert_url=urls)).values()

    known(ALERT)
    with pytest.raises(DeliveryError, match=r"cannot use .*ALERT_URL") as fault:
        unknown(ALERT)

    ((request, _),) = httpserver.log
    assert b"title=%5BRegistry+Lakehouse%5D+A&message=%3Cb%3E" in request.data
    logged = [record.getMessage() for record in log.buffer if record.name != "werkzeug"]
    assert "s3cret" not in str([fault.value, logged])


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("SMTP", "smtp://me:s3cret/@127.0.0.1", "percent-encoded"),
        ("SMTP", "smtp://me:s3cret@127.0.0.1", "needs both"),
        ("TO", "ops@example.org", "needs both"),
        ("WEBHOOK", "127.0.0.1/s3cret", "http://"),
    ],
)
def test_a_setting_that_could_deliver_nothing_is_refused(monkeypatch, name, value, cause):
    monkeypatch.setenv(f"REGISTRY_LAKEHOUSE_ALERT_{name}", value)

    with pytest.raises(LakehouseError, match=cause) as refusal:
        load_settings()
    assert "s3cret" not in str(refusal.value)
