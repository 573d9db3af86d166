import jobcache
from benchmarks.inputs import stores
from jobcache.query.snapshot import Snapshots


def test_copied_ads_are_as_good_as_collected_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(stores, "SEED_ADS", 40)
    monkeypatch.setattr(stores, "WHOLE_COPIES", 2)
    (stale := tmp_path / "120-ads-old.db").touch()
    with jobcache.open(stores.kept(tmp_path, 120)) as cache:
        ads = cache.ads()
        stored = next(Snapshots(cache.store).batches())  # Its descriptions are the ids of stored texts.
        assert [stored[name].n_unique() for name in ("ad_id", "url", "description")] == [120, 120, 80]
        assert ads["description"].value_counts()["count"].to_list() == [3] * 40
        assert (ads["org_id"].n_unique(), ads.filter(status="closed").height) == (12, 12)
        assert ads["board"].count() == ads["skills"].count() == 120
        copy = ads.filter(ads["url"].str.contains("employer1")).row(0, named=True)
        assert cache.explain(copy["url"]).record.ad_id == copy["ad_id"]
        cache.admin.pause(copy["board"], "it is found by its URL")
    assert not stale.exists()
