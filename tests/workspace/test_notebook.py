from tests.lab.notebooks import run_notebook


def test_the_notebook_tells_its_story_offline(tmp_path):
    run = run_notebook("workspace", tmp_path)
    assert run.summary["jobs"] >= 6 and run.summary["hints"] >= 1 and run.summary["recommended"] == 3
    assert run.summary["best_entries"][-1] == "Support lead, Harbour Post"
    assert "The one I want" in run.text
