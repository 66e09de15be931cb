/** Listen on the document, so that elements which arrive later are covered too. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  }, true);
}

export function debounced(act, wait) {
  let timer;
  return (...values) => {
    clearTimeout(timer);
    timer = setTimeout(act, wait, ...values);
  };
}

export const parse = (html) => new DOMParser().parseFromString(html, "text/html");

/** Ask the server for an answer that the page will use where it is. Null if it is out of reach. */
export async function request(url, body) {
  const options = { method: body ? "POST" : "GET", body, headers: { "X-Hourhand": "in-place" } };
  try {
    const response = await fetch(url, options);
    const { ok, status, headers } = response;
    return { ok, status, type: headers.get("content-type")?.split(";")[0], text: await response.text() };
  } catch {
    return null;
  }
}

export function showPage(page) {
  document.querySelector(".page").replaceWith(page.querySelector(".page"));
}

// What the person did to an element, which the server knows nothing of.
const THEIRS = new Set(["open", "style", "data-armed", "aria-busy"]);

/** Make an element's children match another's, keeping focus, typed text and open folds. */
export function morph(old, fresh) {
  const keyed = new Map([...old.children].filter(key).map((child) => [key(child), child]));
  const wanted = new Set([...fresh.children].map(key));
  for (const [id, child] of keyed) if (!wanted.has(id)) child.remove();
  let next = old.firstChild;
  for (const node of [...fresh.childNodes]) {
    // Blank text between rows must not push a kept row out of its place.
    while (keyed.has(key(node)) && next?.nodeType === Node.TEXT_NODE) next = drop(next);
    const alike = next && !key(next) && next.nodeName === node.nodeName;
    const kept = key(node) ? keyed.get(key(node)) : alike && next;
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept || node, next);
    if (kept) update(kept, node);
  }
  while (next) next = drop(next);
}

export function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !THEIRS.has(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morph(old, fresh);
}

const key = (node) => node.getAttribute?.("id");

function drop(node) {
  const after = node.nextSibling;
  node.remove();
  return after;
}
