import json

import pytest

from jobcache.contract import BadInput
from jobcache.trust import Policy
from tests.support import ROOT


def test_the_manual_gives_each_setting_with_its_default():
    page = (ROOT / "docs/design/trust.md").read_text(encoding="utf-8")
    for name, default in Policy().model_dump(mode="json").items():
        shown = f"{default:g}" if isinstance(default, float) else json.dumps(default)
        assert f"| `{name}` | `{shown}` |" in page


def test_a_saved_policy_loads_unchanged(tmp_path):
    policy = Policy(threshold=0.01, reserved_classes=("embed",), provenance={"seeds": [1, 2], "version": "1"})
    assert Policy.load(policy.save(tmp_path / "new" / "policy.json")) == policy


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_policy_loads_as_windows_saves_it(tmp_path, encoding):
    (path := tmp_path / "policy.json").write_bytes(
        '\r\n{\r\n"Threshold": 0.01, "audit_rate": 1, "reserved_classes": ["Match"]}\r\n'.encode(encoding)
    )
    assert Policy.load(path) == Policy(threshold=0.01, audit_rate=1.0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"treshold": 0.1}', "`treshold` is not a setting .did you mean `threshold`"),
        ('{"threshold": 2}', "`threshold` can't be 2"),
        ('{"threshold": NaN}', "`threshold` can't be nan"),
        ('{"audit_rate": true}', "`audit_rate` can't be True"),
        ('{"audit_rate": "5%"}', "`audit_rate` can't be '5%'"),
        ('{"reserved_classes": ["cook"]}', "`reserved_classes` can't be 'cook'"),
        ('{"format": 2}', "`format` can't be 2"),
        ('{"revoke": 1}', "`suspect` must be below `revoke`"),
        ('{"floor": -7, "floor": -8}', "`floor` is set twice"),
        ('{"floor": -7, "Floor": -8}', "`floor` is set twice"),
        ("threshold = 0.1", "line 1 column 1"),
        ("[]", "dictionary"),
        pytest.param("[" * 90_000, "JSON policy file", id="deep"),
        pytest.param(" " * 200_000, "larger than", id="large"),
    ],
)
def test_a_wrong_policy_is_refused_by_name(tmp_path, text, message):
    (path := tmp_path / "policy.json").write_text(text, encoding="utf-8")
    with pytest.raises(BadInput, match=message):
        Policy.load(path)


def test_a_file_with_settings_that_are_now_fixed_still_loads(tmp_path):
    fixed = {"discount": 0.5, "reading_limit": 3, "cohort_limit": 3, "bar_after": 8, "bar_share": 0.4}
    (path := tmp_path / "policy.json").write_text(json.dumps(fixed | {"threshold": 0.01}), encoding="utf-8")
    assert Policy.load(path) == Policy.model_validate_json(path.read_text("utf-8")) == Policy(threshold=0.01)
    with pytest.warns(UserWarning, match="`bar_after` is no longer a setting of a policy: it is 8"):
        assert Policy(bar_after=3) == Policy()
