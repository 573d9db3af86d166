"""Language-model extraction, over HTTP: with scripted answers, and with a real small model."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from jobcache.broker.enrichment import configuration
from jobcache.contract.enrichment import EXTRACTED
from jobcache.enrich import LanguageModel, enrichers
from jobcache.enrich.extract import extract as extract_from
from tests.support import free_port

TEXT = (
    "We need a baker for our shop in Leeds. This is a part-time job. The pay is £14 per hour. "
    "We can not offer remote work."
)
BAKER = {
    "title": "Baker",
    "organization": "Oven",
    "language": "en",
    "country_code": "GB",
    "description": TEXT,
}
HONEST = {"city": "It is in Leeds.", "pay": '"£14 per hour"', "full-time": "Part-time", "remote": "unknown"}


@contextmanager
def serving(complete):
    """An OpenAI-compatible endpoint, whose answer to a request is `complete(request)`. None refuses it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            assert self.path == "/v1/chat/completions"
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            answer = complete(request)
            body = json.dumps({"choices": [{"message": {"content": answer}}]}).encode()
            self.send_response(400 if answer is None else 200)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield LanguageModel(f"http://127.0.0.1:{server.server_port}/v1", "small")
        finally:
            server.shutdown()


def scripted(answers):
    def complete(request):
        question = request["messages"][-1]["content"].rpartition("\n")[2]
        return next(answer for word, answer in answers.items() if word in question)

    return serving(complete)


def extract(fleet, model, *ads):
    fleet.offer("extract", model)
    fleet.write(configuration.configure, extract=True)
    fleet.publish(*ads)


def found(fleet, number=0):
    names = ("locality", "salary_min", "salary_period", "employment_type", "remote")
    return {name: value for name, value in fleet.ads()[fleet.url(number)].items() if name in names}


def test_unknown_fields_are_filled_once_for_each_text(fleet):
    with scripted(HONEST) as model:
        extract(
            fleet,
            model,
            BAKER,
            BAKER,
            BAKER | {"locality": "York", "salary_min": {"cell": {"kind": "empty"}}},
        )
    whole = {"locality": "Leeds", "salary_min": 14, "salary_period": "hour", "employment_type": ["part_time"]}
    assert found(fleet, 0) == found(fleet, 1) == whole
    assert found(fleet, 2) == {"locality": "York", "employment_type": ["part_time"]}
    assert fleet.ran("extract") == 2
    assert all(row["latitude"] for row in fleet.rows("annotations"))


def test_what_the_text_does_not_support_is_dropped(local):
    lies = {"city": "Paris", "pay": "£41 per hour", "full-time": "full-time", "remote": "remote work"}
    with scripted(lies) as model:
        extract(local, model, BAKER)
    assert (found(local), local.waiting()) == ({}, {})


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        ("You will study remote sensing in a hybrid cloud.", "remote, or hybrid", {}),
        ("Remote work is not possible.", "Remote", {}),
        ("Teilzeit ist nicht möglich.", "Teilzeit", {}),
        ("We hire full-time and part-time.", "part-time", {}),
        ("Reading plans is part of the job.", "Reading", {}),
        ("Our budget is £90,000.", "£90,000 per year", {}),
        ("Since 1998 we pay £14 per hour.", "1998", {}),
        (
            "Besides remote sensing, you will travel. Otherwise you are remote.",
            "remote",
            {"remote": "remote"},
        ),
        ("You will work in Reading.", "The job is in Reading.", {"locality": "Reading"}),
        ("You get £30,000 to £35,000 a year.", "£30,000", {"salary_min": 30000, "salary_max": 35000}),
    ],
)
def test_the_sentence_around_a_quote_must_support_the_value(text, answer, expected):
    model = SimpleNamespace(ask=lambda prompt: answer)
    fields = extract_from(model, {"description": text, "country_code": "GB", "unknown": [*EXTRACTED]})[
        "fields"
    ]
    told = ("locality", "salary_min", "salary_max", "employment_type", "remote")
    assert {name: fields[name]["cell"]["value"] for name in told if name in fields} == expected


def test_a_filled_cell_goes_with_its_text_and_gives_way_to_a_parser(fleet):
    with scripted(HONEST) as model:
        extract(fleet, model, BAKER)
        fleet.pages[fleet.url(0)] = BAKER | {"description": TEXT.replace("£14", "good"), "locality": "Leeds"}
        fleet.collect()
    assert found(fleet) == {"locality": "Leeds", "employment_type": ["part_time"]}
    fleet.operate(configuration.configure, extract=False)
    assert found(fleet) == {"locality": "Leeds"}


def test_work_waits_in_plain_view_while_the_model_is_down(local, monkeypatch):
    monkeypatch.delenv("JOBCACHE_LLM_URL", raising=False)
    assert "extract" not in [each.id for each in enrichers()]
    extract(local, LanguageModel(f"http://127.0.0.1:{free_port()}/v1", "small"), BAKER)
    assert "language model doesn't answer" in local.waiting()["extract"]["error"]


def test_an_ad_too_long_for_the_model_fails_alone(local):
    with serving(lambda request: "Leeds" if len(str(request)) < 1000 else None) as model:
        extract(local, model, *(BAKER | {"description": TEXT * times} for times in (20, 1, 21, 2, 22)))
    assert [found(local, number).get("locality") for number in range(5)] == [None, "Leeds"] * 2 + [None]
    assert local.waiting()["extract"]["tasks"] == 3


def test_a_real_small_model_finds_true_values_and_no_false_one(local, models):
    from transformers import pipeline

    chat = pipeline("text-generation", "HuggingFaceTB/SmolLM2-135M-Instruct", dtype="float32", device="cpu")

    def complete(request):
        (answer,) = chat(request["messages"], max_new_tokens=request["max_tokens"], do_sample=False)
        return answer["generated_text"][-1]["content"]

    with serving(complete) as model:
        extract(local, model, BAKER)
    truth = {"locality": "Leeds", "salary_min": 14, "salary_period": "hour", "employment_type": ["part_time"]}
    assert found(local)
    assert found(local).items() <= (truth | {"remote": "onsite"}).items()
