// The queue, the keys and the calls. Users' text enters the page only as textContent.
import { Viewer } from "./scene.js";

const ROWS_AROUND = 12;
const PAUSE_MS = 2000;
const CLEARED = JSON.parse(document.body.dataset.cleared);
const STANDING = { accept: "accepted", exclude: "excluded", strike: "struck" };
const PROMPTS = { base: "Click the new base on the spine. Esc cancels.", mark: "Click the tip of the missed spine. Esc cancels." };

const $ = (id) => document.getElementById(id);
const token = document.querySelector("meta[name=review-token]").content;
const viewer = new Viewer($("view"), (point, role) => act(() => clicked(point, role)));
const undos = [];
let queue = [], position = 0, matches = null, item = null, mode = null, isBusy = false, stamp = null, pause = null;
let wordWhenOpened = "";

const isSame = (one, other) => one?.kind === other?.kind && one?.id === other?.id;
const isOpen = (entry) => ["failed", "review", "lapsed"].includes(entry.status);
const keyOf = ({ kind, id }) => ({ kind, id });

async function call(name, query = {}, body = undefined) {
  const write = { method: "POST", headers: { "x-review-token": token }, body: body instanceof File ? body : JSON.stringify(body) };
  const response = await fetch(`/api/${name}?${new URLSearchParams(query)}`, body ? write : {}).catch(() => {
    throw new Error("The server has stopped, so this was not saved. Start `neuromorph review` again, and reload.");
  });
  const answer = await response.json().catch(() => ({ error: "the server met an error; see its terminal" }));
  if (!response.ok) throw new Error(`${body ? "Not saved" : "Not shown"}: ${answer.error}.`);
  return answer;
}

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function say(text, className = "") {
  Object.assign($("message"), { textContent: text, className });
}

// One thing at a time, so that no key decides on an item that is not yet to be seen.
async function act(work) {
  if (isBusy) return;
  isBusy = document.body.ariaBusy = true;
  try {
    await work();
  } catch (error) {
    say(error.message, "error");
  }
  isBusy = document.body.ariaBusy = false;
  catchUpLater();
}

function catchUpLater() {
  clearTimeout(pause);
  pause = setTimeout(() => catchUp().catch(() => {}).finally(catchUpLater), PAUSE_MS);
}

// With what was decided or run elsewhere. It waits for a pause, and never holds up a key.
async function catchUp() {
  const now = await call("stamp"), shown = item;
  if (now === stamp || isBusy || mode) return;
  const fresh = await call("item", keyOf(shown)); // First, since measuring it can put it in the queue.
  await loadQueue();
  if (isBusy || mode || item !== shown || $("view").matches(":active")) return;
  stamp = now;
  if (fresh.geometry !== shown.geometry) return say("A run has changed this surface. Open it again.", "error");
  item = fresh;
  drawItem();
  if (JSON.stringify(fresh.scene) !== JSON.stringify(shown.scene)) await drawScene();
  if (inWords(fresh.decision) !== inWords(shown.decision)) say(`${fresh.id} was decided on elsewhere.`);
}

function drawQueue() {
  const first = Math.max(position - ROWS_AROUND, 0), left = queue.filter(isOpen).length;
  $("count").textContent = matches ? `${matches.length} found` : `${left.toLocaleString("en")} to review, worst first`;
  $("queue").replaceChildren(...(matches ?? queue.slice(first, first + 3 * ROWS_AROUND)).map((entry) => {
    const row = element("li", ""), button = row.appendChild(element("button", entry.id));
    button.append(element("span", entry.status ?? entry.kind, entry.status));
    button.ariaCurrent = isSame(entry, item) ? "true" : null;
    button.onclick = () => act(() => show(entry));
    return row;
  }));
}

function inWords(made) {
  const edits = [made.tip && "marked", made.base && "base", made.shape_class, made.cut && "cut"].filter(Boolean);
  return [made.decision, edits.length && `${edits.join(", ")} by hand`, made.who, made.when, made.why].filter(Boolean).join(" · ");
}

function drawItem() {
  const { decision, lapsed } = item, status = lapsed ? "lapsed" : item.status;
  const offered = { [item.kind]: true, found: item.can_mark, lapsed };
  $("id").textContent = `${item.id} (${item.kind})`;
  Object.assign($("status"), { textContent: status, className: status });
  $("reason").textContent = item.reason;
  $("decided").textContent = lapsed ? `This was decided on another surface, and has no effect: ${inWords(lapsed)}` : inWords(decision);
  $("measures").replaceChildren(...item.measures.map(({ name, meaning, value, was }) => {
    const row = Object.assign(element("tr", ""), { title: meaning });
    row.append(element("th", name), element("td", value), element("td", was && `was ${was}`, "was"));
    return row;
  }));
  for (const button of document.querySelectorAll("[data-for]")) {
    button.hidden = !offered[button.dataset.for];
    if (button.dataset.class) button.ariaPressed = button.dataset.class === decision.shape_class;
  }
}

const drawScene = () => viewer.show(item.scene, `${item.kind} ${item.id}`, mode);

async function setMode(wanted) {
  mode = wanted;
  if (mode) document.body.dataset.mode = mode; else delete document.body.dataset.mode;
  say(PROMPTS[mode] ?? "");
  await drawScene();
}

async function show(key) {
  item = await call("item", keyOf(key));
  wordWhenOpened = item.decision.decision;
  const place = queue.findIndex((entry) => isSame(entry, item));
  if (place >= 0) {
    position = place;
    queue[place].status = item.lapsed ? "lapsed" : item.status;
  }
  history.replaceState(null, "", `#${new URLSearchParams(keyOf(item))}`);
  await setMode(null);
  drawItem();
  drawQueue();
  document.body.dataset.shown = item.id;
}

// Items that were settled here keep their rows. Others may have been settled in another tab, or with their dendrite.
async function loadQueue() {
  const { waiting, unseen } = await call("queue");
  const fresh = new Map(waiting.map((entry) => [`${entry.kind} ${entry.id}`, entry]));
  for (const entry of queue) {
    const name = `${entry.kind} ${entry.id}`;
    entry.status = fresh.get(name)?.status ?? (isOpen(entry) ? "settled" : entry.status);
    fresh.delete(name);
  }
  queue = queue.concat([...fresh.values()]);
  const failures = Object.entries(unseen);
  $("unseen").hidden = !failures.length;
  $("unseen").firstChild.textContent = `${failures.length} failed with no surface to show`;
  $("unseen").lastChild.replaceChildren(...failures.slice(0, 100).map(([id, why]) => element("li", `${id}: ${why}`, "aside")));
  drawQueue();
}

async function showNextOpen() {
  for (let step = 0; step < queue.length; step++) {
    const entry = queue[(position + step) % queue.length];
    if (isOpen(entry)) {
      await show(entry);
      if (isOpen(entry)) return true;
      step = -1; // Another tab had settled it, and showing it has moved the position.
    }
  }
  return false;
}

function takeWhy() {
  const why = $("why").value;
  $("why").value = "";
  return why;
}

async function change(changes) {
  const undo = await call("decide", {}, { ...keyOf(item), seen: item.geometry, why: $("why").value, changes });
  takeWhy();
  undos.push(undo);
  return undo.changes;
}

async function edit(changes) {
  await change(changes);
  await show(item);
}

async function settle(decision) {
  const { decision: earlier } = await change({ decision });
  const overruled = earlier && earlier !== wordWhenOpened ? ` It had been ${STANDING[earlier]} elsewhere; U restores that.` : "";
  const settled = item, entry = queue.find((each) => isSame(each, item));
  if (entry) entry.status = STANDING[decision];
  if (item.kind === "dendrite") await loadQueue();
  const hasMoved = entry && await showNextOpen();
  if (!hasMoved) await show(settled);
  say(`${settled.id} is ${STANDING[decision]}.${overruled}${entry && !hasMoved ? " Nothing is left to review." : ""}`);
}

async function clicked(point, role) {
  if (mode === "base") {
    await edit({ base: point });
  } else if (mode === "mark") {
    const { id } = await call("mark", {}, { dendrite: item.dendrite, point, why: takeWhy() });
    undos.push({ kind: "spine", id, changes: CLEARED, then: keyOf(item) });
    await show({ kind: "spine", id });
  } else if (role === "around" && item.dendrite) {
    const id = await call("spine_at", {}, { dendrite: item.dendrite, point });
    if (id) await show({ kind: "spine", id });
  }
}

async function step(by) {
  const isInQueue = isSame(queue[position], item);
  if (queue.length) await show(queue[(position + (isInQueue ? by : 0) + queue.length) % queue.length]);
}

const actions = {
  accept: () => settle("accept"),
  exclude: () => settle("exclude"),
  strike: () => settle("strike"),
  previous: () => step(-1),
  next: () => step(1),
  classify: ({ class: name }) => edit({ shape_class: name === item.decision.shape_class ? "" : name }),
  base: () => setMode(mode === "base" ? null : "base"),
  mark: () => setMode(mode === "mark" ? null : "mark"),
  dendrite: () => show({ kind: "dendrite", id: item.dendrite }),
  renew() {
    $("why").value ||= item.lapsed.why;
    return edit(Object.fromEntries(Object.keys(CLEARED).map((name) => [name, item.lapsed[name]])));
  },
  cut: () => $("cut").click(),
  async clear() {
    const wasMarked = (item.lapsed ?? item.decision).tip;
    await change(CLEARED);
    await loadQueue();
    await show(wasMarked ? { kind: "dendrite", id: item.dendrite } : item);
  },
  async undo() {
    if (!undos.length) return say("There is nothing to undo.");
    const { then, ...last } = undos.pop();
    await call("decide", {}, last);
    if (last.kind === "dendrite") await loadQueue();
    await show(then ?? last);
    say(`The last change to ${last.id} is undone.`);
  },
};

for (const button of document.querySelectorAll("[data-action]")) {
  button.onclick = () => {
    button.blur();
    if (item) act(() => actions[button.dataset.action](button.dataset));
  };
}

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input")) {
    if (event.key === "Enter" && event.target === $("search")) act(openFirstMatch);
    if (["Enter", "Escape"].includes(event.key)) event.target.blur();
    return;
  }
  const hasControl = event.ctrlKey || event.metaKey;
  const key = hasControl ? { z: "u" }[event.key] : event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const field = { "/": $("search"), w: $("why") }[key];
  const button = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key && !each.hidden);
  if (event.altKey || (event.repeat && !key?.startsWith("Arrow"))) return;
  if (field || button) event.preventDefault();
  field?.select();
  button?.click();
  if (key === "Escape" && mode) act(() => setMode(null));
});

async function search() {
  const text = $("search").value, found = text.trim() ? await call("search", { text }) : null;
  if (text === $("search").value) matches = found;
  drawQueue();
}

async function openFirstMatch() {
  await search();
  if (!matches?.length) return say("No item has that in its id.", "error");
  const [first] = matches;
  $("search").value = "";
  matches = null;
  await show(first);
}

$("search").oninput = () => search().catch((error) => say(error.message, "error"));
$("cut").onchange = () => act(async () => {
  const [file] = $("cut").files, query = { ...keyOf(item), seen: item.geometry, why: takeWhy(), name: file.name };
  const upload = call("cut", query, file).finally(() => { $("cut").value = ""; });
  undos.push(await upload);
  await show(item);
});
window.onhashchange = () => act(() => show(Object.fromEntries(new URLSearchParams(location.hash.slice(1)))));

act(async () => {
  await loadQueue();
  if (location.hash) return show(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
  if (await showNextOpen()) return;
  await show((await call("search", { text: "" }))[0]);
  say("Nothing needs review. Any item can be found by its id.");
});
