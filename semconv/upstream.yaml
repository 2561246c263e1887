# Signals of the upstream GenAI registry that ours refine. Upstream's attributes need no list:
# they are checked against the installed opentelemetry-semantic-conventions package.
span_refinements: [gen_ai.invoke_agent.internal, gen_ai.execute_tool.internal]
event_refinements: [gen_ai.evaluation.result]
