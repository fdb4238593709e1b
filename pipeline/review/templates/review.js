// Each key presses the button that names it, so the page works the same without this script.
let sent = false;

// One action a page: a second key press was meant for a case that is not shown yet.
addEventListener("submit", (event) => {
  if (sent) event.preventDefault();
  sent = true;
});
addEventListener("pageshow", () => (sent = false));

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = CSS.escape((event.key ?? "").toLowerCase());
  document.querySelector(`[aria-keyshortcuts="${key}"]`)?.click();
});
