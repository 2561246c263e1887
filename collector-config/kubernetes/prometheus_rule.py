"""Writes prometheus-rule.yaml from the shipped rule file. Run by `make generate`."""

from pathlib import Path

import yaml

from effectspan.alerts.documents import as_yaml, prometheus_rule

SOURCE = Path(__file__).parents[1] / "prometheus" / "rules" / "effectspan.yaml"
OUTPUT = Path(__file__).parent / "prometheus-rule.yaml"
HEADER = "# Written by `make generate` from ../prometheus/rules/effectspan.yaml, which has the comments.\n"


def text():
    return HEADER + as_yaml(prometheus_rule("effectspan", yaml.safe_load(SOURCE.read_text(encoding="utf-8"))["groups"]))


if __name__ == "__main__":
    OUTPUT.write_text(text(), encoding="utf-8")
