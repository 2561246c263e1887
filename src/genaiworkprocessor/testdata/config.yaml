gen_ai_work:
gen_ai_work/full:
  grace_period: 1m
  max_evidence_mib: 128
  max_held_mib: 8
  storage: disk
  replay: true
  runs:
    - conditions: ['span.name == "job"']
      expectation: required
      acknowledged: ['span.name == "PUT"']
      write_tools: [save]
gen_ai_work/no_unit: { grace_period: 30 }
gen_ai_work/no_evidence: { max_evidence_mib: 0 }
gen_ai_work/no_room: { max_held_mib: -1 }
gen_ai_work/no_conditions: { runs: [{ expectation: required }] }
gen_ai_work/no_expectation: { runs: [{ conditions: ["true"] }] }
gen_ai_work/bad_condition: { runs: [{ conditions: ["span.name =="], expectation: required }] }
gen_ai_work/bad_path: { runs: [{ conditions: ["true"], expectation: required, acknowledged: ["span.nome == 1"] }] }
gen_ai_work/empty_tool: { runs: [{ conditions: ["true"], expectation: required, write_tools: [""] }] }
gen_ai_work/bad_glob: { runs: [{ conditions: ["true"], expectation: required, write_tools: ["[z-a]"] }] }
