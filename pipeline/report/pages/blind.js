// The server holds the marks, so a reload loses nothing. It holds the key too, until they are locked.
const byId = (id) => document.getElementById(id);
const choices = [...document.querySelectorAll("[data-key]")];
const complete = (image) => Boolean(image.quality && image.guess);
// The same answer so soon after the image changed is the second half of a double-click.
const DOUBLE_CLICK_MS = 500, RETRY_MS = 2000;
const unsaved = new Set();
let images = [], at = 0, locked = false, queue = Promise.resolve(), advanced = null;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Requests go one at a time, so that marks arrive in the order given and before the lock.
const inTurn = (task) => queue = queue.then(task);

// The server's state, or nothing if the request failed.
async function ask(name, body) {
  let problem;
  try {
    const reply = await fetch(name, body && { method: "POST", body: JSON.stringify(body), keepalive: true });
    if (reply.ok) return await reply.json();
    problem = `${await reply.text()} Reload to see what is saved.`;
  } catch {
    problem = "Design Loop cannot be reached. Answers marked in red are not saved; they are sent again once it is back.";
  }
  Object.assign(byId("problem"), { textContent: problem, hidden: false });
}

// Whether the server now has every answer.
async function save() {
  for (const image of unsaved) {
    const { quality, guess } = image;
    if (!await ask(image.id, { quality, guess })) break;
    if (quality === image.quality && guess === image.guess) unsaved.delete(image);
    byId("problem").hidden = true;
  }
  draw();
  return unsaved.size === 0;
}

function show(index) {
  // A button that kept the focus would answer for the new image on Space or Enter.
  if (choices.includes(document.activeElement)) byId("stage").focus();
  at = Math.min(Math.max(index, 0), images.length - 1);
  byId("stage").replaceChildren(images[at].element);
  draw();
}

function draw() {
  const image = images[at], done = images.filter(complete).length;
  byId("progress").textContent = `Image ${at + 1} of ${images.length}; ${done} done`;
  byId("lock").disabled = done < images.length;
  for (const button of choices) {
    const { quality, guess } = button.dataset;
    button.setAttribute("aria-pressed", quality ? +quality === image.quality : guess === image.guess);
  }
  [...byId("steps").children].forEach((button, i) => {
    button.classList.toggle("complete", complete(images[i]));
    button.classList.toggle("unsaved", unsaved.has(images[i]) && !byId("problem").hidden);
    button.setAttribute("aria-current", i === at);
  });
}

function choose(button, event) {
  const hasty = event.detail > 1 || event.timeStamp - advanced?.timeStamp < DOUBLE_CLICK_MS;
  if (button === advanced?.button && hasty) return byId("stage").focus();
  const { quality, guess } = button.dataset, image = images[at], was = complete(image);
  Object.assign(image, quality ? { quality: +quality } : { guess });
  unsaved.add(image);
  inTurn(save);
  const later = images.findIndex((other, i) => i > at && !complete(other));
  const next = later >= 0 ? later : images.findIndex((other) => !complete(other));
  const finished = !was && complete(image);
  advanced = finished && next >= 0 ? { button, timeStamp: event.timeStamp } : null;
  if (advanced) show(next);
  else draw();
  // Not after a click, since a stray Space would then lock the ratings for good.
  if (finished && next < 0 && event.type === "keydown") byId("lock").focus();
}

function reveal(state) {
  locked = true;
  byId("rating").hidden = byId("problem").hidden = true;
  byId("result").hidden = false;
  byId("figures").replaceChildren(...state.result.map(({ title, figure, detail }) =>
    element("div", { className: "card" },
      element("h3", {}, title), element("div", { className: "figure" }, figure), element("p", {}, detail))));
  byId("notes").replaceChildren(...state.notes.map((note) => element("li", {}, note)));
  byId("key").replaceChildren(...state.images.map((image) =>
    element("div", { className: "card" },
      element("img", { src: image.id, alt: "" }),
      element("div", { className: "row" },
        element("b", {}, `${image.quality}/5`),
        element("span", { className: "badge" }, image.origin),
        element("span", { className: `badge ${image.guess === image.origin ? "good" : "bad"}` }, `guessed ${image.guess}`)),
      element("p", { className: "muted" }, image.name, image.self === null ? "" : ` · self ${image.self.toFixed(1)}/5`))));
}

function begin(state) {
  images = state.images.map((image, i) => ({ ...image, element: element("img", { src: image.id, alt: `Image ${i + 1}` }) }));
  byId("steps").append(...images.map((_, i) => element("button", { onclick: () => show(i) }, i + 1)));
  byId("rating").hidden = false;
  show(images.findIndex((image) => !complete(image)));
}

for (const button of choices) button.addEventListener("click", (event) => choose(button, event));
byId("lock").addEventListener("click", () => inTurn(async () => {
  if (locked) return;
  for (const image of images) unsaved.add(image); // What is locked is what this tab shows.
  const state = await save() && await ask("lock", {});
  if (state) reveal(state);
}));
setInterval(() => unsaved.size && !byId("problem").hidden && inTurn(save), RETRY_MS);
addEventListener("beforeunload", (event) => unsaved.size && !byId("problem").hidden && event.preventDefault());
addEventListener("keydown", (event) => {
  if (locked || !images.length || event.ctrlKey || event.metaKey || event.altKey) return;
  const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  // By position too, since some layouts need Shift for digits and others have no Latin letters.
  const keys = [event.key.toLowerCase(), event.code.replace(/^(Digit|Key)/, "").toLowerCase()];
  const choice = keys.map((key) => choices.find((button) => button.dataset.key === key)).find(Boolean);
  if (move) show(at + move);
  else if (choice && !event.repeat) choose(choice, event);
  else return;
  event.preventDefault();
});
addEventListener("pagehide", () => fetch("leave", { method: "POST", keepalive: true }));

const state = await ask("state");
if (state) (state.result ? reveal : begin)(state);
