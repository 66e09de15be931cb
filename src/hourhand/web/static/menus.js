// Puts a popover menu beside its button, or under the pointer for a right click.
import { on } from "./dom.js";

const MARGIN = 8;

function show(menu, x, y) {
  menu.showPopover();
  const { width, height } = menu.getBoundingClientRect();
  const fit = (at, size, room) => `${Math.max(MARGIN, Math.min(at, room - size - MARGIN))}px`;
  const room = document.documentElement.clientWidth;
  Object.assign(menu.style, { margin: 0, left: fit(x, width, room), top: fit(y, height, innerHeight) });
  menu.querySelector("button").focus();
}

on("click", "[popovertarget]", (button, event) => {
  const menu = button.popoverTargetElement;
  if (!menu.matches(".menu:not(:popover-open)")) return;
  event.preventDefault();
  const { left, bottom } = button.getBoundingClientRect();
  show(menu, left, bottom + 4);
});

on("contextmenu", "[data-menu]", (row, event) => {
  event.preventDefault();
  const open = () => show(row.querySelector(".menu"), event.clientX, event.clientY);
  // Where this fires on the press, the release would dismiss a menu opened at once.
  if (event.buttons) addEventListener("pointerup", () => setTimeout(open), { once: true });
  else open();
});

on("keydown", ".menu", (menu, event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const items = [...menu.querySelectorAll("button, input:not([type=hidden])")];
  items.at((items.indexOf(document.activeElement) + step) % items.length).focus();
});
