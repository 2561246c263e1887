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

function detailTable([title, columns, rows, leftOut, note]) {
  const column = (index) => (Object.hasOwn(CELLS, columns[index]) ? columns[index].toLowerCase() : undefined);
  const content = (value, index) => (column(index) ? CELLS[columns[index]](value) : value);
  const row = (values) =>
    html(
      "tr",
      {},
      values.map((value, index) => html("td", { class: column(index), "data-label": columns[index] }, content(value, index))),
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
    note && html("p", { class: "note" }, note),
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
  return html("button", { type: "button", class: "link", click: (event) => isSecondClick(event) || openRun(run) }, run.id);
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
  const wasOpen = Boolean(openId);
  byId("unlinked").hidden = true;
  showRun(run);
  remember(!wasOpen, { openedRun: true });
}

function showRun(run) {
  const dialog = byId("detail");
  const close = html("button", { type: "button", click: (event) => isSecondClick(event) || closeRun() }, "Close");
  const tables = [...run.tables.map((index) => report.parts[index]), ...relations(run)];
  show(
    dialog,
    html(
      "article",
      {},
      html(
        "header",
        {},
        close,
        html(
          "div",
          {},
          html("h2", { id: "detail-title", tabindex: -1 }, run.job, " ", badge(run.verdict)),
          html(
            "p",
            { class: "note" },
            `${fullTime.format(run.start)} · ${duration(run.end - run.start)} · run `,
            html("code", {}, run.id),
          ),
        ),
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
  byId("detail-title").focus(); // On the button, the Space that is meant to scroll would close it.
  openId = run.id;
}

function hideRun() {
  const id = openId;
  openId = "";
  byId("detail").close();
  // The dialog can't give the focus back to a cell that was drawn again meanwhile.
  if (!id || document.activeElement.closest("main")) return;
  [...byId("history").querySelectorAll(".cell")].find((each) => each.value === id)?.focus({ preventScroll: true });
}

function closeRun() {
  hideRun();
  rememberClosing();
}

function showLinkedRun(id) {
  const found = id ? runs.filter((run) => run.id.startsWith(id.toLowerCase())) : [];
  const problem = found.length ? `could be any of ${number(found.length)} runs` : "is not in this report";
  show(byId("unlinked"), `The link is to run ${id}, which ${problem}.`);
  byId("unlinked").hidden = !id || found.length === 1;
  if (found.length === 1) showRun(found[0]);
  else hideRun();
}

// The second half of the double click that opened the dialog lands on whatever is now under the pointer.
const isSecondClick = (event) => event.detail > 1;

function listenToDialog() {
  const dialog = byId("detail");
  // A drag between the panel and the backdrop also ends in a click on the backdrop.
  let pressed, released;
  dialog.onpointerdown = (event) => (pressed = event.target);
  dialog.onpointerup = (event) => (released = event.target);
  dialog.onclick = (event) => pressed === dialog && released === dialog && !isSecondClick(event) && closeRun();
  dialog.oncancel = (event) => (event.preventDefault(), closeRun());
}
