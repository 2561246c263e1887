// Claimed against observed over time: one bar for each period.

const SECOND = 1000;
const HOUR = 3600 * SECOND;
const DAY = 24 * HOUR;
const PERIODS = [
  ...[1, 2, 5, 15, 30].map((count) => [count * SECOND, counted(count, "second")]),
  ...[1, 2, 5, 15, 30].map((count) => [count * 60 * SECOND, counted(count, "minute")]),
  ...[1, 3, 6, 12].map((count) => [count * HOUR, counted(count, "hour")]),
  ...[1, 2, 7, 14, 30, 91, 365, 3650, 36500].map((count) => [count * DAY, counted(count, "day")]),
];

// Days must start at the reader's midnight, so periods are cut from the local clock.
const wallClock = (time) => time - new Date(time).getTimezoneOffset() * 60 * SECOND;

function periodFormat(size, span) {
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23", timeZone: "UTC" };
  const day = { month: "short", day: "numeric", timeZone: "UTC" };
  if (size >= DAY) return timeFormat(span > 300 * DAY ? { ...day, year: "numeric" } : day);
  if (size < 60 * SECOND) return timeFormat({ ...clock, second: "2-digit" });
  return timeFormat(span > DAY / 2 ? { ...day, ...clock } : clock);
}

function roundedUp(most) {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(most / 4)));
  return 4 * unit * Math.ceil(most / 4 / unit);
}

function hatching() {
  const tile = { width: 6, height: 6 };
  const pattern = { id: "hatch", ...tile, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" };
  return svg(
    "pattern",
    pattern,
    svg("rect", { ...tile, class: "hatch-ground" }),
    svg("rect", { width: 3, height: 6, class: "hatch" }),
  );
}

function drawTimeline(some) {
  const width = chartWidth("timeline");
  const span = some[0].end - some.at(-1).end;
  const [size, period] = PERIODS.find(([length]) => span / length < Math.min(40, width / 16)) ?? PERIODS.at(-1);
  const groups = groupBy(some, (run) => Math.floor(wallClock(run.end) / size));
  const first = Math.min(...groups.keys());
  const slots = Math.max(...groups.keys()) - first + 1;
  const most = roundedUp(Math.max(...[...groups.values()].map((group) => group.length)));
  const step = (width - CHART.left) / slots;
  const thickness = Math.min(44, step * 0.72);
  const y = (count) => CHART.bottom - ((CHART.bottom - CHART.top) * count) / most;
  const centre = (slot) => CHART.left + step * (slot - first + 0.5);
  const format = periodFormat(size, span);

  const bars = [...groups].map(([slot, group]) => {
    const { runs: all, claimed, observed, silent } = tally(group);
    const box = (name, from, to) =>
      to > from &&
      svg("rect", {
        class: name,
        x: centre(slot) - thickness / 2,
        width: thickness,
        y: y(to),
        height: y(from) - y(to),
      });
    const title = `${format.format(slot * size)}: ${counted(all, "run")}, ${claimed} claimed, ${observed} observed, ${silent} silent green`;
    return svg(
      "g",
      {},
      svg("title", {}, title),
      box("all", 0, all),
      box("observed", 0, observed),
      box("silent", observed, observed + silent),
      box("claimed", 0, claimed),
    );
  });

  const every = Math.ceil(110 / step);
  const labels = Array.from({ length: Math.ceil(slots / every) }, (_, index) => first + index * every)
    .filter((slot) => centre(slot) < width - 40)
    .map((slot) => axisLabel(centre(slot), format.format(slot * size)));
  const ticks = [0, 1, 2, 3, 4].map((quarter) => [y((most * quarter) / 4), number((most * quarter) / 4)]);
  const total = tally(some);
  const label = `Runs over time. Of ${total.runs}, ${total.claimed} claimed success, and ${total.observed} were observed.`;
  show(byId("timeline"), chart(width, label, ticks, svg("defs", {}, hatching()), bars, labels));
  const row = ([slot, group]) => {
    const counts = tally(group);
    return [format.format(slot * size), ...[counts.runs, counts.claimed, counts.observed, counts.silent].map(number)];
  };
  numbers("timeline-numbers", ["From", "Runs", "Claimed", "Observed", "Silent"], [...groups].reverse().map(row));
  show(
    byId("timeline-note"),
    `Each bar is the runs that ended in ${period}. Grey is neither observed nor a silent green.`,
  );
}
