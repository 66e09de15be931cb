// Forms that act without leaving the page, and the toast that says how it went.
import { debounced, on, parse, request } from "./dom.js";
import { refresh, toEnd } from "./live.js";

const SECOND_CLICK_WITHIN = 4000;

const toast = document.getElementById("toast");
let fading;

function say(text, bad = false) {
  toast.textContent = text;
  toast.classList.toggle("bad", bad);
  clearTimeout(fading);
  fading = setTimeout(() => toast.replaceChildren(), bad ? 12_000 : 4000);
}

/** Gives the server's short answer, or null once the outcome has been shown. */
export async function submit(form, body) {
  if (form.ariaBusy) return null;
  form.ariaBusy = "true";
  const upload = "upload" in form.dataset;
  const response = await request(form.getAttribute("action"), upload ? body : new URLSearchParams(body));
  form.ariaBusy = null;
  if (response?.headers.get("content-type")?.startsWith("text/html")) {
    showPage(parse(await response.text()));
    return null;
  }
  const answer = (await response?.json().catch(() => null)) ?? {};
  if (response?.ok) return answer;
  say(answer.error ?? answer.detail ?? toast.dataset.failed, true);
  return null;
}

function showPage(page) {
  document.querySelector(".page").replaceWith(page.querySelector(".page"));
  (document.querySelector(".page [autofocus]") ?? document.querySelector(".page button"))?.focus();
}

function isConfirmed(button) {
  if (!button?.dataset.confirm) return true;
  const armed = !button.toggleAttribute("data-armed");
  clearTimeout(button.disarming);
  button.disarming = setTimeout(() => delete button.dataset.armed, SECOND_CLICK_WITHIN);
  return armed;
}

on("submit", "form[data-in-place]", async (form, event) => {
  event.preventDefault();
  if (!isConfirmed(event.submitter)) return;
  const body = new FormData(form, event.submitter);
  body.delete("sure");
  const answer = await submit(form, body);
  form.closest(".menu:popover-open")?.hidePopover();
  if (!answer) return;
  if (answer.go) {
    form.ariaBusy = "true";
    return location.assign(answer.go);
  }
  if (answer.notice) say(answer.notice);
  // They may have begun the next message already.
  const typed = form.elements.text;
  if (typed?.required && typed.value.startsWith(body.get("text"))) {
    typed.value = typed.value.slice(body.get("text").length);
    toEnd();
  }
  refresh();
});

// The chosen file is carried over to the answer, so that a check can be followed by the import.
on("submit", "form[data-upload]", async (form, event) => {
  event.preventDefault();
  const { files } = form.elements.file;
  await submit(form, new FormData(form, event.submitter));
  document.querySelector('[type="file"]').files = files;
});

on("change", "form[data-on-change]", (form) => form.requestSubmit());

on("keydown", "[data-enter-sends]", (area, event) => {
  // Enter also confirms a Japanese or Chinese conversion, which Safari reports only as key 229.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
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
