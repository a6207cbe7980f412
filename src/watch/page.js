// Sends the reader's commands to Spinney, one at a time, and shows each answer.
const byId = (id) => document.getElementById(id);
const controls = [...document.querySelectorAll("[data-key]")];

// What the reader is in the middle of setting, which no answer may undo.
const edited = new Set();
let queue = Promise.resolve();
let isPlaying = false;
let nextLook = null;

// Makes an element's children like those of another, and keeps those that have the focus or a tick.
function patch(element, model) {
  const parts = [...model.childNodes];
  parts.forEach((part, index) => {
    const old = element.childNodes[index];
    if (!old) {
      element.append(part);
    } else if (old.nodeName !== part.nodeName || !part.attributes || part.matches("svg")) {
      if (!old.isEqualNode(part)) old.replaceWith(part);
    } else {
      old.getAttributeNames().filter((name) => !part.hasAttribute(name)).forEach((name) => old.removeAttribute(name));
      for (const { name, value } of part.attributes) {
        if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      }
      patch(old, part);
    }
  });
  while (element.childNodes.length > parts.length) element.lastChild.remove();
}

function showValue(input, text) {
  if (edited.has(input)) return;
  if (input.type === "checkbox") input.checked = text === "true";
  else if (input.value !== text) input.value = text;
}

function showError(text) {
  if (byId("error").textContent !== text) byId("error").textContent = text;
}

function show(view) {
  isPlaying = view.playing;
  byId("play").textContent = isPlaying ? "Pause" : "Play";
  ["play", "step"].forEach((id) => byId(id).setAttribute("aria-disabled", view.over));
  byId("status").textContent = view.status;
  showError(view.error ?? "");
  showValue(byId("speed"), String(view.speed ?? ""));
  showValue(byId("follow"), String(view.followed ?? ""));
  for (const input of controls) {
    const { text, remark } = view.values[input.dataset.key];
    showValue(input, text);
    input.closest(".control").querySelector(".remark").textContent = remark ?? "";
  }
  for (const [id, html] of Object.entries(view.panels)) {
    const model = document.createElement("template");
    model.innerHTML = html;
    patch(byId(id), model.content);
  }
  if (view.saved) download(`${document.title}.toml`, view.saved, "application/toml");
}

async function exchange(command, input) {
  clearTimeout(nextLook);
  try {
    const response = await fetch(location.href, { method: "POST", body: JSON.stringify(command) });
    edited.delete(input);
    if (response.ok) show(await response.json());
    else showError(await response.text());
  } catch {
    showError("Spinney has stopped. Start it again, and open the URL that it prints.");
    return;
  }
  if (isPlaying) nextLook = setTimeout(() => send({ do: "look" }), 40);
}

function send(command, input) {
  queue = queue.then(() => exchange(command, input));
}

// Has each new value of an input sent as the command that `commandOf` makes of its text.
function listenTo(input, commandOf) {
  input.addEventListener("input", () => edited.add(input));
  input.addEventListener("change", () => {
    if (input.validity.badInput) return showError("That is not a number.");
    edited.add(input);
    send(commandOf(input.type === "checkbox" ? String(input.checked) : input.value), input);
  });
  input.addEventListener("blur", () => queue.then(() => edited.delete(input)));
}

const numberOrNull = (text) => (text === "" ? null : Number(text));
controls.forEach((input) => listenTo(input, (text) => ({ do: "set", key: input.dataset.key, text })));
listenTo(byId("speed"), (text) => ({ do: "speed", rounds: numberOrNull(text) }));
listenTo(byId("follow"), (text) => ({ do: "follow", id: numberOrNull(text) }));
byId("play").addEventListener("click", () => send({ do: isPlaying ? "pause" : "play" }));
["step", "reset", "save"].forEach((id) => byId(id).addEventListener("click", () => send({ do: id })));
byId("world").addEventListener("click", ({ target, offsetX, offsetY }) => {
  if (target.matches("img")) send({ do: "pick", x: offsetX / target.clientWidth, y: offsetY / target.clientHeight });
});
send({ do: "look" });
