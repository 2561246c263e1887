// The filters and the headline, and what ties the views together.

const ONLY = {
  silent: { label: "Silent greens", holds: (run) => run.outcome === "silent" },
  warned: { label: "With warnings", holds: (run) => Boolean(run.warnings) },
};
let chosen;

function applyFilters(wanted) {
  if (!chosen || wanted.job !== filters.job) offerCurves(wanted.job);
  filters = wanted;
  showChosenJob();
  byId("search").value = filters.search;
  draw();
}

// A shared address can name a job that this report lacks, and the list must still show what is chosen.
function showChosenJob() {
  const list = byId("job");
  if (filters.job && ![...list.options].some(({ value }) => value === filters.job))
    list.append(html("option", { value: filters.job }, `${filters.job} (no runs)`));
  list.value = filters.job;
}

function filterBy(changes) {
  const isTyping = filters.search && Object.keys(changes).join() === "search";
  applyFilters({ ...filters, ...changes });
  byId("unlinked").hidden = true;
  remember(!isTyping);
}

function headline(counts) {
  if (!runs.length) return [report.filteredOut ? "No run matches the command’s filters." : "There are no runs yet."];
  if (!counts.runs) return ["No run matches these filters."];
  if (!counts.claimed) return [`No success was claimed in ${counted(counts.runs, "run")}.`];
  const claims = `${counted(counts.claimed, "run")} claimed success. `;
  if (counts.silent) return [claims, html("em", {}, `${number(counts.silent)} didn’t deliver.`)];
  return [
    claims,
    html(
      "span",
      {},
      counts.unconfirmed ? `${number(counts.unconfirmed)} can’t be confirmed.` : "None was a silent green.",
    ),
  ];
}

function drawSummary(some) {
  const counts = tally(some);
  const subruns = some.filter((run) => run.subrun).length;
  const scope = `${counted(some.length, "run")} of ${counted(new Set(some.map((run) => run.job)).size, "job")}`;
  show(byId("headline"), headline(counts));
  show(
    byId("subline"),
    some.length > 0 && `${scope}${subruns ? `, counting ${counted(subruns, "subrun")}` : ""}. `,
    some.length < runs.length && `The filters leave out ${number(runs.length - some.length)}. `,
    some.length > 0 && "A silent green claims success, and what was observed says otherwise.",
    !runs.length && !report.filteredOut && "Record one with effectspan run.",
    filters.search && " The search can’t see the contents of files and messages, or rows that a long table leaves out.",
  );
  const figure = (name, value, style) => html("div", { class: style }, html("dt", {}, name), html("dd", {}, value));
  show(
    byId("figures"),
    some.length > 0 && [
      figure("Claimed", percent(counts.claimed / counts.runs)),
      figure("Observed", percent(counts.observed / counts.runs), "good"),
      figure("Silent greens", number(counts.silent), counts.silent ? "bad" : undefined),
      figure("Not confirmed", number(counts.unconfirmed)),
    ],
  );
}

function offerVerdicts() {
  const groups = [...groupBy(runs, (run) => run.verdict)];
  groups.sort(
    ([one, ones], [other, others]) =>
      flaggedVerdicts.has(other) - flaggedVerdicts.has(one) || others.length - ones.length,
  );
  const toggle = (verdict) => {
    const others = filters.verdicts.filter((each) => each !== verdict);
    filterBy({ verdicts: filters.verdicts.includes(verdict) ? others : [...others, verdict] });
  };
  const chip = ([verdict]) =>
    html("button", { type: "button", value: verdict, click: () => toggle(verdict) }, badge(verdict), html("small"));
  show(byId("verdicts"), groups.map(chip));

  const onlyChip = ([only, { label, holds }]) => {
    const click = () => filterBy({ only: filters.only === only ? "" : only });
    return runs.some(holds) && html("button", { type: "button", value: only, click }, label, html("small"));
  };
  show(byId("only"), Object.entries(ONLY).map(onlyChip));
}

function draw() {
  const isFound = searchFor(filters.search);
  const found = runs.filter((run) => (!filters.job || run.job === filters.job) && isFound(run));
  for (const chip of byId("only").children) {
    chip.setAttribute("aria-pressed", filters.only === chip.value);
    show(chip.lastChild, number(found.filter(ONLY[chip.value].holds).length));
  }
  const candidates = filters.only ? found.filter(ONLY[filters.only].holds) : found;
  const some = candidates.filter((run) => !filters.verdicts.length || filters.verdicts.includes(run.verdict));
  const byVerdict = groupBy(candidates, (run) => run.verdict);
  for (const chip of byId("verdicts").children) {
    chip.setAttribute("aria-pressed", filters.verdicts.includes(chip.value));
    show(chip.lastChild, number(byVerdict.get(chip.value)?.length ?? 0));
  }
  byId("clear").hidden = !(filters.job || filters.search || filters.only || filters.verdicts.length);
  byId("views").hidden = !some.length;
  chosen = some;
  drawSummary(some);
  drawCharts();
  drawTable(some);
}

// Only these depend on the width, so turning a phone keeps the page of the list.
function drawCharts() {
  if (!chosen.length) return;
  drawHistory(chosen);
  drawTimeline(chosen);
  drawCurve();
}

function describeReport() {
  const omitted = present([
    report.filteredOut > 0 && `${counted(report.filteredOut, "run")} that the command’s filters did not choose`,
    report.overLimit > 0 && `${counted(report.overLimit, "older run")} past its --limit`,
    report.skipped > 0 && `${counted(report.skipped, "part")} of its input that could not be read`,
  ]);
  show(byId("omitted"), `This report leaves out ${omitted.join(", and ")}.`);
  byId("omitted").hidden = !omitted.length;
  if (runs.length) show(byId("period"), timeFormat({ dateStyle: "medium" }).formatRange(runs.at(-1).end, runs[0].end));
  const written = `Written by effectspan ${report.version} on ${fullTime.format(report.written)}.`;
  show(
    byId("about"),
    `${written} Times are in ${fullTime.resolvedOptions().timeZone}. A path that starts with … is under the folder that the report was written from.`,
  );
}

function switchTheme() {
  const root = document.documentElement;
  const theme = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = theme === "dark" ? "light" : "dark";
}

function listen() {
  const dialog = byId("detail");
  byId("job").onchange = (event) => filterBy({ job: event.target.value });
  byId("search").oninput = (event) => filterBy({ search: event.target.value });
  byId("clear").onclick = () => (filterBy(NO_FILTERS), byId("job").focus());
  byId("curve").onchange = drawCurve;
  byId("theme").onclick = switchTheme;
  byId("skip").onclick = () => byId("runs-heading").focus();
  listenToDialog();
  addEventListener("popstate", followAddress);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || dialog.open || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) drawCharts(); // A phone's height changes as it scrolls.
    width = innerWidth;
  });
}

const jobNames = [...new Set(runs.map((run) => run.job))].sort((one, other) => one.localeCompare(other));
show(
  byId("job"),
  html("option", { value: "" }, "All jobs"),
  jobNames.map((job) => html("option", { value: job }, job)),
);
describeReport();
offerVerdicts();
listen();
followAddress();
