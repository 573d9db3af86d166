"""What a user can read from a store and a workspace, as plain data.

At a release that changes a stored format, run `python -m tests.released.contents`,
and add the version to the test.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import jobcache
from jobcache import sample
from jobcache.broker.ads.explain import explain
from jobcache.broker.state import devices
from jobcache.contract import sha256

FOLDER = Path(__file__).parent
SOURCES = sample.SOURCES[3:5]
QUARRIES = (("cv", "en"), ("cl", "de"))


def contents(cache, workspace):
    ads = cache.ads().sort("ad_id")
    changed = [
        told for told in (cache.broker.read(explain, key) for key in ads["ad_id"]) if len(told.votes) > 1
    ]
    found = {
        "ads": ads.to_dicts(),
        "roles": cache.roles().sort("role_id").select("role_id", "title", "organization").to_dicts(),
        "history": [step for told in changed for step in told.history],
        "votes": [vote for told in changed for vote in told.votes],
        **{
            name: getattr(cache.admin, name)().to_dicts()
            for name in ("sources", "devices", "switches", "actions")
        },
        "jobs": [workspace.job(job_id) for job_id in sorted(workspace.jobs()["job_id"])],
        "quarries": [
            {"text": entry.text} for which in QUARRIES for entry in workspace.quarry(*which).entries()
        ],
        "workspace": [{"id": workspace.id, "link": workspace.links["edit"], **dict(workspace.settings())}],
    }
    return {
        name: [{key: _plain(value) for key, value in row.items()} for row in rows]
        for name, rows in found.items()
    }


def _plain(value):
    if value == "expired":  # this follows from today's date, and is not stored
        return "open"
    text = json.dumps(value, default=str)
    return json.loads(text) if len(text) < 200 else sha256(text)[:16]


def write(folder):
    folder.mkdir()
    with jobcache.open(folder / "jobs.db") as cache:
        for day in (1, 2):
            cache.collect(SOURCES, transport=sample.transport(day))
        cache.broker.write(devices.add_device, "dev_lost")
        cache.admin.revoke("dev_lost", "Its laptop was lost")
        cache.admin.pause(SOURCES[1], "They asked us to wait")
        cache.admin.configure("A slower pace", freshness_seconds=300_000)
        with jobcache.open_workspace(
            folder / "workspace.db", cache, transport=sample.transport(2)
        ) as workspace:
            first, second = (workspace.add(url) for url in cache.ads().sort("ad_id")["url"][:2])
            workspace.sync()
            workspace.set(first, status="applied", application_notes="Call on Monday", title="My own title")
            workspace.set(second, evaluation=4, custom_columns={"Commute": "20 min"}, location=None)
            workspace.quarry("cv", "en").add("Skills", text="Python, SQL")
            workspace.quarry("cl", "de").add("Einstieg", text="Ihre Stelle als {title} passt zu mir.")
            workspace.tailor(first, language="en")
            workspace.configure(name="Spring search", notes="Ask about holidays")
            workspace.add("https://jobs.example/still-in-the-outbox")
            expected = contents(cache, workspace)
    (folder / "contents.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", encoding="utf-8")
    for file in folder.glob("*.db"):
        with closing(sqlite3.connect(file)) as db:
            db.execute("VACUUM")


if __name__ == "__main__":
    write(FOLDER / jobcache.__version__)
