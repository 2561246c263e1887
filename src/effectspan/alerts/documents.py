"""Rule groups as YAML: a rule file for Prometheus, or a PrometheusRule for its Kubernetes operator."""

import math
import re
from typing import Any

import yaml

from effectspan.model.errors import InputError

_OBJECT_NAME = re.compile(r"(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")


class _Dumper(yaml.SafeDumper):
    """Writes a query of several lines as a YAML block, which keeps it readable."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def as_yaml(document: dict[str, Any]) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=math.inf)


def prometheus_rule(name: str, groups: list[dict[str, Any]]) -> dict[str, Any]:
    if not _OBJECT_NAME.fullmatch(name):
        raise InputError(f"{name!r} can't name a Kubernetes object: use lowercase letters, digits, '-' and '.'")
    return {
        "apiVersion": "monitoring.coreos.com/v1",
        "kind": "PrometheusRule",
        "metadata": {"name": name, "labels": {"app.kubernetes.io/part-of": "effectspan"}},
        "spec": {"groups": groups},
    }
