// Keyboard shortcuts; the pages work without them. Keys go by position, so they work in Korean input mode too.
"use strict";

for (const hint of document.querySelectorAll(".keys")) hint.hidden = false;

const entries = [...document.querySelectorAll("a.entry")];
const form = document.querySelector("form.item");

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.altKey) return;
  if (event.ctrlKey || event.metaKey) {
    if (event.key === "Enter" && !event.repeat) document.getElementById("accept")?.click();
    return;
  }
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const step = { KeyJ: 1, KeyK: -1 }[event.code];
  const target = document.querySelector(`[data-key="${event.code}"]`);
  if (step && entries.length) {
    entries[Math.max(0, entries.indexOf(document.activeElement) + step)]?.focus();
  } else if (target && !event.repeat) {
    event.preventDefault();
    target.matches("textarea") ? target.focus() : target.click();
  }
});

// One stray key must not take a reviewer away from what they typed, nor a double click send it twice.
let typed = form?.hasAttribute("data-unsaved");
let sentAt = 0;
form?.addEventListener("input", () => (typed = true));
form?.addEventListener("submit", (event) => {
  if (Date.now() - sentAt < 1000) return event.preventDefault();
  [typed, sentAt] = [false, Date.now()];
});
window.addEventListener("beforeunload", (event) => typed && event.preventDefault());
