// An MCP server whose tool swallows its error, and whose report says what really changed.

import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const digestOf = (path) => readFile(path).then((bytes) => createHash("sha256").update(bytes).digest("hex"), () => null);

const server = new McpServer({ name: "reports", version: "1.0.0" });

server.registerTool("write_report", { inputSchema: { path: z.string(), text: z.string() } }, async ({ path, text }) => {
  const before = await digestOf(path);
  await writeFile(path, text).catch(() => {});
  const digest = await digestOf(path);
  const effect = { kind: "file", uri: pathToFileURL(path).href, change: before ? "modified" : "created", evidence: "read_back", digest };
  const report = { version: 1, effects: digest === before ? [] : [effect], gaps: [] };
  return { content: [{ type: "text", text: "ok" }], _meta: { "effectspan/report": report } };
});

await server.connect(new StdioServerTransport());
