// Countdowns, by the server's clock, which is the one that fires tasks.
const words = new Intl.RelativeTimeFormat(document.documentElement.lang);
const UNITS = [["day", 86400, 2], ["hour", 3600, 1.5], ["minute", 60, 1]];

let ahead = 0;

export function setClock(now) {
  ahead = Date.parse(now) - Date.now();
  tick();
}

function inWords(seconds) {
  const [unit, size] = UNITS.find(([, size, least]) => Math.abs(seconds) >= size * least) ?? ["second", 1];
  return words.format(Math.round(seconds / size) || -0, unit);
}

function tick() {
  for (const time of document.querySelectorAll("time[data-relative]")) {
    const text = inWords((Date.parse(time.dateTime) - Date.now() - ahead) / 1000);
    if (time.textContent !== text) time.textContent = text;
  }
}

setClock(document.getElementById("main").dataset.now);
setInterval(() => document.hidden || tick(), 1000);
