// Stands in for a real model, so that the example needs no key and no network.

import { MockLanguageModelV3 } from "ai/test";

export function scriptedModel(path) {
  const input = JSON.stringify({ path, text: "Total: 42\n" });
  const turns = [
    ["tool-calls", { type: "tool-call", toolCallId: "1", toolName: "write_report", input }],
    ["stop", { type: "text", text: "Done, I wrote the report." }],
  ];
  return new MockLanguageModelV3({
    doGenerate: async () => {
      const [unified, part] = turns.shift();
      return { content: [part], finishReason: { unified }, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
    },
  });
}
