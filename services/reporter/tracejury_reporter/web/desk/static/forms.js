// What the server cannot do for a form. The pages work without this.
"use strict";

// The second click of a double click may land on the next page, where another button stands.
document.addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.preventDefault());

// A page that the browser kept in memory shows things as they were.
window.addEventListener("pageshow", (event) => event.persisted && location.reload());

// Typed text stays in the tab until the server has answered its form, so it outlasts a reload, a lost
// connection and a proxy's sign-in. The browser's own refilling is off, because it would drop the stamps.
const visit = performance.getEntriesByType("navigation")[0]?.type;
if (visit === "navigate" && /[?&](done|decided|refused)=/.test(location.search)) {
  sessionStorage.removeItem(sessionStorage.getItem("sent"));
}
sessionStorage.removeItem("sent");

const form = document.querySelector("form.item");
if (form) {
  const place = `${form.elements.form_key.value} ${location.pathname}`;
  const typed = JSON.parse(sessionStorage.getItem(place)) ?? {};
  const seen = new URLSearchParams(form.elements.seen.value);
  let unsent = false;
  for (const [name, [text, stamp]] of Object.entries(typed)) {
    const field = form.elements[name];
    if (!field || field.value === text) continue;
    [field.value, unsent] = [text, true];
    if (stamp) seen.set(name, stamp);
    field.closest("details")?.setAttribute("open", "");
    document.getElementById("unsaved").hidden = false;
  }
  form.elements.seen.value = seen;
  form.addEventListener("input", ({ target }) => {
    typed[target.name] = [target.value, seen.get(target.name)];
    unsent = true;
    sessionStorage.setItem(place, JSON.stringify(typed));
  });
  form.addEventListener("submit", () => {
    unsent = false;
    sessionStorage.setItem("sent", place);
  });
  // Closing the tab would lose it, and one stray key must not take a reviewer away.
  window.addEventListener("beforeunload", (event) => unsent && event.preventDefault());
}
