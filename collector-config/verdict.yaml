# The verdict rule, for spans from any language. It defines one processor and nothing else, so it merges into any
# configuration: pass it as another --config, and put transform/gen_ai_work in a traces pipeline, before any sampling.
processors:
  transform/gen_ai_work:
    error_mode: ignore
    trace_statements:
      # Judge each span that has a level and no verdict.
      - context: span
        conditions:
          - span.attributes["gen_ai.work.level"] != nil and span.attributes["gen_ai.work.verdict"] == nil
        statements:
          - set(span.cache["finish"], span.attributes["gen_ai.work.finish_reason"])
          - set(span.cache["claim"], span.attributes["gen_ai.work.claim.status"])
          - set(span.cache["source"], span.attributes["gen_ai.work.claim.source"])
          - set(span.cache["expectation"], span.attributes["gen_ai.work.expectation"])
          - set(span.cache["observation"], span.attributes["gen_ai.work.observation.status"])
          - set(span.cache["count"], span.attributes["gen_ai.work.effect.count"])
          - set(span.cache["forbidden"], span.attributes["gen_ai.work.effect.forbidden_count"])
          - set(span.cache["passed"], span.attributes["gen_ai.work.check.passed_count"])
          - set(span.cache["failed"], span.attributes["gen_ai.work.check.failed_count"])
          - set(span.cache["unknown"], span.attributes["gen_ai.work.check.unknown_count"])

          # A fact that is mistyped, negative or not a listed value.
          - set(span.cache["invalid"], "finish_reason") where not ContainsValue(["success", "error", "limit", "refused", "cancelled", "paused"], span.cache["finish"])
          - set(span.cache["invalid"], "claim.status") where span.cache["claim"] != nil and not ContainsValue(["done", "in_progress", "needs_input", "answered", "nothing_to_do", "gave_up"], span.cache["claim"])
          - set(span.cache["invalid"], "claim.source") where span.cache["source"] != nil and not ContainsValue(["explicit", "message"], span.cache["source"])
          - set(span.cache["invalid"], "expectation") where span.cache["expectation"] != nil and not ContainsValue(["required", "optional", "forbidden"], span.cache["expectation"])
          - set(span.cache["invalid"], "observation.status") where span.cache["observation"] != nil and not ContainsValue(["complete", "partial", "none"], span.cache["observation"])
          - set(span.cache["invalid"], "effect.count") where span.cache["count"] != nil and not (IsInt(span.cache["count"]) and span.cache["count"] >= 0)
          - set(span.cache["invalid"], "effect.forbidden_count") where span.cache["forbidden"] != nil and not (IsInt(span.cache["forbidden"]) and span.cache["forbidden"] >= 0)
          - set(span.cache["invalid"], "check.passed_count") where span.cache["passed"] != nil and not (IsInt(span.cache["passed"]) and span.cache["passed"] >= 0)
          - set(span.cache["invalid"], "check.failed_count") where span.cache["failed"] != nil and not (IsInt(span.cache["failed"]) and span.cache["failed"] >= 0)
          - set(span.cache["invalid"], "check.unknown_count") where span.cache["unknown"] != nil and not (IsInt(span.cache["unknown"]) and span.cache["unknown"] >= 0)

          # Whether an effect is owed.
          - set(span.cache["owed"], true) where span.cache["expectation"] == "required"
          - set(span.cache["owed"], true) where span.cache["expectation"] == "optional" and span.cache["claim"] == "done"
          - set(span.cache["owed"], true) where span.cache["expectation"] == nil and (span.cache["claim"] == nil or span.cache["claim"] == "done" or span.cache["claim"] == "in_progress")
          - set(span.cache["owed"], false) where span.cache["claim"] == "nothing_to_do" and span.cache["source"] == "explicit"

          # An absent count is neither zero nor above zero.
          - set(span.cache["changed"], true) where span.cache["count"] > 0
          - set(span.cache["trusted_zero"], true) where span.cache["count"] == 0 and span.cache["observation"] == "complete"
          - set(span.cache["unfinished"], "failed")
          - set(span.cache["unfinished"], "incomplete") where span.cache["changed"] == true

          # The table. The first matching row wins.
          - set(span.cache["verdict"], "unknown") where span.cache["invalid"] != nil
          - set(span.cache["verdict"], "forbidden_effect") where span.cache["verdict"] == nil and (span.cache["forbidden"] > 0 or (span.cache["expectation"] == "forbidden" and span.cache["changed"] == true))
          - set(span.cache["verdict"], "paused") where span.cache["verdict"] == nil and span.cache["finish"] == "paused"
          - set(span.cache["verdict"], "stopped_short") where span.cache["verdict"] == nil and (span.cache["finish"] == "limit" or span.cache["finish"] == "refused") and span.cache["owed"] == true
          - set(span.cache["verdict"], span.cache["unfinished"]) where span.cache["verdict"] == nil and span.cache["finish"] != "success"
          - set(span.cache["verdict"], "zero_effect") where span.cache["verdict"] == nil and span.cache["owed"] == true and span.cache["trusted_zero"] == true
          - set(span.cache["verdict"], "contradicted") where span.cache["verdict"] == nil and span.cache["failed"] > 0
          - set(span.cache["verdict"], "unknown") where span.cache["verdict"] == nil and (span.cache["unknown"] > 0 or (span.cache["changed"] != true and span.cache["trusted_zero"] != true))
          - set(span.cache["verdict"], "verified") where span.cache["verdict"] == nil and span.cache["passed"] > 0
          - set(span.cache["verdict"], span.cache["unfinished"]) where span.cache["verdict"] == nil and (span.cache["claim"] == "gave_up" or span.cache["claim"] == "in_progress")
          - set(span.cache["verdict"], "changed") where span.cache["verdict"] == nil and span.cache["changed"] == true
          - set(span.cache["verdict"], "no_change") where span.cache["verdict"] == nil

          - set(span.attributes["gen_ai.work.verdict"], span.cache["verdict"])
          - set(span.attributes["gen_ai.work.verdict_source"], "collector")

          # One sentence for the verdicts that a person has to look into.
          - set(span.cache["why"], "It finished successfully and owed an effect, but nothing changed.") where span.cache["verdict"] == "zero_effect"
          - set(span.cache["why"], "It finished successfully, but a check failed.") where span.cache["verdict"] == "contradicted"
          - set(span.cache["why"], "It changed something that had to stay as it was.") where span.cache["verdict"] == "forbidden_effect"
          - set(span.cache["why"], "A limit or a refusal ended it before its work was done.") where span.cache["verdict"] == "stopped_short"
          - set(span.cache["why"], "Its effects were not fully observed, or a check gave no answer.") where span.cache["verdict"] == "unknown"
          - set(span.cache["why"], Format("It can't be judged, because gen_ai.work.%s is missing or has an invalid value.", [span.cache["invalid"]])) where span.cache["invalid"] != nil
          - set(span.attributes["gen_ai.work.explanation"], span.cache["why"]) where span.cache["why"] != nil and span.attributes["gen_ai.work.explanation"] == nil

      # Whoever judged, flagged follows from the verdict.
      - context: span
        conditions:
          - span.attributes["gen_ai.work.level"] != nil
        statements:
          - set(span.attributes["gen_ai.work.flagged"], ContainsValue(["zero_effect", "contradicted", "forbidden_effect", "stopped_short"], span.attributes["gen_ai.work.verdict"]))
