// Regions marked data-live="TOPICS" are read again from the server when there is news of a topic.
import { morph, parse, request, update } from "./dom.js";
import { setClock } from "./times.js";

const PAUSE = { page: 400, output: 80 };
const NEAR_END = 120;

const wanted = { page: false, output: false };
let working = false;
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
  want("page");
  wake();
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
    while (!document.hidden && (wanted.page || wanted.output)) {
      const what = wanted.page ? "page" : "output";
      wanted.output = wanted[what] = false;
      const paused = new Promise((resolve) => setTimeout((wake = resolve), PAUSE[what]));
      await (what === "page" ? readRegions() : readOutput());
      await paused;
    }
  } finally {
    working = false;
  }
}

async function readRegions() {
  const regions = [...document.querySelectorAll("[data-live]")];
  for (const [source, some] of Map.groupBy(regions, sourceOf)) {
    const response = await request(source);
    if (response?.status === 401) return location.assign("/sign-in");
    if (response?.status === 404 && source === location.href) return location.reload();
    if (!response?.ok) continue;
    const page = parse(await response.text());
    const main = page.getElementById("main");
    // The first task has replaced the welcome, or the last one has gone.
    if (some.some(({ id }) => ["welcome", "listing"].includes(id) && !page.getElementById(id))) {
      return location.reload();
    }
    keepingEnd(() => {
      for (const region of some) {
        const fresh = page.getElementById(region.id);
        if (fresh) update(region, fresh);
      }
    });
    setClock(main.dataset.now);
  }
}

// The answer to a form has no address to read again, but any page has the sidebar and banners.
function sourceOf(region) {
  const posted = "posted" in document.getElementById("main").dataset;
  return region.closest("[data-source]")?.dataset.source ?? (posted ? "/templates" : location.href);
}

async function readOutput() {
  for (const output of document.querySelectorAll("[data-follow]")) {
    const { follow, cursor } = output.dataset;
    const response = await request(`/runs/${follow}/output?cursor=${cursor}`);
    if (!response?.ok) continue;
    const more = await response.json();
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
// A stalled dispatcher sends no news, so its banner has to be asked for.
setInterval(want, 30_000, "page");
toEnd();
