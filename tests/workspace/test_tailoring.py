import pytest

from jobcache.contract import BadInput


@pytest.fixture
def quarried(workspace):
    cv, letter = workspace.quarry("cv", "en"), workspace.quarry("cl", "EN-gb")
    cv.add("Experience", "Baker", "I baked croissants and tarts, and ordered the flour.")
    cv.add("Experience", "Developer", "I built Python pipelines for a SQL warehouse.")
    cv.add("Experience", "Now", "On parental leave.", pinned=True)
    letter.add("Opening", text="Dear {organization}, I want to be your {title}. {unknown}")
    letter.add("Why me", text="I love butter and croissants.")
    letter.add("Why me", text="I love Airflow.")
    workspace.quarry("cv", "de").add("Erfahrung", "Entwicklerin", "Python und SQL")
    return workspace


def test_entries_are_ranked_against_each_ad(quarried, job, web):
    chef = quarried.add(web.chef)
    quarried.sync()
    for job_id, order in ((job, ["Now", "Developer", "Baker"]), (chef, ["Now", "Baker", "Developer"])):
        assert quarried.tailor(job_id).cv[0].title == order[1]
        assert [
            line[4:] for line in quarried.job(job_id)["tailored_cv"].split("\n") if "###" in line
        ] == order
    assert (
        quarried.job(job)["tailored_cl"]
        == "Dear Acme, I want to be your Data Engineer. {unknown}\n\nI love Airflow."
    )


def test_the_jobs_language_chooses_the_quarry(quarried, job):
    quarried.set(job, language="fr")
    with pytest.raises(BadInput, match=r"no entries in 'fr'.*de, en"):
        quarried.tailor(job)
    quarried.set(job, language="de")
    assert quarried.tailor(job).language == "de"
    assert "Entwicklerin" in quarried.job(job)["tailored_cv"]


def test_tailoring_again_keeps_edits_unless_asked(quarried, job):
    quarried.set(job, tailored_cv="By hand")
    quarried.tailor(job)
    assert quarried.job(job)["tailored_cv"] == "By hand"
    quarried.tailor(job, replace=True)
    assert "Developer" in quarried.job(job)["tailored_cv"]


def test_a_letter_skips_empty_entries_and_can_be_made_of_chosen_ones(quarried, job):
    letter = quarried.quarry("cl", "en")
    _, thanks, regards = (letter.add("Closing", text=text) for text in (" ", "Thank you.", "Yours, Ada"))
    chosen = quarried.tailor(job).letter_entries
    assert thanks in chosen and regards not in chosen
    quarried.set(job, tailored_cv="By hand")
    quarried.tailor(job, replace=True, letter_entries=[regards, *chosen])
    assert quarried.job(job)["tailored_cl"].endswith("Thank you.\n\nYours, Ada")
    assert quarried.job(job)["tailored_cv"] == "By hand"
    assert "no letter in German" in quarried.tailor(job, "de", replace=True).warnings[0]


def test_entries_can_be_changed_and_removed(quarried):
    quarry = quarried.quarry("cv", "de")
    (entry,) = quarry.entries()
    quarry.set(entry.entry_id, text="Rust")
    assert (quarry.entry(entry.entry_id).title, quarry.entry(entry.entry_id).text) == ("Entwicklerin", "Rust")
    quarry.remove(entry.entry_id)
    assert quarried.quarry_languages() == ["en"]
