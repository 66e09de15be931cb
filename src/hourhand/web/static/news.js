// Browsers allow six connections to a server, so one tab listens and passes the news on.
import { on } from "./dom.js";
import { hear, refresh } from "./live.js";

const TOPICS = ["ready", "tasks", "runs", "output", "chats", "inbox", "settings"];
const RETRY = 2000;

const tabs = new BroadcastChannel("hourhand");
let source = null;
let retry;

const permission = () => window.Notification?.permission ?? "denied";

function receive({ topic, id }) {
  if (topic === "permission") {
    showPermission();
    if (source) listen();
    return;
  }
  document.getElementById("offline").hidden = topic !== "lost";
  hear(topic, id);
}

function tell(news) {
  tabs.postMessage(news);
  receive(news);
}

function listen(again = false) {
  stop();
  source = new EventSource(permission() === "granted" ? "/events?notifying=1" : "/events");
  for (const topic of TOPICS) {
    source.addEventListener(topic, ({ data }) => tell({ topic, id: JSON.parse(data).id }));
  }
  source.addEventListener("alert", ({ data }) => notify(JSON.parse(data)));
  source.onopen = () => (again = false);
  source.onerror = () => {
    source.close();
    retry = setTimeout(listen, RETRY, true);
    // A restart, a proxy or leaving the page ends a stream. It is lost only if it will not reopen.
    if (!again) return;
    tell({ topic: "lost" });
    refresh(); // Finds out whether it was the session that ended.
  };
}

function stop() {
  clearTimeout(retry);
  source?.close();
  source = null;
}

function notify({ id, title, text }) {
  if (permission() !== "granted") return;
  const shown = new Notification(title, { body: text });
  shown.onclick = () => {
    shown.close();
    // A new tab, since this one may hold a half-written task.
    open(id ? `/runs/${id}` : "/inbox");
  };
}

function showPermission() {
  const state = permission() === "default" ? "ask" : permission();
  for (const element of document.querySelectorAll("[data-notify]")) {
    element.hidden = element.dataset.notify !== state;
  }
}

on("click", '[data-notify="ask"]', async () => {
  await Notification.requestPermission();
  tell({ topic: "permission" });
});

tabs.onmessage = ({ data }) => receive(data);
showPermission();

if (navigator.locks) {
  navigator.locks.request("hourhand-news", () => new Promise(() => listen()));
  // News may have passed since this page was rendered. The listening tab catches up on "ready".
  setTimeout(() => source || refresh(), 300);
} else {
  // Plain HTTP to another machine has no locks, and no notifications to listen for while hidden.
  const whileVisible = () => (document.hidden ? stop() : listen());
  document.addEventListener("visibilitychange", whileVisible);
  whileVisible();
}
