// Keyboard shortcuts; the pages work without them. Keys go by position, so they work in Korean input mode too.
"use strict";

for (const hint of document.querySelectorAll(".keys")) hint.hidden = false;

const entries = [...document.querySelectorAll("a.entry")];
const verdicts = [...document.querySelectorAll(".verdict.decided")];
let verdict;

// The verdict that A, D and N act on.
function choose(chosen) {
  verdict?.classList.remove("chosen");
  verdict = chosen;
  verdict?.classList.add("chosen");
}
choose(verdicts.find((each) => `#${each.id}` === decodeURIComponent(location.hash)) ?? verdicts[0]);
for (const each of verdicts) each.addEventListener("focusin", () => choose(each));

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
  const target = [...document.querySelectorAll(`[data-key="${event.code}"]`)].find(
    (each) => !each.closest(".verdict:not(.chosen)"),
  );
  if (step && entries.length) {
    entries[Math.max(0, entries.indexOf(document.activeElement) + step)]?.focus();
  } else if (event.code === "KeyV" && verdict) {
    choose(verdicts.at((verdicts.indexOf(verdict) + (event.shiftKey ? -1 : 1)) % verdicts.length));
    verdict.scrollIntoView({ block: "nearest" });
  } else if (target && !event.repeat) {
    event.preventDefault();
    target.matches("textarea") ? target.focus() : target.click();
  }
});
