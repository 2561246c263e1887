import pytest

from effectspan.model.errors import InputError
from effectspan.parsing.routes import Route


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("POST api.example.com/repos/a/search", True),
        ("  post   https://API.example.com:443/repos/a/search/ ", True),
        ("*.example.com", True),
        ("* /repos/*", True),
        ("POST /repos/{name}/search", True),
        ("*/search", False),
        ("/*/search", True),
        ("POST /{name}/search", False),
        ("PUT api.example.com", False),
        ("example.com", False),
        ("api.example.com:8443", False),
        ("api.example.com/repos", False),
    ],
)
def test_matching(text, matches):
    assert Route.parse(text).matches("POST", "api.example.com", 443, "/repos/a/search") is matches


@pytest.mark.parametrize(
    "text", ["", "POST", "POST a b", "https://user:hunter2@host/", "/search?key=hunter2", "ftp://a"]
)
def test_a_bad_route_is_refused_without_being_quoted(text):
    with pytest.raises(InputError, match="a route looks like") as caught:
        Route.parse(text)
    assert "hunter2" not in str(caught.value)
