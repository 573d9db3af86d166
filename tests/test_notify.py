import base64

import pytest

from jobcache.common.notify import NotDelivered, notify
from jobcache.contract import BadInput
from tests.inbox import webhook


def test_a_message_arrives_with_its_file_and_calls_nobody(monkeypatch, tmp_path):
    (page := tmp_path / "a b#1.html").write_text("<p>Hello</p>")
    with webhook(monkeypatch) as hook:
        notify("Two\r\nBcc: lines", "Cook @everyone <!channel> me@example.com", page)
    (message,) = hook.messages
    assert message["title"] == "Two Bcc: lines"
    assert message["message"] == "Cook @\u2060everyone <\u2060!channel> me@example.com"
    assert base64.b64decode(message["attachments"][0]["base64"]) == b"<p>Hello</p>"


def test_a_failure_is_an_error_that_shows_no_secret(monkeypatch, caplog):
    with webhook(monkeypatch) as hook, pytest.raises(NotDelivered, match="by JSON") as refused:
        hook.status = 500
        notify("Title", "Body")
    monkeypatch.setenv("JOBCACHE_NOTIFY", "nothing://SECRET")
    with pytest.raises(BadInput, match="JOBCACHE_NOTIFY") as unknown:
        notify("Title", "Body")
    assert "SECRET" not in f"{refused.value} {unknown.value} {caplog.text}"
