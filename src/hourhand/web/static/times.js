// Countdowns, by the server's clock, which is the one that fires tasks.
const words = new Intl.RelativeTimeFormat(document.documentElement.lang);
const NOW = new Intl.RelativeTimeFormat(document.documentElement.lang, { numeric: "auto" }).format(0, "second");
const UNITS = [["day", 86400, 1.5], ["hour", 3600, 1.5], ["minute", 60, 1]];

let ahead = 0;

export function setClock(now) {
  ahead = Date.parse(now) - Date.now();
  tick();
}

function inWords(seconds) {
  if (seconds < 0.5 && seconds > -60) return NOW;
  const [unit, size] = UNITS.find(([, size, least]) => Math.abs(seconds) >= size * least) ?? ["second", 1];
  return words.format(Math.sign(seconds) * Math.round(Math.abs(seconds) / size), unit);
}

function tick() {
  for (const time of document.querySelectorAll("time[data-relative]")) {
    const text = inWords((Date.parse(time.dateTime) - Date.now() - ahead) / 1000);
    if (time.textContent !== text) time.textContent = text;
  }
}

setClock(document.getElementById("main").dataset.now);
setInterval(() => document.hidden || tick(), 1000);
