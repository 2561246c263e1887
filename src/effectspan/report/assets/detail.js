// One run, in a dialog: its three gates, its attempts, and its tables.

const CELLS = {
  Result: resultBadge,
  Verdict: (word) => badge(word),
  Decision: (word) => badge(word),
  Took: duration,
  When: (time) => fullTime.format(time),
  Where: (text) => html("code", {}, text),
  Command: (text) => html("code", {}, text),
  "SHA-256": (digest) => digest && html("code", { class: "digest" }, digest),
};

function detailTable([title, columns, rows, leftOut]) {
  const column = (index) => (Object.hasOwn(CELLS, columns[index]) ? columns[index].toLowerCase() : undefined);
  const content = (value, index) => (column(index) ? CELLS[columns[index]](value) : value);
  const row = (values) =>
    html(
      "tr",
      {},
      values.map((value, index) => html("td", { class: column(index) }, content(value, index))),
    );
  const head =
    columns.length > 0 &&
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        columns.map((name) => html("th", {}, name)),
      ),
    );
  return html(
    "section",
    {},
    html("h3", {}, title),
    rows.length > 0 &&
      html(
        "div",
        { class: "scroll" },
        html("table", { class: head ? undefined : "pairs" }, head, html("tbody", {}, rows.map(row))),
      ),
    leftOut > 0 && html("p", { class: "note" }, `${number(leftOut)} more left out.`),
  );
}

function gateCard([name, status, notes]) {
  return html(
    "section",
    { class: "gate" },
    html("h3", {}, name),
    resultBadge(status),
    html(
      "ul",
      {},
      notes.map((note) => html("li", {}, note)),
    ),
  );
}

function attemptsOf(run) {
  const found = new Map([[run.id, run]]);
  for (const attempt of found.values()) {
    for (const other of present([attempt.previous, attempt.retries]).map(related)) found.set(other.id, other);
  }
  return [...found.values()].sort((one, other) => one.end - other.end);
}

function runLink(run, current) {
  if (run === current) return `${run.id} (this one)`;
  if (!run.tables) return `${run.id} (left out of this report)`;
  return html("button", { type: "button", class: "link", click: () => openRun(run) }, run.id);
}

function relations(run) {
  const attempts = attemptsOf(run).map((each) => [each.verdict, each.attempt ?? 1, runLink(each, run), each.end]);
  const subruns = (run.subruns ?? []).map(related).map((each) => [each.verdict, each.job, runLink(each, run)]);
  return [
    ["Attempts", ["Verdict", "Attempt", "Run", "When"], attempts.length > 1 ? attempts : []],
    ["Decisions", ["When", "Decision", "By", "Reason"], run.decisions ?? []],
    ["Subruns", ["Verdict", "Job", "Run"], subruns],
  ].filter(([, , rows]) => rows.length);
}

function openRun(run) {
  const dialog = byId("detail");
  const close = html("button", { type: "button", click: () => dialog.close() }, "Close");
  const tables = [...run.tables.map((index) => report.parts[index]), ...relations(run)];
  show(
    dialog,
    html(
      "article",
      {},
      html(
        "header",
        {},
        html(
          "div",
          {},
          html("h2", { id: "detail-title" }, run.job, " ", badge(run.verdict)),
          html(
            "p",
            { class: "note" },
            `${fullTime.format(run.start)} · ${duration(run.end - run.start)} · run `,
            html("code", {}, run.id),
          ),
        ),
        close,
      ),
      html(
        "p",
        { class: `finding ${run.outcome}` },
        run.outcome === "silent" && html("b", {}, "Silent green. "),
        run.explanation,
      ),
      html(
        "div",
        { class: "gates" },
        run.gates.map((index) => gateCard(report.parts[index])),
      ),
      tables.map(detailTable),
      html(
        "p",
        { class: "note" },
        "Trace ",
        html("code", {}, run.trace),
        ". To decide: ",
        html("code", {}, `effectspan review ${run.id}`),
      ),
    ),
  );
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  close.focus();
  history.replaceState(null, "", `#${run.id}`);
}

function openLinkedRun() {
  const id = location.hash.slice(1);
  const run = runs.find((each) => each.id === id);
  show(byId("unlinked"), `The link is to run ${id}, which is not in this report.`);
  byId("unlinked").hidden = !id || Boolean(run);
  if (run) openRun(run);
}
