import shlex

import pytest

from effectspan.observers.commands.masking import without_secrets
from effectspan.observers.commands.outline import outline

SECRET = "hunter2hunter2hunter2"


@pytest.mark.parametrize(
    "line",
    [
        "deploy --password § --verbose",
        "deploy --api-key=§",
        "deploy --accessToken §",
        "env AWS_SECRET_ACCESS_KEY=§ PGPASSWORD=§ deploy",
        "psql postgres://app:§@db/orders",
        "psql 'host=db password=§'",
        "git clone https://§@example.com/a.git",
        "curl 'https://example.com/a?sig=§'",
        "curl -H 'Authorization: Bearer §' example.com",
        "curl -H 'X-Api-Key: §' example.com",
        "curl -u app:§ example.com",
        "curl -su app:§ example.com",
        "curl ftp://app:a/§@example.com/a",
        "curl hc-ping.com/§",
        "curl -uapp:§ example.com",
        "curl --data-raw 'text=§' example.com",
        "curl https://hooks.example.com/services/T1/B1/§",
        """deploy '{"token": "§"}'""",
        "curl -H 'Cookie: a=b; sid=§' example.com",
        "mysql -uroot -p§",
        "docker login -p §",
        "deploy ghp_S sk-§",
    ],
)
@pytest.mark.parametrize("form", [shlex.split, lambda line: ["sh", "-c", line]], ids=["argv", "shell line"])
def test_secrets_are_masked(line, form):
    argv = form(line.replace("§", SECRET))
    masked = without_secrets(argv, {})
    assert SECRET not in str(masked)
    assert (len(masked), masked[0]) == (len(argv), argv[0])


def test_the_value_of_a_secret_variable_is_masked_wherever_it_is():
    environment = {"DEPLOY_TOKEN": SECRET, "PWD": "/srv/app/src", "HOME": "/srv/app"}
    assert without_secrets(["deploy", f"x{SECRET}", "/srv/app/src"], environment) == ["deploy", "x***", "/srv/app/src"]


@pytest.mark.parametrize(
    "line",
    [
        "python -m pytest -q -p no:cacheprovider -k 'token and not auth' tests/test_auth.py::test_password",
        "git commit --author me -m 'Fix the parser'",
        "mkdir -p out/keys",
        "curl -sS https://example.com:8443/v1/issues/12/ -o out/2026-01-02.json",
        "git show 0b8f3c1e77aa4e0b9c551f2e3d4c5b6a0b8f3c1e",
        "go test -run TestOAuth2TokenRefreshFlowWithPKCE github.com/a/b/...",
        "llm --max-tokens 100 --keyword x",
    ],
)
def test_ordinary_commands_are_kept_exactly(line):
    assert without_secrets(shlex.split(line), {}) == shlex.split(line)


@pytest.mark.parametrize(
    ("argv", "kept"),
    [
        (["git", "commit", "-m", "a private note"], ["git", "commit", "-m", "***"]),
        (["echo", "private"], ["echo", "***"]),
        (["sh", "-c", "echo private > a.txt && pytest -q"], ["sh", "-c", "echo *** > a.txt && pytest -q"]),
        (["bash", "-lc", "cat > a.py <<'E'\nprivate\nE"], ["bash", "-lc", "cat > a.py"]),
        (["sh", "-c", "psql -c \"insert 'private'\" './a.sql'"], ["sh", "-c", "psql -c *** ***"]),
        (["sh", "-c", "PW=Xy12 gh secret set --body Xy12 ./a"], ["sh", "-c", "PW=*** gh secret set --body *** ***"]),
        (
            ["python3", "-m", "pytest", "t/a.py::test_b", "--to=a@b.org"],
            ["python3", "-m", "pytest", "***", "--to=***"],
        ),
        (["notify", "ann", "is", "fired", "-pswordfish"], ["notify", "***", "***", "***", "-p***"]),
        (["sh", "-c", "mail $(date) ann `id` bob; ls -la"], ["sh", "-c", "mail ***(date) *** `id` ***; ls -la"]),
        (["git", "-C", "a", "push", "--force", "origin"], ["git", "-C", "***", "push", "--force", "***"]),
    ],
)
def test_an_outline_keeps_only_programs_subcommands_and_the_names_of_flags(argv, kept):
    assert outline(argv) == kept
