import polars as pl
from click.testing import CliRunner

from jobcache.cli import main
from tests.enrich.ads import ad
from tests.fleet.conftest import _ceph, ceph  # noqa: F401


def test_only_what_changed_since_a_cursor_and_an_earlier_day(local, tmp_path):
    def export(*options):
        arguments = ["export", tmp_path / "ads.parquet", "--store", local.broker.store.path, *options]
        assert CliRunner().invoke(main, [*map(str, arguments)]).exit_code == 0
        return sorted(pl.read_parquet(tmp_path / "ads.parquet").select("status", "title").rows())

    local.publish(ad(title="Cook"), ad("b", title="Baker"), ad("c", title="Clerk"))
    onward = "--cursor-file", tmp_path / "cursor"
    first_day = export(*onward)
    assert (len(first_day), export(*onward)) == (3, [])
    local.pass_days(1)
    local.edit(0, title="Chef")
    local.edit(1, language="de")
    local.collect()
    assert export(*onward) == [("open", "Baker"), ("open", "Chef"), ("removed", None)]
    assert export("--as-of", "2027-01-15") == first_day
