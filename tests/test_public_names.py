"""Each import path that a released manual shows keeps working."""

from importlib.resources import files
from pkgutil import resolve_name

import pytest

NAMES = {
    "": "Cache JobcacheError Observation Workbench discover group_ads normalize_url open open_workspace "
    "scrape_url simulate sample notebooks adapters.lever adapters.page",
    "contract": "TaskFailure enrichment.Grouping publish gateway",
    "trust": "Policy",
    "kit": "BaseAdapter BoardAdapter ListAdapter Entry Page ParsedAd Node XmlList fetch_json fetch_document "
    "rows_of links_in xml_of checked program.ProgramAdapter recording.Replay prose.read_prose "
    "salary.parse_salary place.parse_place place.geocode dates.parse_date dates.relative_date "
    "terms.employment_types terms.remote_mode terms.workload language.detect_language text.html_to_text "
    "text.sanitize_html",
    "lab": "page.summary market_page parameters.Parameters market.Market market.MarketParameters "
    "operations.Operations operations.OperationsParameters operations.view grouping.story grouping.training "
    "workbench.Workbench workbench.WorkbenchParameters workbench.EXAMPLE_RECORDING workbench.EXAMPLE_PROGRAM",
    "lab.simulator": "simulate Behaviour Scenario Scheme charts studies sweeps.grid sweeps.summarize "
    "sweeps.sweep tuning.choose tuning.worst_case tuning.fleet_sizes recorded.replay_store crowd.compare",
}
FILES = "kit/page/words kit/gazetteer/extra.toml enrich/vocabulary.toml enrich/grouping/weights.json"


@pytest.mark.parametrize("package", NAMES)
def test_a_documented_name_is_where_the_manual_showed_it(package):
    for name in NAMES[package].split():
        assert resolve_name(".".join(filter(None, ["jobcache", package, name]))) is not None


@pytest.mark.parametrize("path", FILES.split())
def test_a_documented_file_is_where_the_manual_showed_it(path):
    assert (found := files("jobcache") / path).is_file() or found.is_dir()
