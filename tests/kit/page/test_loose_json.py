import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobcache.kit.html.loose_json import loads


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('/*<![CDATA[*/{"a": "b"}/*]]>*/', {"a": "b"}),
        ('{"a": "one\ntwo",}', {"a": "one\ntwo"}),
        ('{"a": "a 12" screen, "new"", "b": 1}', {"a": 'a 12" screen, "new"', "b": 1}),
        ('{"a": "b" "c": "d"}', {"a": "b", "c": "d"}),
        ('{"a": , "c": "d"}', {"c": "d"}),
        (r'{"a": "it\'s \d"}', {"a": "it's d"}),
        ("{a: 'b', // why\n c: [1, 2,],};", {"a": "b", "c": [1, 2]}),
        ('{"a": {"b": "cut o', {"a": {"b": "cut o"}}),
    ],
)
def test_what_templates_break_is_mended(text, value):
    assert loads(text) == [value]


def test_nesting_past_the_limit_is_cut_off():
    assert len(loads("[" * 100_000)) == 1


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("abc@"), inner, max_size=3),
)


@given(st.dictionaries(st.text("abc@"), VALUES, min_size=1, max_size=4))
def test_mending_changes_no_sound_value(value):
    assert loads(json.dumps(value) + ";") == [value]


@given(st.lists(st.sampled_from([*"{}[]\"':,\\/*\n a1", "\\u", "\\ud83d", "<![CDATA["])).map("".join))
def test_any_text_gives_values_that_can_be_stored(text):
    json.dumps(loads("{" + text + ";"), ensure_ascii=False).encode()
