import subprocess
import sys

import httpx

import jobcache
from jobcache.store import tables
from jobcache.workspace.jobs.records import Job
from jobcache.workspace.storage.links import split_address
from tests.workspace.world import eventually, everything_in

OPEN_TO_READERS = {"/api/radar/search"}


def test_a_job_is_added_synced_changed_and_removed(served, web):
    job = served.call("POST", "jobs", json={"url": web.chef}).json()["job_id"]
    eventually(lambda: served.call("GET", f"jobs/{job}").json()["title"] == "Pastry Chef")
    changed = served.call("PATCH", f"jobs/{job}", json={"status": "applied", "title": "Baker"}).json()
    assert changed == served.workspace.job(job) and changed["inherited"] == {"title": "Pastry Chef"}
    (listed,) = served.call("GET", "jobs?status=applied").json()
    assert Job.model_validate(listed).title == "Baker" and Job.model_validate(changed)
    assert served.call("DELETE", f"jobs/{job}").status_code == 204
    assert served.call("GET", f"jobs/{job}").status_code == 404


def test_two_revisions_of_one_note_are_merged(served, job):
    served.workspace.set(job, application_notes="Call Ann")
    for text in ("Call Ann today", "Please: Call Ann"):
        answer = served.call(
            "PATCH", f"jobs/{job}", json={"application_notes": {"base": "Call Ann", "text": text}}
        )
    assert answer.json()["application_notes"] == "Please: Call Ann today"


def test_no_route_changes_anything_for_a_wrong_replaced_or_read_only_link(served, job):
    workspace = served.workspace
    entry = workspace.quarry("cv", "en").add("Skills")
    replaced = [workspace.links["edit"], workspace.links["read"]]  # a former peer knows both
    workspace.replace_link("edit")
    names = {
        "job_id": job,
        "kind": "cv",
        "language": "en",
        "entry_id": entry,
        "access": "edit",
        "handle": "x",
        "fork_id": "x",
    }
    paths = httpx.get(f"{served.url}/openapi.json").json()["paths"]
    del paths["/api/desktop/bindings"]  # its credential is a manifest
    before = everything_in(workspace)
    assert len(paths) > 15
    for path, methods in paths.items():
        for method in methods:
            request = {"method": method, "path": path.format(**names).removeprefix("/api/"), "json": {}}
            for key in ("", "nonsense", f"{workspace.id}.guess", workspace.id, *replaced):
                assert served.call(key=key, **request).status_code == 401, (method, path)
            if method != "get" and path not in OPEN_TO_READERS:
                assert served.call(key=workspace.links["read"], **request).status_code == 403, (method, path)
    assert everything_in(workspace) == before


def test_a_reader_takes_a_copy_away_and_gains_nothing_on_the_server(served, job, cache, tmp_path):
    read = served.workspace.links["read"]
    for method, path in (("GET", "links"), ("GET", "forks"), ("POST", "forks")):
        assert served.call(method, path, key=read).status_code == 403
    (path := tmp_path / "copy.db").write_bytes(served.call("GET", "copy", key=read).content)
    assert served.workspace.links["edit"].encode() not in path.read_bytes()
    with jobcache.open_workspace(path, cache) as copy:
        assert copy.job(job) == served.workspace.job(job)
        assert served.call("GET", "jobs", key=copy.links["edit"]).status_code == 401
    assert served.call("GET", "forks").json() == []


def test_the_owner_lists_forks_and_removes_them_with_their_rights(served, job, cache):
    first, second = (served.call("POST", "forks").json()["key"] for _ in range(2))
    second = served.call("POST", "links/edit", key=second).json()["key"]
    inner = served.call("POST", "forks", key=first).json()["key"]
    assert [fork["key"] for fork in served.call("GET", "forks").json()] == [first, None, None]
    assert [fork["key"] for fork in served.call("GET", "forks", key=first).json()] == [inner]
    second_id = second.partition(".")[0]
    for other in (second_id, served.workspace.id):
        assert served.call("DELETE", f"forks/{other}", key=first).status_code == 404

    def candidates():
        with cache.store.read() as db:
            return db.execute(tables.candidates.select()).all()

    served.call("PUT", "candidate", key=second, json=served.call("GET", "candidate").json()["preview"])
    eventually(candidates)
    assert served.call("DELETE", f"forks/{second_id}").status_code == 204
    assert served.call("GET", "jobs", key=second).status_code == 401
    assert len([*served.workspace.path.with_suffix(".forks").glob("*.db")]) == 2
    eventually(lambda: not candidates())


def test_consent_is_given_by_sending_the_preview_back(served):
    served.workspace.quarry("cv", "en").add("Skills", text="SQL")
    preview = served.call("GET", "candidate").json()["preview"]
    assert served.call("PUT", "candidate", json=preview | {"skills": []}).status_code == 422
    assert served.call("PUT", "candidate", json=preview).json()["exported"]["skills"] == ["SQL"]


def test_bad_requests_are_refused_with_the_cause(served, job):
    cases = [
        ("POST", "jobs", {"json": {"url": "javascript:alert(1)"}}, 422, "not a web address"),
        ("PATCH", f"jobs/{job}", {"json": {"evaluation": 9}}, 422, "evaluation"),
        ("PATCH", f"jobs/{job}", {"json": {"colour": "red"}}, 422, "colour"),
        ("POST", "imports?kind=xlsx", {"content": b"PK"}, 422, "list.xlsx can't be read"),
        ("POST", "imports", {"content": iter([b"no length"])}, 413, "8 MiB"),
        ("POST", "imports", {"content": bytes(8 * 2**20 + 1)}, 413, "8 MiB"),
        ("GET", "quarries/cv/klingon", {}, 422, "language"),
    ]
    for method, path, options, status, cause in cases:
        answer = served.call(method, path, **options)
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text


def test_the_command_serves_a_new_file_and_a_kill_loses_no_answered_edit(tmp_path, cache, web):
    command = [
        sys.executable,
        "-m",
        "jobcache",
        "workspace",
        "serve",
        "--port",
        "0",
        "--store",
        cache.store.path,
    ]
    keys = []
    for action in ("write", "read"):
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
            try:
                url, key = split_address(server.stdout.readline().split()[-1])
                keys.append(key)
                with httpx.Client(
                    base_url=f"{url}api", headers={"authorization": f"Bearer {key}"}, timeout=60
                ) as api:
                    if action == "write":
                        job = api.post("jobs", json={"url": web.data}).json()["job_id"]
                        api.patch(f"jobs/{job}", json={"application_notes": "Kept"})
                        keys.append(api.post("forks").json()["key"])
                    else:
                        for each in keys:
                            answer = api.get(f"jobs/{job}", headers={"authorization": f"Bearer {each}"})
                            assert answer.json()["application_notes"] == "Kept"
            finally:
                server.kill()
