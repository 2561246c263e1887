// One row for each job, one cell for each run. The cap of a cell is what the agent claimed.

const CELL_WIDTH = 20;
const FIRST_JOBS = 8;
const MORE_JOBS = 50;
let jobsShown = FIRST_JOBS;

function cell(run) {
  const warned = run.warnings ? `. Warning: ${run.warnings.join(", ")}` : "";
  const label = `${OUTCOMES[run.outcome].label}: ${run.verdict}, ${fullTime.format(run.end)}${warned}`;
  const style = `cell ${run.outcome} ${run.claimed ? "said" : ""} ${run.warnings ? "warned" : ""}`;
  const attributes = { type: "button", class: style, "aria-label": label, title: `${label}\n${run.explanation}` };
  return html("button", { ...attributes, value: run.id, click: () => openRun(run) }, OUTCOMES[run.outcome].sign);
}

function silentLink(job, text) {
  const click = () => (filterBy({ job, only: "silent" }), byId("runs-heading").focus());
  return html("button", { type: "button", class: "link silents", click }, text);
}

function jobRow({ job, group, counts }) {
  // Drawing replaces the button, so the keyboard's place moves to its successor.
  const choose = () => (filterBy({ job }), byId("history").querySelector("button").focus());
  const name = html("button", { type: "button", class: "link", title: job, click: choose }, job);
  const figures = html("small", {}, `${number(counts.observed)} of ${number(counts.runs)} observed`);
  const latest = group.find(ONLY.silent.holds);
  const silent = latest && silentLink(job, `${number(counts.silent)} silent, latest ${shortTime.format(latest.end)}`);
  const strip = html("div", { class: "strip", role: "toolbar", "aria-label": `Runs of ${job}, oldest first` });
  return { job, group, strip, row: html("div", { class: "job" }, html("div", {}, name, figures, silent), strip) };
}

function fillStrip({ job, group, strip }, room) {
  const shown = group.length > room ? group.slice(0, room - 4) : group;
  const earlier = group.slice(shown.length);
  const silent = tally(earlier).silent;
  const leftOut = [`+${number(earlier.length)} earlier`, silent > 0 && silentLink(job, `${number(silent)} silent`)];
  show(strip, earlier.length > 0 && html("small", {}, leftOut), shown.map(cell).reverse());
  roving(strip);
}

function drawHistory(some) {
  const jobs = [...groupBy(some, (run) => run.job)].map(([job, group]) => ({ job, group, counts: tally(group) }));
  jobs.sort((one, other) => other.counts.silent - one.counts.silent || one.job.localeCompare(other.job));
  const rows = jobs.slice(0, jobsShown).map(jobRow);
  show(
    byId("history"),
    rows.map((each) => each.row),
  );
  const room = Math.max(5, Math.floor(rows[0].strip.clientWidth / CELL_WIDTH));
  rows.forEach((row) => fillStrip(row, room));

  const showMore = () => {
    jobsShown += MORE_JOBS;
    drawHistory(some);
    byId("history").children[rows.length].querySelector("button").focus();
  };
  const more = jobs.length > rows.length && [
    ` ${counted(jobs.length - rows.length, "job")} with as few silent greens or fewer left out. `,
    html("button", { type: "button", class: "link", click: showMore }, "Show more"),
  ];
  show(
    byId("history-note"),
    "Oldest to newest. A green cap is a claim of success, and the cell under it is what was found.",
    some.some(ONLY.warned.holds) && " An amber bar under a cell is a warning.",
    more,
  );

  const total = tally(some);
  const keys = Object.entries(OUTCOMES).filter(([outcome]) => total[outcome]);
  const key = ([outcome, { sign, label }]) =>
    html("li", {}, html("i", { class: `cell ${outcome}`, "aria-hidden": "true" }, sign), label);
  show(byId("history-legend"), keys.map(key));
}
