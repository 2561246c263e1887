// Package genaiworkprocessor judges an agent's run by the evidence on the spans below it, whichever process sent them.
//
// A span with gen_ai.work.* attributes has facts, and what its observers saw is its report. A span without them is a
// stock span: it is a run only if a selector, which is an entry of the runs setting, chooses it.
//
// A batch goes through these steps:
//
//  1. A batchReader reduces each span to a node, which holds ids, times, counts and hashes, and no content.
//  2. The traceCache adds the nodes to their traces, and evicts the longest idle traces to stay within its budget.
//  3. A run whose verdict no more evidence could change is judged now. It goes on at once, with every span that is no run.
//  4. The other runs wait out the grace period in a heldBatch, with a copy in the store if there is one.
//  5. When the batch is due, each run's trace is linked into a tree, and a tally counts the effects below the run once.
//  6. For a run with facts, complete reports from other processes close the gaps that its tool calls left. For a stock
//     run, a recordedRun works out how it ended and which tools ran, from the knownAttributes of each span.
//  7. The rule in verdict.go judges the facts, and the runs go on to the next consumer.
//
// Whenever spans may have been missed, as after an eviction, a restart or an early release, the run gets a doubt. That
// is a gap of the processor's own, so missing evidence makes a run unknown, and never zero_effect.
package genaiworkprocessor
