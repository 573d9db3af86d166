from tests.lab.notebooks import run_notebook


def test_the_history_notebook(tmp_path):
    summary = run_notebook("history", tmp_path).summary
    assert summary["changes"] > summary["new_roles"] > 0
    assert summary["corrected"] > 0
    assert (summary["known_last_month"], summary["rejected"]) == (5, 1)
