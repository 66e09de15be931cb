// The task editor: its preview, its test, and defaults that follow the choices made.
import { submit } from "./actions.js";
import { debounced, morph, on, parse, request } from "./dom.js";
import { refresh } from "./live.js";

const TIMING = '#editor :is([name^="schedule."], [name^="bounds."], [name="timezone"])';
const CHAT_SETS = ["action.model", "action.thinking", "action.project"];

const touched = new Set();
let previews = 0;

async function preview({ form }) {
  const mine = ++previews;
  const body = new URLSearchParams(new FormData(form));
  const response = await request(`${form.getAttribute("action")}/preview`, body);
  if (response?.ok && mine === previews) morph(document.getElementById("preview"), parse(response.text).body);
}

on("input", TIMING, debounced(preview, 150));

on("submit", "#editor", async (form, event) => {
  if (event.submitter?.value !== "test") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const answer = await submit(form, new FormData(form, event.submitter));
  if (!answer) return;
  for (const field of form.querySelectorAll("[aria-invalid]")) field.ariaInvalid = null;
  for (const refusal of form.querySelectorAll('[role="alert"]')) refusal.remove();
  const trial = document.getElementById("trial");
  trial.dataset.source = answer.go;
  trial.hidden = false;
  trial.scrollIntoView({ behavior: "smooth", block: "nearest" });
  refresh();
});

function suggest(form, name, values, checked) {
  if (touched.has(name) || form.elements.revision) return;
  for (const box of form.querySelectorAll(`[type="checkbox"][name="${name}"]`)) {
    if (values.includes(box.value)) box.checked = checked;
  }
}

on("change", "#editor [name]", ({ form, name, value }) => {
  touched.add(name);
  if (name === "action.kind") suggest(form, "channels[]", ["inbox"], value !== "agent");
  if (name === "action.project") suggest(form, "action.tools[]", ["web", "files"], !value);
  if (name === "action.chat_id" && value) {
    for (const field of CHAT_SETS) form.elements[field].value = "";
  }
});

on("focusin", "[data-zones]", (input) => {
  input.list.append(...Intl.supportedValuesOf("timeZone").map((zone) => new Option("", zone)));
  delete input.dataset.zones;
});
