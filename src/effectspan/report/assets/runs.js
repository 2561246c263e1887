// The runs, newest first, and the words and signs for them. Every colour has a sign of its own.

const report = JSON.parse(byId("data").textContent);
const flaggedVerdicts = new Set(report.flaggedVerdicts);

const TONES = {
  good: ["verified", "changed", "passed", "supported", "complete", "accepted"],
  bad: [...flaggedVerdicts, "rejected"],
  doubt: ["unknown", "unverified", "partial"],
};
const SIGNS = { good: "✓", bad: "✕", doubt: "?", plain: "–" };
const OUTCOMES = {
  observed: { sign: "✓", label: "Observed" },
  silent: { sign: "✕", label: "Silent green" },
  unconfirmed: { sign: "?", label: "Not confirmed" },
  flagged: { sign: "!", label: "Flagged, no claim" },
  unclaimed: { sign: "–", label: "No success claimed" },
};

function outcomeOf(run) {
  if (run.observed) return "observed";
  if (flaggedVerdicts.has(run.verdict)) return run.claimed ? "silent" : "flagged";
  return run.claimed ? "unconfirmed" : "unclaimed";
}

const runs = report.runs.map((run) => ({
  ...run,
  outcome: outcomeOf(run),
  explanation: report.parts[run.explanation],
  acceptance: run.decisions?.at(-1)[1] ?? "not_assessed",
}));

const related = (reference) => (typeof reference === "number" ? runs[reference] : reference);

function tally(some) {
  const counts = { runs: some.length, claimed: 0, observed: 0, silent: 0, unconfirmed: 0, flagged: 0, unclaimed: 0 };
  for (const run of some) {
    counts.claimed += run.claimed;
    counts[run.outcome] += 1;
  }
  return counts;
}

const toneOf = (word) => Object.keys(TONES).find((tone) => TONES[tone].includes(word)) ?? "plain";

function badge(word, tone = toneOf(word)) {
  const sign = html("span", { "aria-hidden": "true" }, word === "partial" ? "◐" : SIGNS[tone]);
  return html("span", { class: `badge ${tone}` }, sign, word);
}

// As a verdict, `failed` is a crash that you already saw. As a check's result, it is the finding.
const resultBadge = (word) => badge(word, { failed: "bad", incomplete: "doubt" }[word]);

function searchText(run) {
  if (run.text) return run.text;
  const parts = [...run.gates, ...run.tables].map((index) => report.parts[index][2]);
  const decisions = (run.decisions ?? []).map(([, , who, why]) => [who, why]);
  const words = [run.verdict, run.outcome === "silent" ? OUTCOMES.silent.label : "", run.acceptance];
  run.text = [run.id, run.trace, run.job, run.explanation, words, decisions, parts].join(" ");
  return (run.text = folded(run.text));
}

const folded = (text) => text.normalize("NFC").toLowerCase();

// A path may be pasted in quotes, as a `file:` URL, or with a leading `./`.
function plainPaths(typed) {
  const unescaped = (path) => new URLSearchParams(`path=${path.replace(/[+&]/g, encodeURIComponent)}`).get("path");
  return typed
    .replace(/file:\/\/(\S*)/g, (_, path) => unescaped(path))
    .replace(/(^|\s)["']|["'](?=\s|$)/g, "$1")
    .replace(/(^|\s)\.\//g, "$1");
}

// The report has shortened the folders above its own to …, and a check names its file from that folder. A path can
// hold the folder's name more than once, as /srv/shop/src/shop does, so each place gives its own readings.
function shortenings(text) {
  const start = text.search(/(?<=^|\s)\//);
  const folder = `/${folded(report.folderName)}/`;
  const places = [...text.matchAll("/")].filter(({ index }) => index >= start && `${text}/`.startsWith(folder, index));
  return (start < 0 ? [] : places).flatMap(({ index }) => {
    const [before, inside] = [text.slice(0, start), text.slice(index + folder.length)];
    return [`${before}…${text.slice(index)}`, /[./]/.test(inside) && before + inside];
  });
}

function searchFor(typed) {
  const text = folded(plainPaths(typed)).trim();
  const readings = present([text, shortenings(text)]).map((each) => each.split(/\s+/));
  return (run) => !text || readings.some((words) => words.every((word) => searchText(run).includes(word)));
}
