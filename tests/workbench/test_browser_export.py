"""HAR files from browsers: they replay, however they were saved, and their credentials go no further."""

import codecs
import json
import shutil
from functools import partial

import pytest
from playwright.sync_api import sync_playwright

from jobcache.contract import BadInput, TaskFailure
from jobcache.kit.testing import har
from jobcache.lab.workbench import Workbench
from tests.device.sites import Site, job_page
from tests.support import missing

SESSION, BEARER, CSRF = "s3ss10n0fann1234567890", "b34r3r0fann1234567890", "c5rf0fann12345678901234"
JWT = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhbm4ifQ.c2ln"
SECRETS = (SESSION, BEARER, CSRF, JWT, "hunter2", "ann@mail.example", "k3y0fann")
AD = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
SIGN_IN_AND_SEARCH = f"""async () => {{
    const post = (path, body, headers) =>
        fetch(path, {{method: "POST", body, headers}}).then((r) => r.text());
    await post("/login", new URLSearchParams({{password: "hunter2"}}));
    await post("/token", JSON.stringify({{email: "ann@mail.example", password: "hunter2"}}));
    const headers = {{authorization: "Bearer {BEARER}", "x-csrf-token": "{CSRF}"}};
    await post("/search?api_key=k3y0fann", JSON.stringify({{page: 1, csrfToken: "{CSRF}"}}), headers);
    await post("/search?api_key=k3y0fann", JSON.stringify({{page: 2, csrfToken: "{CSRF}"}}), headers);
}}"""


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    """What Chromium records of someone who is signed in, and the address of the site, which is gone since."""
    if not (chromium := shutil.which("chromium")):
        missing("Chromium is not installed")
    path, site = tmp_path_factory.mktemp("browser") / "export.har", Site()
    page = job_page("Bäcker", f"Du backst Brot für die ganze Straße. Kennziffer {AD}.")[2]
    page += f"<script>window.user = {{session: '{SESSION}', csrf: '{CSRF}', id: '{JWT}'}}</script>"
    in_latin_1 = {"content-type": "text/html; charset=iso-8859-1", "x-account": "ann@mail.example"}
    answers = iter([f'{{"jobs": ["{name}"]}}' for name in ("first", "second")])
    as_json = {"content-type": "application/json", "x-total-count": "2"}
    site.pages = {
        "/latest": (302, {"location": f"/jobs/{AD}", "set-cookie": f"li={SESSION}; HttpOnly"}, ""),
        f"/jobs/{AD}": (200, in_latin_1 | {"set-cookie": f"seen={AD}"}, page.encode("latin-1")),
        "/token": (200, as_json, f'{{"access": "{BEARER}"}}'),
        "/search?api_key=k3y0fann": lambda request: (200, as_json, next(answers)),
    }
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=chromium).new_context(record_har_path=path)
        tab = context.new_page()
        tab.goto(f"{site.url}/latest")
        tab.evaluate(SIGN_IN_AND_SEARCH)
        context.close()
    site.close()
    return path, site.url


def test_its_pages_redirects_and_posts_replay(export):
    path, site = export
    bench = Workbench(path)
    values = bench.observe(None, f"{site}/latest").values
    assert values["title"] == "Bäcker"
    assert values["description"] == f"Du backst Brot für die ganze Straße. Kennziffer {AD}."
    assert bench.fetch(f"{site}/jobs/{AD}").text_of("h1") == "Bäcker"
    pages = [bench.fetch(f"{site}/search", json={"page": number}) for number in (2, 1, 2)]
    assert [page.json["jobs.0"].text for page in pages] == ["second", "first", "second"]
    assert pages[0].response.headers["x-total-count"] == "2"


def test_the_call_behind_a_text_can_be_found(export):
    bench = Workbench(export[0])
    [(code, *_)] = bench.requests("SECOND").rows
    assert eval(code).json.value == {"jobs": ["second"]}


def test_no_credential_reaches_a_fixture_or_a_copy(export, tmp_path):
    path, site = export
    before = path.read_text("utf-8")
    assert all(secret in before for secret in SECRETS)
    bench = Workbench(path, fixtures=tmp_path)
    bench.save("page", "open", f"{site}/latest")
    bench.recording.save(tmp_path / "clean.har")
    written = "".join(file.read_text("utf-8") for file in tmp_path.rglob("*.*"))
    assert [secret for secret in SECRETS if secret in written] == []
    assert Workbench(tmp_path / "clean.har").observe(None, f"{site}/latest").values["title"] == "Bäcker"
    assert path.read_text("utf-8") == before


@pytest.mark.parametrize(
    "saved",
    [
        partial(codecs.encode, encoding="utf-8-sig"),
        partial(codecs.encode, encoding="utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace('"content-type"', '"Content-Type"').encode(),
        lambda text: text.replace("<body>", "<body><!-- \\ud83d -->").encode(),
    ],
    ids=["BOM", "UTF-16", "CRLF", "capitals", "lone surrogate"],
)
def test_it_reads_alike_however_it_was_saved(export, tmp_path, saved):
    path, site = export
    text = json.dumps(json.loads(path.read_bytes()), indent=1, ensure_ascii=False)
    (tmp_path / "saved.har").write_bytes(saved(text))
    first, second = (
        Workbench(file).observe(None, f"{site}/latest") for file in (path, tmp_path / "saved.har")
    )
    assert first.values
    assert first.values == second.values


def written(folder, *responses):
    request = {"method": "GET", "url": "https://acme.example/a"}
    entries = [
        {"startedDateTime": "2027-01-04T10:00:00.5+01:00", "request": request, "response": r}
        for r in responses
    ]
    (folder / "a.har").write_text(json.dumps({"log": {"entries": entries}}))
    return Workbench(folder / "a.har")


@pytest.mark.parametrize(
    "responses",
    [
        [{"status": 304, "content": {"text": "kept"}}],
        [{"status": 200, "content": {"text": "a2VwdA==", "encoding": "base64"}}],
        [{"status": 200, "content": {"text": "kept"}}, {"status": 304, "content": {}}],
        [{"status": 200, "content": {"text": "kept"}}, {"status": 0, "content": {}}],
        [{"status": 200, "content": {"text": "older"}}, {"status": 200, "content": {"text": "kept"}}],
    ],
    ids=["from the cache", "base64", "then not modified", "then aborted", "reloaded"],
)
def test_the_best_answer_is_replayed_at_its_time(tmp_path, responses):
    response = written(tmp_path, *responses).fetch("https://acme.example/a").response
    assert (response.status, response.body) == (200, b"kept")
    assert response.fetched_at.isoformat() == "2027-01-04T10:00:00.500000+01:00"


def test_an_export_without_content_is_no_blank_page(tmp_path):
    with pytest.raises(TaskFailure, match="export it with content"):
        written(tmp_path, {"status": 200, "content": {"size": 812}}).fetch("https://acme.example/a")


@pytest.mark.parametrize(
    "text", ['{"log": {"entries": [', "<html>", "[]", '{"log": {}}', "[" * 200_000], ids=len
)
def test_another_file_is_refused_and_never_written_over(tmp_path, text):
    (path := tmp_path / "a.har").write_text(text)
    with pytest.raises(BadInput, match=r"a\.har can't be read as a HAR file"):
        Workbench(path, live=True)
    assert path.read_text() == text


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.har").open("wb") as file:
        file.truncate(har.MAX_HAR_BYTES + 1)
    with pytest.raises(BadInput, match="larger than 1 GiB"):
        Workbench(tmp_path / "a.har")
