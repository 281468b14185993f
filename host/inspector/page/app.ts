// The page: the address says what to show, and a poll keeps it fresh.
import type { Explanation, ObjectList, PluginList } from "../views.js";
import { downloadRecording, get, RequestError, takeParameter, takeToken } from "./api.js";
import { h, update } from "./dom.js";
import { objectPage } from "./object.js";
import { objectList } from "./objects.js";
import { notice } from "./parts.js";
import { pluginsPage, pluginStrip } from "./plugins.js";

const POLL_MS = 2_000;
const TYPING_MS = 80;

/** The host's answers, with the address and the search that they are for. */
interface Answers {
  route: string;
  search: string;
  at: Date;
  plugins: PluginList;
  list: ObjectList;
  explanation?: Explanation;
}

const byId = (id: string): HTMLElement => document.getElementById(id)!;
const [main, objects, connection] = [byId("main"), byId("objects"), byId("connection")];
const search = byId("search") as HTMLInputElement;

/** The search and the page of each hold. */
const paging = new URLSearchParams();
let shown: Answers | undefined;
let unfolded = false;
/** Enter was pressed before the list for the search had come. */
let opensFirstMatch = false;
/** The address that was asked for without a token, to return to once there is one. */
let lockedRoute: string | undefined;
let latestRefreshId = 0;
let timer: ReturnType<typeof setTimeout> | undefined;

function titleOf(route: string): string | undefined {
  const query = new URLSearchParams(route);
  return query.get("kind") && query.has("name") ? `${query.get("kind")} ${query.get("name")}` : undefined;
}

function showConnection(tone: string, text: string, warning?: string): void {
  connection.className = tone;
  update(connection, [h("span.dot"), text]);
  update(byId("warning"), warning);
  document.body.classList.toggle("stale", warning !== undefined);
}

function showAlert(text?: string): void {
  update(byId("alert"), text && [h("span", {}, text), h("button", { "data-dismiss": true }, "Dismiss")]);
}

async function ask(): Promise<Answers> {
  const [route, words] = [location.hash.slice(1), search.value];
  const [plugins, list, explanation] = await Promise.all([
    get<PluginList>("plugins", paging),
    get<ObjectList>("objects", { search: words }),
    titleOf(route) ? get<Explanation>("why", new URLSearchParams(route)) : undefined,
  ]);
  return { route, search: words, at: new Date(), plugins, list, explanation };
}

/** Without the host, the answers may be for an earlier address or search. */
function render({ route: answered, search: words, plugins, list, explanation }: Answers, live: boolean): void {
  const route = live ? answered : location.hash.slice(1);
  const title = titleOf(route);
  document.title = `${title ?? "Plugins"} · Reconcilium`;
  update(byId("plugin-strip"), pluginStrip(plugins));
  const isListed = live || words === search.value;
  update(objects, isListed ? objectList(list, words !== "") : h("p.hint", {}, "A search needs the host."));
  const page = !title
    ? pluginsPage(plugins, paging, live)
    : route === answered
      ? objectPage(explanation!, title, { unfolded, live })
      : notice(title, "It will be shown when the host answers again.");
  update(main, h("div.page", { "data-key": route }, page));
}

function openFirstMatch(): void {
  opensFirstMatch = shown?.search !== search.value;
  if (!opensFirstMatch) objects.querySelector("a")?.click();
}

function showAnswers(answers: Answers): void {
  shown = answers;
  lockedRoute = undefined;
  render(answers, true);
  showConnection("ok", "Live");
  if (opensFirstMatch) openFirstMatch();
}

function showLocked(): void {
  shown = undefined;
  lockedRoute = location.hash;
  showConnection("waiting", "Locked");
  for (const part of [objects, byId("plugin-strip")]) update(part, []);
  const help = "Open the address that the host printed when it last started. It ends in #token=…";
  update(main, notice("This page needs its token", help));
}

function reasonOf(error: unknown): string {
  return error instanceof RequestError ? error.message : "the host does not answer";
}

function showFailure(error: unknown): void {
  opensFirstMatch = false;
  if (error instanceof RequestError && error.status === 401) return showLocked();
  if (shown) render(shown, false);
  const reason = reasonOf(error).replace(/^./, (letter) => letter.toUpperCase());
  const age = shown ? ` This page is as it was at ${shown.at.toLocaleTimeString()}.` : "";
  showConnection("failing", "Offline", `${reason}; trying again.${age}`);
}

function refresh(delayMs = 0): void {
  const id = ++latestRefreshId;
  clearTimeout(timer);
  timer = setTimeout(async () => {
    await ask().then(
      (answers) => id === latestRefreshId && showAnswers(answers),
      (error: unknown) => id === latestRefreshId && showFailure(error),
    );
    if (id === latestRefreshId && !document.hidden) refresh(POLL_MS);
  }, delayMs);
}

function searchFor(words: string): void {
  search.value = words;
  search.focus();
  refresh();
}

function onClick(event: MouseEvent): void {
  const pressed = (event.target as Element).closest<HTMLElement>("button, a[data-search]");
  if (!pressed || (pressed.matches("a") && (event.ctrlKey || event.metaKey || event.shiftKey))) return;
  // A link to a search leaves the address as it is, so following it would add a step to the history that does nothing.
  event.preventDefault();
  const { download, search: words, unfold, dismiss, hold, from } = pressed.dataset;
  if (download || dismiss) showAlert();
  if (download) {
    downloadRecording(download, titleOf(location.hash.slice(1)) ?? "call").catch((error: unknown) =>
      showAlert(`The recording could not be downloaded: ${reasonOf(error)}.`),
    );
  }
  if (words) searchFor(words);
  if (from) paging.set(`from.${hold}`, from);
  unfolded ||= Boolean(unfold);
  if (unfold || from) refresh();
}

function onInput({ target }: Event): void {
  const { value, dataset } = target as HTMLInputElement;
  if (dataset.hold) {
    paging.set(`search.${dataset.hold}`, value);
    paging.delete(`from.${dataset.hold}`);
  }
  opensFirstMatch = false;
  refresh(TYPING_MS);
}

function onEscape(inSearch: boolean): void {
  if (inSearch && search.value !== "") return searchFor("");
  main.focus({ preventScroll: true });
  location.hash = "";
}

function onKey(event: KeyboardEvent): void {
  const stops = [search, ...objects.querySelectorAll("a")];
  const at = stops.indexOf(document.activeElement as HTMLAnchorElement);
  if (event.ctrlKey || event.metaKey || event.altKey || (event.target as Element).matches("main input")) return;
  if (event.key === "/" && at !== 0) {
    search.focus();
    search.select();
  } else if (event.key === "ArrowDown" && at >= 0) stops[at + 1]?.focus();
  else if (event.key === "ArrowUp" && at > 0) stops[at - 1]!.focus();
  else if (event.key === "Enter" && at === 0) openFirstMatch();
  else if (event.key === "Escape") onEscape(at === 0);
  else return;
  event.preventDefault();
}

function readAddress(): void {
  takeToken();
  if (lockedRoute && location.hash === "") history.replaceState(null, "", lockedRoute);
  const words = takeParameter("search");
  if (words === undefined) refresh();
  else searchFor(words);
}

addEventListener("hashchange", () => {
  unfolded = false;
  showAlert();
  // Or the next Tab would have the rest of the list to go through.
  main.focus({ preventScroll: true });
  // On a narrow screen the window scrolls, and on a wide one only `main` does.
  for (const scroller of [main, window]) scroller.scrollTo(0, 0);
  readAddress();
});
addEventListener("click", onClick);
addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", () => refresh());
addEventListener("input", onInput);
readAddress();
