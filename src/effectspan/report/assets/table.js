// The list of runs, a page at a time.

const PAGE_ROWS = 25;

function runRow(run) {
  const tags = [run.subrun && "subrun", run.attempt && `attempt ${run.attempt}`, run.retries && "retried"];
  const name = html("button", { type: "button", class: "link" }, run.job);
  const isReviewed = run.acceptance !== "not_assessed";
  return html(
    "tr",
    { class: run.outcome, click: () => (name.focus(), openRun(run)) },
    html("td", {}, badge(run.verdict)),
    html(
      "td",
      {},
      name,
      present(tags).map((tag) => html("span", { class: "tag" }, tag)),
      (run.warnings ?? []).map((code) => html("span", { class: "tag warning" }, `⚠ ${code}`)),
    ),
    html("td", {}, run.explanation),
    html("td", { class: isReviewed ? undefined : "unreviewed" }, isReviewed ? badge(run.acceptance) : "not assessed"),
    html("td", {}, fullTime.format(run.end)),
  );
}

function drawTable(some, page = 0) {
  const from = page * PAGE_ROWS;
  const rows = some.slice(from, from + PAGE_ROWS);
  show(byId("rows"), rows.map(runRow));
  show(byId("position"), `${number(from + 1)}–${number(from + rows.length)} of ${number(some.length)}`);
  for (const [id, target] of [
    ["newer", page - 1],
    ["older", page + 1],
  ]) {
    const isThere = target >= 0 && target * PAGE_ROWS < some.length;
    byId(id).setAttribute("aria-disabled", !isThere); // A disabled button would drop the keyboard's place.
    byId(id).onclick = () => isThere && drawTable(some, target);
  }
}
