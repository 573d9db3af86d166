import io

import polars as pl
import pytest

from jobcache.api.cache import Cache
from jobcache.contract import BadInput


def test_an_export_goes_to_the_bucket_and_not_to_a_local_folder(world, store, ceph, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AWS_ENDPOINT_URL", ceph.url)
    world.collect()
    cache, (bucket, s3) = Cache(store), ceph.new_bucket()
    assert cache.export(f"s3://{bucket}/daily/ads.parquet") == 3
    stored = s3.get_object(Bucket=bucket, Key="daily/ads.parquet")["Body"].read()
    assert pl.read_parquet(io.BytesIO(stored)).equals(cache.ads())
    for address, cause in {"s3://no-such/a.csv": "NoSuchBucket", "gs://b/a.csv": "s3://bucket"}.items():
        with pytest.raises(BadInput, match=cause):
            cache.export(address)
    assert [path.name for path in tmp_path.iterdir() if not path.name.startswith("jobs.db")] == []
