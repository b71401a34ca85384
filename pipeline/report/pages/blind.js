// The server holds the marks, so a reload loses nothing. It holds the key too, until they are locked.
const byId = (id) => document.getElementById(id);
const choices = [...document.querySelectorAll("[data-key]")];
const complete = (image) => Boolean(image.quality && image.guess);
let images = [], at = 0, locked = false, queue = Promise.resolve();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Requests go one at a time, so that marks arrive in the order given and before the lock.
function ask(name, body) {
  return queue = queue.then(async () => {
    let problem;
    try {
      const reply = await fetch(name, body && { method: "POST", body: JSON.stringify(body), keepalive: true });
      if (reply.ok) return await reply.json();
      problem = `${await reply.text()} Reload to see what is saved.`;
    } catch {
      problem = "Design Loop is no longer serving this page, so your last answer is not saved.";
    }
    Object.assign(byId("problem"), { textContent: problem, hidden: false });
  });
}

function show(index) {
  at = Math.min(Math.max(index, 0), images.length - 1);
  const image = images[at], done = images.filter(complete).length;
  byId("stage").replaceChildren(image.element);
  byId("progress").textContent = `Image ${at + 1} of ${images.length}; ${done} done`;
  byId("lock").disabled = done < images.length;
  for (const button of choices) {
    const { quality, guess } = button.dataset;
    button.setAttribute("aria-pressed", quality ? +quality === image.quality : guess === image.guess);
  }
  [...byId("steps").children].forEach((button, i) => {
    button.classList.toggle("complete", complete(images[i]));
    button.setAttribute("aria-current", i === at);
  });
}

function choose({ quality, guess }) {
  const image = images[at], was = complete(image), mark = quality ? { quality: +quality } : { guess };
  ask(image.id, mark);
  Object.assign(image, mark);
  const later = images.findIndex((other, i) => i > at && !complete(other));
  const next = later >= 0 ? later : images.findIndex((other) => !complete(other));
  const finished = !was && complete(image);
  show(finished && next >= 0 ? next : at);
  if (finished && next < 0) byId("lock").focus();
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

for (const button of choices) button.addEventListener("click", () => choose(button.dataset));
byId("lock").addEventListener("click", async () => {
  const state = await ask("lock", {});
  if (state) reveal(state);
});
addEventListener("keydown", (event) => {
  if (locked || !images.length || event.ctrlKey || event.metaKey || event.altKey) return;
  const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  // By position too, since some layouts need Shift for digits and others have no Latin letters.
  const keys = [event.key.toLowerCase(), event.code.replace(/^(Digit|Key)/, "").toLowerCase()];
  const choice = keys.map((key) => choices.find((button) => button.dataset.key === key)).find(Boolean);
  if (move) show(at + move);
  else if (choice && !event.repeat) choose(choice.dataset);
  else return;
  event.preventDefault();
});
addEventListener("pagehide", () => fetch("leave", { method: "POST", keepalive: true }));

const state = await ask("state");
if (state) (state.result ? reveal : begin)(state);
