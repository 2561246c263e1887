"""Checks the Kubernetes objects in a JSON list on stdin against their schemas. It runs in .venvs/schemas."""

import json
import sys

import kubernetes_validate

for manifest in json.load(sys.stdin):
    if manifest["apiVersion"] == "monitoring.coreos.com/v1":
        from cloudcoil.models.prometheus_operator import v1

        # The models ignore an unknown field, so one would be missing from what they give back.
        model = getattr(v1, manifest["kind"]).model_validate(manifest)
        assert model.model_dump(by_alias=True, exclude_none=True) == manifest, "it has an unknown field"
    else:
        for version in ("1.30", "1.37"):
            kubernetes_validate.validate(manifest, version, strict=True)
