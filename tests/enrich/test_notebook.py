import polars as pl
import pytest

import jobcache
from jobcache import sample
from jobcache.contract import BadInput
from jobcache.contract.enrichment import Grouping
from jobcache.lab.grouping import story
from jobcache.store.enrichment import read_settings
from tests.enrich.ads import ad
from tests.enrich.texts import COOK_IN_GERMAN, NURSE
from tests.lab.notebooks import run_notebook

DEFAULTS = {
    "file": "", "pairs": "", "across_places": False, "min_precision": 0.97, "embeddings": "",
    "settings_file": "", "seed": 0,
}  # fmt: skip


@pytest.fixture
def files(tmp_path):
    """Three employers, each with a repost and another job."""
    texts = (NURSE, NURSE, COOK_IN_GERMAN)
    towns = {"Ash": "Oslo", "Elm": "Rome", "Oak": "Riga"}
    ads = [
        ad(**text, organization=name, location=town, id=f"{name}{number}")
        for name, town in towns.items()
        for number, text in enumerate(texts)
    ]
    pl.DataFrame(ads).write_csv(tmp_path / "ads.csv")
    rows = "".join(f"{name}0;{name}1;Yes\n{name}0;{name}2;no\n" for name in towns)
    (tmp_path / "pairs.csv").write_text("A;B;Same\n" + rows, encoding="utf-8")
    return {"file": str(tmp_path / "ads.csv"), "pairs": str(tmp_path / "pairs.csv")}


def test_the_sample_gives_settings_that_collect_loads(tmp_path):
    run = run_notebook("ad_grouping", tmp_path)
    assert run.charts == 2
    assert run.summary["precision"] >= 0.97
    assert run.summary["roles"] < run.summary["ads"]
    with jobcache.open(tmp_path / "jobs.db") as cache:
        cache.collect(sample.SOURCES[:1], sample.transport(), grouping=tmp_path / "grouping.json")
        stored = cache.broker.read(lambda tx: read_settings(tx.db)).grouping
    assert stored == Grouping.load(tmp_path / "grouping.json")
    assert (stored.threshold, stored.tuned_on["synthetic"]) == (run.summary["threshold"], True)


def test_the_sample_shows_a_trade_off_and_names_the_closest_calls():
    study = story.study_of(story.GroupingParameters.checked(DEFAULTS))
    lowest, highest = study.curve.row(0, named=True), study.curve.row(-1, named=True)
    assert lowest["precision"] < 0.9 < highest["precision"]
    assert lowest["recall"] > 0.7 > highest["recall"]
    assert study.borderline(1)["a"][0] in story.mistakes(study).text


def test_a_precision_out_of_reach_is_said_to_be_so(files, tmp_path):
    (tmp_path / "pairs.csv").write_text("a,b,same\nAsh0,Ash1,yes\nElm0,Elm1,no\n", encoding="utf-8")
    text = story.headline(story.study_of(story.GroupingParameters.checked(DEFAULTS | files))).text
    assert "No threshold reaches a precision of 97%. The best is 50.0%" in text


def test_a_users_labels_are_compared_with_a_real_model(tmp_path, files, models):
    run = run_notebook("ad_grouping", tmp_path, embeddings="multilingual", **files)
    assert (run.summary["roles"], run.summary["f1"], run.summary["synthetic"]) == (6, 1, False)
    assert "paraphrase-multilingual-MiniLM-L12-v2 | 1 | 1 | 1" in run.text


@pytest.mark.parametrize("rows", [0, 9])
def test_without_labels_the_threshold_stays(files, rows):
    pl.read_csv(files["file"]).head(rows).write_csv(files["file"])
    given = story.GroupingParameters.checked(DEFAULTS | {"file": files["file"]})
    study = story.study_of(given)
    shown = [tell(study) for tell in (story.headline, story.curve, story.mistakes, story.why, story.summary)]
    assert f"{rows} ads are {rows * 2 // 3} roles" in shown[0].text
    assert study.threshold == Grouping().threshold
    assert study.largest().height == rows // 3


def test_settings_are_never_replaced_by_ones_that_cost_less(files, tmp_path):
    path = tmp_path / "grouping.json"
    labelled, unlabelled = (
        story.study_of(story.GroupingParameters.checked(DEFAULTS | files | other))
        for other in ({}, {"pairs": ""})
    )
    said = [story.save(study, path).text for study in (unlabelled, labelled, labelled, unlabelled)]
    assert ["Wrote" in text for text in said] == [True, True, True, False]
    assert Grouping.load(path) == labelled.settings
    Grouping(threshold=0.7).save(path)
    assert "left as it is" in story.save(labelled, path).text
    assert Grouping.load(path).threshold == 0.7


def test_three_joined_pairs_say_little_of_precision(files):
    study = story.study_of(story.GroupingParameters.checked(DEFAULTS | files))
    assert "may be as low as 29.2%" in story.headline(study).text  # 0.025 ** (1 / 3)


@pytest.mark.parametrize(("row", "cause"), [("Ash0,Fir1,yes", "'Fir1'"), ("Ash0,,yes", "empty cell")])
def test_pairs_that_name_no_ad_are_refused(files, tmp_path, row, cause):
    (tmp_path / "pairs.csv").write_text(f"a,b,same\n{row}\n", encoding="utf-8")
    with pytest.raises(BadInput, match=cause):
        story.study_of(story.GroupingParameters.checked(DEFAULTS | files))
