// Reports a file of `node --test` that calls process.exit(0). Node passes it, and forgets the tests that it had left.
"use strict";

const folder = process.env.EFFECTSPAN_NODE_REPORTS;
if (folder && process.env.NODE_TEST_CONTEXT) {
  // A program that a test starts may exit as it likes.
  delete process.env.EFFECTSPAN_NODE_REPORTS;
  const { writeFileSync } = require("fs");
  let mayExit = `${process.execArgv} ${process.env.NODE_OPTIONS}`.includes("--test-force-exit");
  process.once("beforeExit", () => {
    mayExit = true;
  });
  process.once("exit", (status) => {
    if (mayExit || status) return;
    try {
      writeFileSync(`${folder}/node.json`, JSON.stringify({ runner: "node" }));
    } catch (_) {
      // Nobody is listening any more.
    }
  });
}
