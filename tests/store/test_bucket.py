"""The form of presigned URLs. Signing sends no request."""

import pytest

from jobcache.store.bucket import Bucket

pytest.importorskip("boto3")


@pytest.mark.parametrize(
    ("name", "endpoint", "start"),
    [
        ("pages", None, "https://pages.s3.eu-north-1.amazonaws.com/key?"),
        ("pages", "https://s3.eu-north-1.amazonaws.com", "https://pages.s3.eu-north-1.amazonaws.com/key?"),
        ("our.pages", None, "https://s3.eu-north-1.amazonaws.com/our.pages/key?"),  # no certificate has dots
        ("pages", "https://s3.example.com", "https://s3.example.com/pages/key?"),
    ],
)
def test_a_url_names_the_host_that_will_answer_it(name, endpoint, start, monkeypatch):
    settings = {"ACCESS_KEY_ID": "id", "SECRET_ACCESS_KEY": "secret", "DEFAULT_REGION": "eu-north-1"}
    for variable, value in settings.items():
        monkeypatch.setenv(f"AWS_{variable}", value)
    bucket = Bucket(name, endpoint)
    assert bucket.download("key").startswith(start)
    assert bucket.upload("key", 1, "00" * 16)[0].startswith(start)
