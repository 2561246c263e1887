// An agent on Vercel's AI SDK that writes a report through server.mjs. Usage: node agent.mjs [PATH]

import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { generateText, stepCountIs, tool } from "ai";
import { z } from "zod";
import { scriptedModel } from "./model.mjs";

function tellEffectspan(outcome) {
  if (process.env.EFFECTSPAN_OUTCOME) writeFileSync(process.env.EFFECTSPAN_OUTCOME, outcome);
}

const path = process.argv[2];
if (!path) {
  tellEffectspan("nothing_to_do no report is due");
  process.exit();
}

const reports = new Client({ name: "reporter", version: "1.0.0" });
const server = fileURLToPath(new URL("server.mjs", import.meta.url));
await reports.connect(new StdioClientTransport({ command: process.execPath, args: [server] }));

const result = await generateText({
  model: scriptedModel(path),
  prompt: `Write the report to ${path}.`,
  stopWhen: stepCountIs(5),
  tools: {
    write_report: tool({
      inputSchema: z.object({ path: z.string(), text: z.string() }),
      needsApproval: (input) => input.path.startsWith("public/"),
      execute: async (input) => (await reports.callTool({ name: "write_report", arguments: input })).content,
    }),
  },
});
await reports.close();

if (result.content.some((part) => part.type === "tool-approval-request")) tellEffectspan("paused");
else if (["length", "tool-calls"].includes(result.finishReason)) tellEffectspan("limit");
console.log(result.text);
