import subprocess
import sys

import pytest
import yaml


def alerts(work, config, *arguments):
    (work / "effectspan.toml").write_text(config, encoding="utf-8")
    command = [sys.executable, "-m", "effectspan", "alerts", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def recorded(text, name):
    (group,) = yaml.safe_load(text)["groups"]
    return [(rule["labels"], rule["expr"]) for rule in group["rules"] if rule.get("record") == name]


def test_each_job_gets_its_policy_and_a_scheduled_one_its_deadline(work):
    config = '[jobs."né"]\nschedule = "24h"\ngrace = "30m"\n[jobs.b]\npage_after = 3\n[jobs.c]\nalert = "ratio"\n'
    done = alerts(work, config)
    assert (done.returncode, done.stderr) == (0, "")
    assert recorded(done.stdout, "effectspan:job:page_after") == [
        ({"gen_ai_work_name": name}, f"vector({number})") for name, number in (("né", 1), ("b", 3), ("c", 0))
    ]
    assert recorded(done.stdout, "effectspan:job:due") == [
        ({"gen_ai_work_name": "né", "schedule": "24h"}, "vector(time() - 88200)")
    ]


def test_another_config_and_an_output_file(work):
    (work / "other.toml").write_text("[jobs.other]\n")
    done = alerts(work, "[jobs.a]\n", "--config", "other.toml", "--output", "rules.yaml")
    assert (done.returncode, done.stdout) == (0, "")
    assert recorded((work / "rules.yaml").read_text(), "effectspan:job:page_after") == [
        ({"gen_ai_work_name": "other"}, "vector(1)")
    ]


def test_each_environment_gets_the_jobs_rules_in_the_namespace(work):
    scope = ["--environment", "prod", "--environment", 'a"b', "--environment", "prod", "--namespace", "shop"]
    done = alerts(work, '[jobs.a]\nschedule = "1h"', *scope)
    assert [labels for labels, _ in recorded(done.stdout, "effectspan:job:page_after")] == [
        {"gen_ai_work_name": "a", "deployment_environment_name": name, "service_namespace": "shop"}
        for name in ("prod", 'a"b')
    ]


def test_a_prometheus_rule_holds_the_same_rules(work):
    config, runbooks = '[jobs.a]\nschedule = "1h"', ["--runbooks", "https://wiki.example.com/agents"]
    written = yaml.safe_load(alerts(work, config, *runbooks, "--prometheus-rule", "shop-jobs").stdout)
    assert (written["kind"], written["metadata"]["name"]) == ("PrometheusRule", "shop-jobs")
    assert written["spec"] == yaml.safe_load(alerts(work, config, *runbooks).stdout)
    missed = written["spec"]["groups"][0]["rules"][-1]
    assert missed["annotations"]["runbook_url"] == "https://wiki.example.com/agents/AgentJobMissed.md"


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--prometheus-rule", "Shop jobs", "can't name a Kubernetes object"),
        ("--runbooks", "docs/runbooks", "not an http or https URL"),
        ("--runbooks", "https://a/{{ b }}", "not an http or https URL"),
        ("--environment", "", "it is empty"),
    ],
)
def test_a_bad_option_is_named(work, option, value, cause):
    done = alerts(work, "[jobs.a]", option, value)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_an_output_file_keeps_its_link_and_its_mode(work):
    (work / "notes.txt").chmod(0o640)
    (work / "rules.yaml").symlink_to("notes.txt")
    assert alerts(work, "[jobs.a]", "--output", "rules.yaml").returncode == 0
    assert recorded((work / "notes.txt").read_text(), "effectspan:job:page_after")
    assert (work / "notes.txt").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(("path", "cause"), [("out", "Is a directory"), ("none/a.yaml", "No such file or directory")])
def test_an_output_that_cannot_be_written_is_named_and_leaves_nothing(work, path, cause):
    done = alerts(work, "[jobs.a]", "--output", path)
    assert (done.returncode, done.stderr) == (2, f"effectspan: {path}: {cause}\n")
    assert sorted(each.name for each in work.iterdir()) == ["effectspan.toml", "notes.txt", "out"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("", "no job is declared"),
        ('[jobs.a]\nschedule = "nightly"', "job 'a': the schedule 'nightly' can't be used"),
        ('[jobs.a]\nschedule = "@daily"\ntimezone = "Paris"', "the timezone 'Paris' is not known"),
        ('[jobs.a]\nschedule = "@daily"\ntimezone = "../x"', "the timezone '../x' is not known"),
        ('[jobs.a]\nalert = "ratio"\npage_after = 2', "page_after has no meaning"),
        ('[jobs."a\\nb"]\n[jobs."a\\\\nb"]', "the same name"),
        ('[jobs.a]\nschedule = "@daily"\ngrace = 1e18', "grace"),
        ("[jobs.a]\npage_after = 9223372036854775807", "page_after"),
    ],
)
def test_bad_input_is_one_line_and_leaves_the_old_rules(work, config, cause):
    (work / "rules.yaml").write_text("old")
    done = alerts(work, config, "--output", "rules.yaml")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr
    assert (work / "rules.yaml").read_text() == "old"
