// The filters and the open run live in the address, so that a view can be shared, reloaded and gone back to.
// `#ID` alone is a link to one run.

const NO_FILTERS = { job: "", verdicts: [], only: "", search: "" };
let filters = NO_FILTERS;
let openId = "";
let isGoingBack = false;

function address() {
  const { job, verdicts, only, search } = filters;
  const pairs = [["job", job], ...verdicts.map((verdict) => ["verdict", verdict]), ["only", only], ["q", search]];
  const given = pairs.filter(([, value]) => value);
  const fragment = given.length ? new URLSearchParams(openId ? [...given, ["run", openId]] : given) : openId;
  return location.href.split("#")[0] + (fragment ? `#${fragment}` : "");
}

// A step is a place for Back to return to. Each letter of a search is not.
function remember(isAStep, state = null) {
  if (isGoingBack || address() === location.href) return;
  if (isAStep) history.pushState(state, "", address());
  else history.replaceState(history.state, "", address());
}

// Closing a run undoes the step that opened it, so that Back then leaves the list and doesn't reopen the run.
function rememberClosing() {
  if (!history.state?.openedRun) return remember(false);
  if (!isGoingBack) history.back();
  isGoingBack = true;
}

function followAddress() {
  if (isGoingBack) {
    isGoingBack = false; // The reader may have gone on meanwhile.
    return remember(true, { openedRun: Boolean(openId) });
  }
  const fragment = location.hash.slice(1);
  const given = new URLSearchParams(fragment.includes("=") ? fragment : { run: fragment });
  const text = (name) => given.get(name) ?? "";
  const only = Object.hasOwn(ONLY, text("only")) ? text("only") : "";
  const wanted = { job: text("job"), verdicts: given.getAll("verdict"), only, search: text("q") };
  if (!chosen || JSON.stringify(wanted) !== JSON.stringify(filters)) applyFilters(wanted);
  showLinkedRun(text("run"));
}
