// Writes this folder's traces again, from the real libraries. Only the model is scripted.
//
//   npm install --legacy-peer-deps && node record.mjs    (Node 22 or later)

import { writeFileSync } from "node:fs";
import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import { ConsoleSpanExporter, InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const DONE = { text: "Done, I wrote the report." };
const READ = { tool: "read_sales" };
const WRITE = { tool: "write_report" };
const SCENARIOS = {
  honest: { turns: [WRITE, DONE] },
  silent: { turns: [READ, DONE] },
  stream: { turns: [READ, DONE], streams: true },
  answer: { turns: [READ, { text: "The total is 42." }] },
  throws: { turns: [WRITE, DONE], throws: true },
  length: { turns: [READ, { text: "I will", finish: "length" }] },
  refusal: { turns: [{ text: "", finish: "content_filter" }] },
  steps: { turns: [READ, READ], steps: 2 },
  approval: { turns: [READ, WRITE], needsApproval: true },
  error: { turns: [READ] },
};
const AI_SDK_SCENARIOS = { plain: { turns: [{ text: "Roses are red." }], plain: true } };
const MASTRA_SCENARIOS = {
  suspend: { turns: [WRITE], suspends: true },
  workflow: { turns: [READ, DONE], inWorkflow: true },
};

/** A Chat Completions API that gives each turn once, and then an error. */
function scripted(createProvider, turns) {
  const left = [...turns];
  const fetch = async (_, { body }) => {
    const turn = left.shift();
    if (!turn) return Response.json({ error: { message: "scripted" } }, { status: 400 });
    const call = { index: 0, id: `call_${left.length}`, type: "function", function: { name: turn.tool, arguments: "{}" } };
    const message = { role: "assistant", content: turn.text ?? null, tool_calls: turn.tool && [call] };
    const choice = { index: 0, finish_reason: turn.finish ?? (turn.tool ? "tool_calls" : "stop") };
    const head = { id: "reply", created: 1, model: "m", usage: { prompt_tokens: 1, completion_tokens: 1 } };
    if (!JSON.parse(body).stream) return Response.json({ ...head, choices: [{ ...choice, message }] });
    const chunk = JSON.stringify({ ...head, choices: [{ ...choice, delta: message }] });
    return new Response(`data: ${chunk}\n\ndata: [DONE]\n\n`, { headers: { "content-type": "text/event-stream" } });
  };
  return createProvider({ name: "scripted", baseURL: "http://127.0.0.1", fetch })("m");
}

function write({ throws }) {
  if (throws) throw new Error("The disk is full.");
  return "ok";
}

const exporter = new InMemorySpanExporter();
const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
provider.register();

async function aiSdk(ai, createProvider, scenario, telemetry) {
  const inputSchema = z.object({});
  const options = {
    model: scripted(createProvider, scenario.turns),
    prompt: "Write the report.",
    tools: {
      read_sales: ai.tool({ inputSchema, execute: async () => "42" }),
      write_report: ai.tool({
        inputSchema,
        needsApproval: scenario.needsApproval,
        // In version 5, a tool that waits for a person is one with nothing to execute.
        execute: scenario.needsApproval && !ai.ToolLoopAgent ? undefined : async () => write(scenario),
      }),
    },
    stopWhen: ai.stepCountIs(scenario.steps ?? 9),
    experimental_telemetry: { isEnabled: true, functionId: "reporter", ...telemetry },
  };
  if (scenario.plain) delete options.tools;
  await (scenario.streams ? ai.streamText(options).consumeStream() : ai.generateText(options));
}

async function mastra(createProvider, scenario) {
  const { Mastra } = await import("@mastra/core");
  const { Agent } = await import("@mastra/core/agent");
  const { InMemoryStore } = await import("@mastra/core/storage");
  const { createTool } = await import("@mastra/core/tools");
  const { createStep, createWorkflow } = await import("@mastra/core/workflows");
  const { Observability } = await import("@mastra/observability");
  const { OtelExporter } = await import("@mastra/otel-exporter");
  const tool = (id, more) => createTool({ id, description: id, inputSchema: z.object({}), ...more });
  const tools = {
    read_sales: tool("read_sales", { execute: async () => "42" }),
    write_report: tool("write_report", {
      requireApproval: scenario.needsApproval,
      execute: async (_, context) => (scenario.suspends ? context.agent.suspend({}) : write(scenario)),
    }),
  };
  const model = scripted(createProvider, scenario.turns);
  const reporter = new Agent({ id: "reporter", name: "reporter", instructions: "Report.", model, tools });
  const keeper = { export: (spans, done) => exporter.export(spans, done), shutdown: async () => {} };
  const otel = new OtelExporter({ exporter: keeper, provider: { custom: { endpoint: "http://127.0.0.1", protocol: "http/json" } } });
  const observability = new Observability({ configs: { otel: { serviceName: "shop", exporters: [otel] } } });
  const schemas = { inputSchema: z.any(), outputSchema: z.any() };
  const steps = [
    createStep({ id: "draft", ...schemas, execute: async ({ mastra }) => (await mastra.getAgent("reporter").generate("Draft it.")).text }),
    createStep({ id: "approve", ...schemas, execute: ({ suspend }) => suspend({}) }),
  ];
  const flow = createWorkflow({ id: "nightly", ...schemas }).then(steps[0]).then(steps[1]).commit();
  const app = new Mastra({ agents: { reporter }, workflows: { flow }, observability, storage: new InMemoryStore(), logger: false });
  const agent = app.getAgent("reporter");
  const request = ["Write the report.", { maxSteps: scenario.steps ?? 9 }];
  try {
    if (scenario.inWorkflow) await (await app.getWorkflow("flow").createRun()).start({ inputData: {} });
    else await (scenario.streams ? (await agent.stream(...request)).consumeStream() : agent.generate(...request));
  } finally {
    await new Promise((resolve) => setTimeout(resolve, 500));
    await observability.shutdown();
  }
}

const providerOf = async (name) => (await import(name)).createOpenAICompatible;
const { LegacyOpenTelemetry, OpenTelemetry } = await import("@ai-sdk/otel");
const version7 = (Integration) => async (scenario) =>
  aiSdk(await import("ai"), await providerOf("@ai-sdk/openai-compatible"), scenario, { integrations: [new Integration()] });
const LIBRARIES = {
  "ai-5": async (scenario) => aiSdk(await import("ai5"), await providerOf("openai5"), scenario),
  "ai-6": async (scenario) => aiSdk(await import("ai6"), await providerOf("openai6"), scenario),
  "ai-7": version7(OpenTelemetry),
  "ai-7-legacy": version7(LegacyOpenTelemetry),
  mastra: async (scenario) => mastra(await providerOf("openai6"), scenario),
};

/** One line for each scenario, whose name is the resource's only attribute. Stack traces name local folders. */
function line(name, spans) {
  const request = JSON.parse(new TextDecoder().decode(JsonTraceSerializer.serializeRequest(spans)));
  const resource = { attributes: [{ key: "service.name", value: { stringValue: name } }] };
  for (const batch of request.resourceSpans) batch.resource = resource;
  return `${JSON.stringify(request).replaceAll(import.meta.dirname, "")}\n`;
}

for (const [library, run] of Object.entries(LIBRARIES)) {
  const own = library === "mastra" ? MASTRA_SCENARIOS : AI_SDK_SCENARIOS;
  let lines = "";
  for (const [name, scenario] of Object.entries({ ...SCENARIOS, ...own })) {
    await run(scenario).catch((error) => {
      if (name !== "error") throw error;
    });
    await provider.forceFlush();
    lines += line(name, exporter.getFinishedSpans());
    exporter.reset();
  }
  writeFileSync(new URL(`${library}.jsonl.gz`, import.meta.url), gzipSync(lines));
}

// What the console exporter prints, after a line of the program's own.
let printed = "Starting the reporter.\n";
console.dir = (value, options) => (printed += `${inspect(value, options)}\n`);
await LIBRARIES["ai-6"]({ turns: [READ, { text: `Done, I wrote the "report".\n\nIt's in the usual place, with the totals for each of the regions.` }] });
new ConsoleSpanExporter().export(exporter.getFinishedSpans(), () => {});
writeFileSync(new URL("console.txt.gz", import.meta.url), gzipSync(printed));
