import pytest

from effectspan.integrations.supported import Framework


@pytest.mark.parametrize(
    ("version", "is_familiar"),
    [("1.3", True), ("1.3.0rc1", True), ("1.10.2+local", True), ("1.2.9", False), ("2.0.0a1", False), ("dev", False)],
)
def test_a_version_is_compared_by_its_release(version, is_familiar):
    assert Framework("name", "Title", "module", "distribution", "1.3", "1.5").is_familiar(version) == is_familiar
