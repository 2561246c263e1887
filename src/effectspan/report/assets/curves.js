// Claimed and observed pass^k. They are computed when the report is written.

function curveName({ kind, jobs, ended }) {
  if (kind === "jobs") return `${jobs.length} jobs together`;
  const name = jobs.length > 1 ? counted(jobs.length, "job") : jobs[0];
  return kind === "trials" ? `Trials of ${name}, ${fullTime.format(ended)}` : name;
}

function offerCurves(job) {
  const isOffered = (curve) => !job || (curve.kind !== "jobs" && curve.jobs.includes(job));
  const options = report.curves.map(
    (curve, index) => isOffered(curve) && html("option", { value: index }, curveName(curve)),
  );
  show(byId("curve"), options);
  byId("curve").hidden = !byId("curve").length;
}

function drawCurve() {
  const curve = report.curves[byId("curve").value];
  if (!curve) {
    show(byId("curves"), html("p", { class: "empty" }, "A curve needs two runs of one job, or a set of trials."));
    show(byId("curves-note"));
    numbers("curves-numbers", [], []);
    return;
  }
  const width = chartWidth("curves");
  const last = curve.observed.length - 1;
  const x = (index) => CHART.left + 16 + ((width - CHART.left - 86) * index) / Math.max(1, last);
  const y = (rate) => CHART.bottom - (CHART.bottom - CHART.top) * rate;
  const points = (rates) => rates.map((rate, index) => [x(index), y(rate)]);
  const [low, high] = [0, 1].map((end) => points(curve.interval.map((interval) => interval[end])));

  // The two labels at the end must not cover each other.
  // Observed is the higher where verified runs made no claim.
  const [lower, upper] = curve.observed[last] > curve.claimed[last] ? ["claimed", "observed"] : ["observed", "claimed"];
  const lowerAt = Math.min(CHART.bottom - 14, Math.max(y(curve[lower][last]), CHART.top + 30));
  const labelAt = { [lower]: lowerAt, [upper]: Math.min(y(curve[upper][last]), lowerAt - 30) };
  const series = (name) =>
    svg(
      "g",
      { class: `series ${name}` },
      svg("polyline", { points: polyline(points(curve[name])) }),
      points(curve[name]).map(([cx, cy], index) =>
        svg(
          "circle",
          { cx, cy, r: name === "claimed" ? 4.5 : 3.5 },
          svg("title", {}, `${name} pass^${index + 1} = ${curve[name][index].toFixed(3)}`),
        ),
      ),
      svg("text", { class: "value", x: x(last) + 12, y: labelAt[name] + 2 }, percent(curve[name][last])),
      svg("text", { x: x(last) + 12, y: labelAt[name] + 15 }, name),
    );

  const ticks = [0, 0.25, 0.5, 0.75, 1].map((rate) => [y(rate), percent(rate)]);
  const spoken = curve.observed.map(
    (rate, index) => `k = ${index + 1}: claimed ${percent(curve.claimed[index])}, observed ${percent(rate)}`,
  );
  const band = svg("polygon", { class: "band", points: polyline([...high, ...low.reverse()]) });
  const first = x(1) - x(0) > 28 ? "k = 1" : "1"; // On a phone, the longer label would run into the next.
  const labels = curve.observed.map((_, index) => axisLabel(x(index), index ? `${index + 1}` : first));
  show(byId("curves"), chart(width, spoken.join("; "), ticks, band, series("claimed"), series("observed"), labels));
  const row = (rate, k) => [k + 1, percent(curve.claimed[k]), percent(rate), curve.interval[k].map(percent).join("–")];
  numbers("curves-numbers", ["k", "Claimed", "Observed", "95% band"], curve.observed.map(row));
  show(
    byId("curves-note"),
    `All ${counted(curve.runs, "run")} of ${counted(curve.tasks, "task")}, with a 95% band.`,
    curve.mostK > last + 1 && ` k above ${last + 1} is left out.`,
    curve.jobsLeftOut > 0 && ` It leaves out ${counted(curve.jobsLeftOut, "job")} with under ${last + 1} runs.`,
  );
}
