// What the browser does by itself: the rows of controls, keeping the form across a reload, Copy,
// and noticing that the server has gone. Gradio runs this once, and provides `element` (which
// holds views.ROWS) and `trigger`.

const PING_MILLISECONDS = 1000;
const PLACEHOLDERS = { prompt: "What should it say?" };
const list = element.querySelector("#rows");
const menu = () => document.querySelector("#menu");

// Each tab has its own storage, which the browser clears when the tab is closed.
const save = (key, value) => sessionStorage.setItem(`ctrlgen.${key}`, JSON.stringify(value));
const saved = (key) => JSON.parse(sessionStorage.getItem(`ctrlgen.${key}`));

const rows = () =>
  [...list.children].map((row) => {
    const { name, value } = row.querySelector("textarea");
    return [name, value, row.querySelector("select").selectedOptions[0].dataset.scope ?? ""];
  });

function addRow(name, value, scope) {
  const row = element.querySelector("#blank-row .control").cloneNode(true);
  const box = row.querySelector("textarea");
  Object.assign(box, { name, value, ariaLabel: name, placeholder: PLACEHOLDERS[name] ?? "" });
  row.querySelector(".name").textContent = name;
  row.querySelector(".remove").ariaLabel = `Remove ${name}`;
  if (scope) row.querySelector(`[data-scope="${scope}"]`).selected = true;
  list.append(row);
  describe(row);
  fit(box);
  return box;
}

function setRows(pairs) {
  list.replaceChildren();
  for (const pair of pairs) addRow(...pair);
}

// The chosen model's description of a control comes with the menu, hidden.
function describe(row) {
  const name = CSS.escape(row.querySelector("textarea").name);
  const about = menu().querySelector(`[data-about="${name}"]`) ?? menu().querySelector(".absent");
  row.querySelector(".about").replaceChildren(...(about?.cloneNode(true).children ?? []));
}

function fit(box) {
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
}

async function copy(button) {
  await navigator.clipboard.writeText(button.closest(".command").querySelector("pre").textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

// A restarted server has a new key, or at least a new id, and knows nothing of this page.
async function watchServer() {
  const ask = () => fetch("gradio_api/app_id").then((r) => r.ok && r.text()).catch(() => false);
  const id = await ask();
  while (id && id === (await ask())) {
    await new Promise((wake) => setTimeout(wake, PING_MILLISECONDS));
  }
  document.querySelector("#sides").classList.add("disconnected");
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".command button")) return copy(target);
  if (target.matches("#menu button")) addRow(target.name, target.value).focus();
  else if (target.matches("#examples button")) setRows(JSON.parse(target.value));
  else if (target.matches(".control .remove")) target.closest(".control").remove();
  else return;
  save("rows", rows());
});
list.addEventListener("input", ({ target }) => {
  if (target.matches("textarea")) fit(target);
  save("rows", rows());
});
list.addEventListener("keydown", (event) => {
  const isEnter = event.key === "Enter" && !event.shiftKey && !event.isComposing;
  if (isEnter && event.target.matches("textarea")) {
    event.preventDefault();
    trigger("submit");
  }
});
window.addEventListener("resize", () => list.querySelectorAll("textarea").forEach(fit));

let firstModel;
window.ctrlgen = {
  // The page opens on a prompt, which asks for nothing while it is empty.
  specs: () =>
    rows()
      .filter(([name, value]) => name !== "prompt" || value.trim())
      .map(([name, value, scope]) => `${scope}${name}=${value}`),
  saveSettings: (...settings) => save("settings", { firstModel, settings }),
  // Restores the form: takes the default settings, and returns the saved ones.
  // If the server was restarted with another --model, that overrides the saved model.
  start(...defaults) {
    const describeRows = () => [...list.children].forEach(describe);
    new MutationObserver(describeRows).observe(menu(), { childList: true, subtree: true });
    firstModel = defaults[0];
    setRows(saved("rows") ?? [["prompt", ""]]);
    const before = saved("settings");
    const [model, ...rest] = before?.settings ?? defaults;
    return [before?.firstModel === firstModel ? model : firstModel, ...rest];
  },
};
watchServer();
