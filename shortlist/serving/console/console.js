// The console. All that comes from the service enters the page as text nodes, so markup in a title stays text.

const $ = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const figure = (number) => (number === null ? "–" : String(Number(number.toPrecision(3))));
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const titleOf = (card) => String(card.title || card.item);
const present = (children) => children.flat().filter(Boolean);
const fill = (id, ...children) => $(id).replaceChildren(...present(children));

/** An element from "tag.class.class". Children that are false or empty are left out. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...present(children));
  return node;
}

const button = (text, onclick, ariaLabel = null) => Object.assign(el("button", text), { onclick, ariaLabel });

let outline; // The scenes, and a sample of users.
let scene;
let asked = null; // The item of "why not?".
const page = new Map(); // id → title
const context = new Map(); // name → one value, or several parted by |
const weights = new Map(); // Only those that were moved.
const off = new Set(); // Addresses of stages.

// The service

const pending = new Map();

/** Hand the answer to `show`. A call cancels the one before it in its lane, so a late answer is never shown. */
async function call(lane, path, body, show, fail = showProblem) {
  pending.get(lane)?.abort();
  const { signal } = pending.set(lane, new AbortController()).get(lane);
  await new Promise((resume) => setTimeout(resume, 60)); // So that a dragged slider does not flood the service.
  const key = sessionStorage.getItem("key");
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  let response, answer;
  try {
    const sent = body && { method: "POST", body: JSON.stringify(body) };
    response = await fetch(`console/${path}`, { headers, signal, ...sent });
    answer = await response.json();
  } catch {
    return signal.aborted || fail("The service gave no answer. Check that it runs, and try again.");
  }
  if (response.ok) return show(answer);
  if (response.status !== 401 && !(key && response.status === 403)) return fail(answer.error ?? response.statusText);
  $("refused").hidden = !key;
  $("lock").showModal();
}

function start() {
  call("outline", "outline", null, (answer) => {
    outline = answer;
    const { users, items, events } = outline.counts;
    fill("counts", `${count(users)} users · ${count(items)} items · ${count(events)} events`);
    fill("faults", outline.faults.map((fault) => el("p.notice.bad", fault)));
    fill("users", outline.users.map((user) => new Option(user, user)));
    fill("scene", outline.scenes.map(({ name }) => new Option(name ?? "(no scene)")));
    $("user").value ||= outline.users[0] ?? "";
    reset();
  });
}

function refresh() {
  if (!outline) return start();
  $("reset").disabled = !weights.size && !off.size;
  const facts = [...context].map(([name, text]) => [name, text.includes("|") ? text.split("|") : text]);
  const request = {
    scene: scene.name,
    user: $("user").value.trim() || null,
    item: page.size ? [...page.keys()] : null,
    context: Object.fromEntries(facts),
    n: Number($("length").value),
    why: asked === null ? [] : [asked],
    weights: weights.size ? { ...scene.weights, ...Object.fromEntries(weights) } : null,
    off: [...off],
  };
  $("result").ariaBusy = true;
  call("preview", "preview", request, showAnswer);
}

// The request

function setUser(user = "") {
  $("user").value = user;
  refresh();
}

/** Show the entries of a map, each with a button that removes it. Returns the function that adds one. */
function chips(id, input, entries, label) {
  function changed() {
    const chip = ([key, value]) => {
      const remove = () => {
        entries.delete(key);
        input.focus();
        changed();
      };
      return el("span.chip", label(key, value), button("×", remove, `Remove ${label(key, value)}`));
    };
    fill(id, [...entries].map(chip));
    refresh();
  }
  return (key, value) => {
    entries.set(key, value);
    changed();
  };
}

/** Search items while the user types. Enter takes the best match or, without any, the text as an id. */
function picker(input, pick) {
  const { form } = input;
  const matches = form.querySelector(".matches");
  const search = (then) => call(input.id, `items?text=${encodeURIComponent(input.value)}`, null, then);
  const close = () => {
    pending.get(input.id)?.abort();
    matches.hidden = true;
  };
  const choose = (card) => {
    input.value = "";
    input.focus();
    close();
    pick(card);
  };
  const option = (card) =>
    Object.assign(button([titleOf(card), el("span.quiet", card.item)], () => choose(card)), { type: "button" });
  const open = (cards) => {
    matches.replaceChildren(...(cards.length ? cards.map(option) : [el("p.quiet", "No item matches.")]));
    matches.hidden = !form.contains(document.activeElement);
  };
  input.oninput = input.onclick = () => search(open);
  matches.onmousedown = (event) => event.preventDefault(); // Safari would take the focus out of the form.
  form.addEventListener("focusout", (event) => (matches.hidden ||= !form.contains(event.relatedTarget)));
  form.onsubmit = (event) => {
    event.preventDefault();
    const item = input.value.trim();
    if (item) search((cards) => choose(cards[0] ?? { item }));
  };
  form.onkeydown = (event) => {
    const stops = [input, ...(matches.hidden ? [] : matches.querySelectorAll("button"))];
    const at = stops.indexOf(event.target);
    const next = { ArrowDown: at + 1, ArrowUp: at - 1, Escape: 0 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    stops[next]?.focus();
    if (event.key === "Escape") close();
    else if (matches.hidden) search(open);
  };
}

function ask(item) {
  asked = item;
  refresh();
}

// What if

/** A signal has one colour, on its slider and in each score. */
function tinted(node, signal) {
  const place = Object.keys(scene.weights).indexOf(signal);
  node.style.setProperty("--tint", place < 0 ? "var(--quiet)" : `var(--tint-${place % 8})`);
  return node;
}

function slider([signal, served]) {
  const max = Math.ceil(1.25 * Math.max(0.1, ...Object.values(scene.weights).map(Math.abs)));
  const range = { type: "range", min: served < 0 ? -max : 0, max, step: 0.01, value: served, ariaLabel: signal };
  const input = Object.assign(el("input"), range);
  const value = el("span.value", figure(served));
  input.oninput = () => {
    const moved = Math.abs(input.valueAsNumber - served) > input.step / 2;
    if (moved) weights.set(signal, input.valueAsNumber);
    else weights.delete(signal);
    value.replaceChildren(...(moved ? [`${figure(served)} → `, el("b", input.value)] : [figure(served)]));
    refresh();
  };
  return tinted(el("label.slider", el("span", signal), value, input), signal);
}

function toggle({ address, name, type, options }) {
  const input = Object.assign(el("input"), { type: "checkbox", role: "switch", checked: true, ariaLabel: name });
  input.onchange = () => {
    if (input.checked) off.delete(address);
    else off.add(address);
    refresh();
  };
  const title = Object.entries(options).map(([option, value]) => `${option}: ${JSON.stringify(value)}`).join("\n");
  return Object.assign(el("label.toggle", input, el("span", name), type !== name && el("span.quiet", type)), { title });
}

function reset() {
  scene = outline.scenes[$("scene").selectedIndex];
  weights.clear();
  off.clear();
  const group = (legend, ...controls) =>
    present(controls).length > 0 && el("fieldset", el("legend", legend), ...controls);
  const caveat = `This scene's ranker is “${scene.ranker}”. Moving a weight previews a plain blend in its place.`;
  fill(
    "controls",
    group("Weights", scene.ranker !== "weighted" && el("p.notice", caveat), Object.entries(scene.weights).map(slider)),
    group("Filters", scene.filter.map(toggle)),
    group("Rules", scene.mix.map(toggle)),
    group("Sources", scene.recall.map(toggle)),
  );
  refresh();
}

// The answer

function showProblem(message) {
  for (const id of ["verdict", "difference", "notes", "list", "dropped", "events", "history", "funnel"]) fill(id);
  const needsItem = message.includes("$item") && "This scene is about an item. Pick one under “Items on the page”.";
  const needsFact = message.includes("$context") && "This scene needs to know more. Add it under “Context”.";
  fill("heading", "No list");
  fill("problem", el("div.notice", el("b", needsItem || needsFact), el("p", message)));
  $("result").ariaBusy = false;
}

function showAnswer({ history, served, preview }) {
  const shown = preview ?? served;
  const before = new Map(served.items.map((row, place) => [row.item, place]));
  const moves = shown.items.map((row, place) => (before.has(row.item) ? before.get(row.item) - place : null));
  const dropped = served.items.filter((row) => !shown.items.some(({ item }) => item === row.item));
  const top = Math.max(...shown.items.map((row) => sum(gains(row).map(([, share]) => share))));
  fill("heading", preview ? "Preview" : "Served now");
  fill("problem");
  fill("verdict", served.asked.length > 0 && verdict(served.asked[0], preview?.asked[0]));
  fill("difference", preview && difference(moves, dropped));
  fill("notes", shown.notes.map((note) => el("p.notice", note)), !shown.items.length && el("p", "The list is empty."));
  fill("list", shown.items.map((row, place) => listed(row, moves[place], top)));
  fill("dropped", dropped.length > 0 && [el("h3", "Dropped in the preview"), el("ol.rows", dropped.map(lost))]);
  showHistory(history);
  showFunnel(shown.stages, served.stages);
  $("result").ariaBusy = false;
}

function verdict(served, preview) {
  const where = {
    shown: "In the list",
    filter: "Filtered out",
    recall: "Not found by a source",
    rank: "Ranked too low",
    mix: "Displaced by a rule",
    unknown: "Unknown item",
  };
  const told = (why, when = "") => el("p", el("b", `${when}${where[why.stage]}. `), why.text);
  const differs = preview && preview.text !== served.text;
  const answers = el("div", differs ? [told(served, "Served: "), told(preview, "Preview: ")] : told(served));
  return el("div.notice.answer", answers, button("×", () => ask(null), "Close the answer"));
}

function difference(moves, dropped) {
  const [added, moved] = [moves.filter((move) => move === null), moves.filter(Boolean)];
  const changes = `${added.length} new, ${moved.length} moved, ${dropped.length} dropped`;
  const summary = added.length + moved.length + dropped.length ? changes : "The same list as is served";
  return el("p.notice.preview", el("b", `${summary}. `), "A preview only: live traffic is unchanged.");
}

const gains = (row) => Object.entries(row.why.shares).filter(([, share]) => share > 0);

function bar(fraction) {
  const node = el("i");
  node.style.width = `${100 * fraction}%`;
  return node;
}

/** In brief, the first few, and text without its name. */
function attributes(card, brief = true) {
  const known = Object.entries(card.attributes).filter(([, value]) => String(value ?? "") !== "");
  const told = ([name, value]) => (brief && typeof value === "string" ? value : `${name}: ${value}`);
  return known.slice(0, brief ? 4 : undefined).map(told).join(" · ");
}

function reason({ why, sources }) {
  const seeds = why.because[why.by]?.map(titleOf);
  if (!seeds) return `Placed by ${why.by}`;
  return seeds.length ? `Because of ${seeds.slice(0, 2).join(" and ")}` : sources.length > 1 && `Mostly ${why.by}`;
}

function badge(move) {
  if (move === null) return el("span.badge.new", "new");
  return move !== 0 && el(`span.badge.${move > 0 ? "up" : "down"}`, `${move > 0 ? "up" : "down"} ${Math.abs(move)}`);
}

function listed(row, move, top) {
  const share = ([signal, part]) =>
    Object.assign(tinted(bar(part / top), signal), { title: `${signal} ${figure(part)}` });
  const summary = el(
    "summary",
    el("span.place", String(row.why.position)),
    el(
      "span.about",
      el("span", el("b.title", titleOf(row)), badge(move)),
      el("span.quiet", attributes(row)),
      el("span.sources", row.sources.map((name) => tinted(el("span.source", name), name))),
      el("span.reason", reason(row)),
    ),
    el("span.score", figure(row.score), el("span.bar", gains(row).map(share))),
  );
  const node = el("li", el("details", summary, el("p", row.why.text), el("p.quiet", attributes(row, false))));
  node.dataset.item = row.item;
  return node;
}

function lost(row) {
  const askWhy = () => {
    ask(row.item);
    $("why").focus();
  };
  const about = el("span.about", el("b.title", titleOf(row)), el("span.quiet", attributes(row)));
  const why = button("Why?", askWhy, `Why is ${titleOf(row)} dropped?`);
  const node = el("li.lost", el("span.place", String(row.why.position)), about, why);
  node.dataset.item = row.item;
  return node;
}

function showHistory({ count: total, events }) {
  const day = (time) => new Date(1000 * time).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
  const facts = ({ event, rating, time }) => present([event, rating !== null && `★ ${rating}`, time && day(time)]);
  const line = (event) => el("li", el("span.title", titleOf(event)), el("span.quiet", facts(event).join(" · ")));
  const extent = total > events.length ? `the latest ${events.length} of ${count(total)}` : `${total}, latest first`;
  fill("events", total ? `Events: ${extent}` : "No events yet.");
  fill("history", events.map(line));
}

/** The stages by what they do to items. In a preview, a count that differs stands beside the served one. */
function showFunnel(stages, served) {
  const most = Math.max(1, ...stages.map((stage) => stage.count));
  const told = (stage) => (stage.count === null ? "off" : count(stage.count));
  const line = (stage, place) => {
    const name = { mix: "the list", rank: "ranker" }[stage.address] ?? stage.address.split(".").at(-1);
    const was = served[place].count !== stage.count && el("span.quiet", `${told(served[place])} → `);
    const value = el("span.value", was, told(stage));
    return el(`li.${stage.verb}`, el("span", name), el("span.bar", bar(stage.count / most)), value);
  };
  const headings = {
    removed: "Removed by filters",
    found: "Found by sources",
    scored: "Scored",
    moved: "Moved by rules",
    listed: "Shown",
  };
  const lines = stages.map(line);
  const section = ([verb, heading]) => {
    const own = lines.filter((node) => node.className === verb);
    return own.length > 0 && el("div", el("h3", heading), el("ul", own));
  };
  fill("funnel", Object.entries(headings).map(section));
}

// Wiring

const addItem = chips("page-items", $("page"), page, (_, title) => title);
const addFact = chips("facts", $("fact"), context, (name, value) => `${name}=${value}`);
picker($("page"), (card) => addItem(card.item, titleOf(card)));
picker($("why"), (card) => ask(card.item));
$("fact").form.onsubmit = (event) => {
  event.preventDefault();
  const [name, value] = $("fact").value.split(/=(.*)/);
  $("fact").value = "";
  addFact(name.trim().replace(/^context\./, ""), value.trim());
};
$("scene").onchange = $("reset").onclick = reset;
$("user").oninput = $("length").onchange = refresh;
$("another").onclick = () => setUser(outline.users[outline.users.indexOf($("user").value) + 1] ?? outline.users[0]);
$("visitor").onclick = () => setUser();
$("key").form.onsubmit = () => {
  sessionStorage.setItem("key", $("key").value.trim());
  $("key").value = "";
  start();
};
start();
