// Forms that act without leaving the page, and the toast that says how it went.
import { debounced, on, parse, request, showPage } from "./dom.js";
import { hold, refresh, release, toEnd } from "./live.js";

const SECOND_CLICK_WITHIN = 4000;
const RESEND_AFTER = 10_000;

const toast = document.getElementById("toast");
const hasKeyboard = matchMedia("(pointer: fine)").matches || !navigator.maxTouchPoints;
let fading;

function say(text, bad = false) {
  toast.textContent = text;
  toast.className = bad ? "toast bad" : "toast";
  clearTimeout(fading);
  fading = setTimeout(() => toast.classList.add("faded"), bad ? 12_000 : 4000);
}

/** Gives the server's short answer, or null once the outcome has been shown. */
export async function submit(form, body) {
  form.ariaBusy = "true";
  const upload = "upload" in form.dataset;
  const response = await request(form.getAttribute("action"), upload ? body : new URLSearchParams(body));
  form.ariaBusy = null;
  if (response?.type === "text/html") {
    showPage(parse(response.text));
    (document.querySelector(".page [autofocus]") ?? document.querySelector(".page button"))?.focus();
    return null;
  }
  const answer = response?.type?.endsWith("json") ? JSON.parse(response.text) : {};
  if (response?.ok) return answer;
  say(answer.error ?? answer.detail ?? toast.dataset.failed, true);
  return null;
}

function isConfirmed(button) {
  const armed = !button.toggleAttribute("data-armed");
  clearTimeout(button.disarming);
  button.disarming = setTimeout(() => delete button.dataset.armed, SECOND_CLICK_WITHIN);
  return armed;
}

on("submit", "form[data-in-place]", async (form, event) => {
  event.preventDefault();
  const deleting = event.submitter?.dataset.confirm;
  if (form.ariaBusy || (deleting && !isConfirmed(event.submitter))) return;
  form.closest(".menu:popover-open")?.hidePopover();
  const body = new FormData(form, event.submitter);
  body.delete("sure");
  if (deleting) await hold();
  const answer = await submit(form, body);
  if (answer?.go) {
    form.ariaBusy = "true";
    return location.assign(answer.go);
  }
  if (deleting) release();
  if (!answer) return;
  if (answer.notice) say(answer.notice);
  // They may have begun the next message, or made another choice, already.
  const typed = form.elements.text;
  if (typed?.required && typed.value.startsWith(body.get("text"))) {
    typed.value = typed.value.slice(body.get("text").length);
    toEnd();
  }
  if ("onChange" in form.dataset && [...body].some(([name, value]) => form.elements[name].value !== value)) {
    form.requestSubmit();
  }
  refresh();
});

// A double click on an ordinary form must not make two tasks. This runs after the handlers above.
addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), RESEND_AFTER);
});

// The chosen file is carried over to the answer, so that a check can be followed by the import.
on("submit", "form[data-upload]", async (form, event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  const { files } = form.elements.file;
  await submit(form, new FormData(form, event.submitter));
  document.querySelector('[type="file"]').files = files;
});

on("change", "form[data-on-change]", (form) => form.requestSubmit());

on("keydown", "[data-enter-sends]", (area, event) => {
  // Enter also confirms a Japanese or Chinese conversion, which Safari reports only as key 229.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  if (!hasKeyboard) return; // A phone has no other way to start a new line.
  event.preventDefault();
  area.form.requestSubmit();
});

function filter(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  refresh();
}

on("input", "form[data-filter]", debounced(filter, 150));

on("click", "[data-copy]", async (button) => {
  const secret = button.previousElementSibling;
  getSelection().selectAllChildren(secret);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(secret.textContent);
  say(button.dataset.copy);
});

// A page brought back by the Back button is as it was left: out of date, and perhaps busy.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

say(toast.textContent);
if (hasKeyboard && document.activeElement === document.body) {
  document.querySelector("[data-enter-sends]")?.focus({ preventScroll: true });
}
