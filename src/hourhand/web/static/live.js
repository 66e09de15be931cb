// Regions marked data-live="TOPICS" are read again from the server when there is news of a topic.
import { morph, parse, request, showPage, update } from "./dom.js";
import { setClock } from "./times.js";

const PAUSE = { page: 250, output: 80 };
const NEAR_END = 120;

const wanted = { page: false, output: false };
let working = false;
let reading;
let held = false;
let hurried = false;
let leaving = false;
let wake = () => {};

export function hear(topic, id) {
  if (topic === "output") {
    if (document.querySelector(id ? `[data-follow="${Number(id)}"]` : "[data-follow]")) want("output");
  } else if (topic === "ready" || document.querySelector(`[data-live~="${topic}"]`)) {
    want("page");
  }
}

/** At once, for the result of something that the person did. */
export function refresh() {
  hurried = true;
  wake();
  want("page");
}

/** Stop reading, for a change that may delete this very page. */
export async function hold() {
  held = true;
  await reading;
}

export function release() {
  held = false;
  work();
}

function want(what) {
  wanted[what] = true;
  work();
}

// One request at a time, so that answers cannot overtake each other and a burst costs little.
async function work() {
  if (working) return;
  working = true;
  try {
    while (!document.hidden && !held && (wanted.page || wanted.output)) {
      const what = wanted.page ? "page" : "output";
      wanted.output = wanted[what] = false;
      const began = performance.now();
      hurried = false;
      await (reading = what === "page" ? readRegions() : readOutput());
      // A slow answer means a busy server, which is then asked less often.
      const pause = Math.max(PAUSE[what], 3 * (performance.now() - began));
      if (!hurried) await new Promise((resolve) => setTimeout((wake = resolve), pause));
    }
  } finally {
    working = false;
  }
}

async function readRegions() {
  const sourceOf = (region) => region.closest("[data-source]")?.dataset.source ?? "";
  for (const [source, regions] of Map.groupBy(document.querySelectorAll("[data-live]"), sourceOf)) {
    const response = await request(source || location.href);
    if (response?.status === 401) return signInAgain();
    if (response?.status === 404 && !source) return reload();
    if (!response?.ok) continue;
    const page = parse(response.text);
    const fresh = regions.map(({ id }) => page.getElementById(id));
    // It has become another page, as when the first task replaces the welcome.
    if (fresh.includes(null) && !source) showPage(page);
    keepingEnd(() => regions.forEach((region, n) => fresh[n] && update(region, fresh[n])));
    setClock(page.getElementById("main").dataset.now);
  }
}

// Either of these would cancel a navigation that the person has just begun.
function reload() {
  if (!leaving) location.reload();
}

function signInAgain() {
  const next = document.body.dataset.source ?? location.pathname + location.search;
  if (!leaving) location.assign(`/sign-in?${new URLSearchParams({ next })}`);
}

async function readOutput() {
  for (const output of document.querySelectorAll("[data-follow]")) {
    const { follow, cursor } = output.dataset;
    const response = await request(`/runs/${follow}/output?cursor=${cursor}`);
    if (!response?.ok) continue;
    const more = JSON.parse(response.text);
    if ("html" in more) {
      // Empty means that the text has moved to the transcript, which is about to be read.
      if (more.html) keepingEnd(() => morph(output, parse(more.html).body));
    } else {
      const atEnd = output.scrollHeight - output.scrollTop - output.clientHeight < NEAR_END;
      output.append(more.text);
      output.dataset.cursor = more.cursor;
      if (atEnd) output.scrollTop = output.scrollHeight;
    }
  }
}

function keepingEnd(change) {
  const atEnd = document.documentElement.scrollHeight - scrollY - innerHeight < NEAR_END;
  change();
  if (atEnd) toEnd();
}

export function toEnd() {
  if (document.querySelector("[data-keep-end]")) scrollTo(0, document.documentElement.scrollHeight);
}

document.addEventListener("visibilitychange", work);
addEventListener("beforeunload", () => (leaving = true));
addEventListener("pageshow", () => (leaving = false));
// A stalled dispatcher sends no news, so its banner has to be asked for.
setInterval(want, 30_000, "page");
toEnd();
