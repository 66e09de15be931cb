// A server often keeps UTC. Until a zone is chosen, offer the browser's if its clocks differ.
const banner = document.getElementById("zone");
const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
const year = new Date().getFullYear();

const clocks = (timeZone) => [0, 6].map((month) => new Date(year, month).toLocaleString("en", { timeZone })).join();

if (banner && clocks(here) !== clocks(banner.dataset.zone)) {
  const { timezone } = banner.querySelector("form").elements;
  const label = timezone.form.querySelector("button");
  label.textContent = label.textContent.replace(timezone.value, here);
  timezone.value = here;
  banner.hidden = false;
}
