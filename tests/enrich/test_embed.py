"""Embed tasks, on the real default model."""

import sys

import numpy as np
import polars as pl
import pytest

from jobcache import group_ads
from jobcache.api.cache import Cache
from jobcache.broker.enrichment import configuration
from jobcache.contract import TaskFailure
from jobcache.contract.enrichment import PACKS, Grouping
from jobcache.enrich import encoder, enrichers
from tests.enrich.ads import ad
from tests.enrich.texts import COOK_IN_GERMAN, NURSE, NURSE_IN_GERMAN

HOSPITAL = [ad(**text) for text in (NURSE, NURSE_IN_GERMAN, COOK_IN_GERMAN)]


@pytest.fixture
def embedding(fleet, models):
    fleet.offer("embed")
    return fleet


def nudged(by):
    def nudge(observation, task):
        (found,) = observation.embeddings
        vector = np.array(found.vector) + np.random.default_rng(0).normal(0, by, len(found.vector))
        unit = (vector / np.linalg.norm(vector)).tolist()
        return observation.revised(embeddings=[found.model_copy(update={"vector": unit})])

    return nudge


def test_no_text_is_embedded_twice(embedding):
    embedding.publish(ad(**NURSE), ad(**NURSE, location="Paris"))
    embedding.operate(configuration.configure, pack="multilingual")
    embedding.publish(ad(**NURSE, location="Rome"))
    for text in (COOK_IN_GERMAN["description"], NURSE["description"]):
        embedding.pages[embedding.url(0)]["description"] = text
        embedding.collect()
    assert embedding.ran("embed") == embedding.count("work_cache") == 2
    assert embedding.leases[[lease.adapter_id for lease in embedding.leases].index("embed")].settings == {
        "pack": PACKS["multilingual"].model_dump()
    }


@pytest.mark.parametrize(("noise", "admitted"), [(1e-5, 1), (1e-2, 0)])
def test_vectors_agree_within_a_tolerance(local, models, noise, admitted):
    local.publish(ad(**NURSE))
    local.operate(configuration.configure, pack="multilingual")
    assert local.waiting() == {"embed": {"tasks": 1, "error": None}}
    local.offer("embed")
    local.tamper["second", "embed"] = nudged(noise)
    local.work(*local.enroll("first", "second"))
    assert (local.ran("embed"), local.count("work_cache")) == (2, admitted)


def test_a_vector_from_another_pack_is_refused(local, models):
    local.publish(ad(**NURSE))
    local.operate(configuration.configure, pack="multilingual")
    local.offer("embed")
    local.tamper["one", "embed"] = lambda seen, _: seen.revised(
        embeddings=[seen.embeddings[0].model_copy(update={"pack": PACKS["english"]})]
    )
    (link,) = local.enroll("one", vouched=True)
    (lease,) = local.ask(link).leases
    assert [receipt.reason for receipt in link.submit(local.answers(link, lease))] == ["wrong_pack"]


def test_search_finds_an_ad_by_its_meaning_and_never_mixes_packs(embedding):
    embedding.publish(*HOSPITAL)
    embedding.operate(configuration.configure, pack="multilingual")
    cache = Cache(embedding.broker.store)
    assert cache.search("cooking meals", semantic=False).is_empty()
    assert cache.search("cooking meals")["title"][0] == COOK_IN_GERMAN["title"]
    assert cache.similar(embedding.row(0)["ad_id"])["title"][0] == NURSE_IN_GERMAN["title"]
    embedding.write(configuration.configure, pack="english")
    assert cache.search("cooking meals").is_empty()


def test_translations_are_joined_in_a_table_and_in_a_store(embedding):
    table = pl.DataFrame(HOSPITAL).drop("language")
    assert group_ads(table)["role_id"].n_unique() == 3
    assert list(group_ads(table, Grouping(translations=True))["role_id"].is_unique()) == [False, False, True]
    embedding.publish(*HOSPITAL)
    embedding.operate(configuration.configure, grouping=Grouping(translations=True))
    assert embedding.roles() == [[0, 1], [2]]
    assert {ad["title"] for ad in embedding.ads().values()} == {ad["title"] for ad in HOSPITAL}


def test_without_the_extra_embedding_is_not_offered_and_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert "embed" not in [each.id for each in enrichers()]
    with pytest.raises(TaskFailure, match=r"jobcache\[models\]"):
        encoder.Encoder(PACKS["english"])


def test_a_lease_cannot_name_a_model_of_its_own():
    with pytest.raises(TaskFailure, match="no model pack"):
        encoder.load(PACKS["english"].model_copy(update={"model_id": "stranger/model"}))
