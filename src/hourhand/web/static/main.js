// Every page works without script. These modules keep it current and save a reload.
import "./actions.js";
import "./editor.js";
import "./menus.js";
import "./news.js";
import "./times.js";
import "./zone.js";
