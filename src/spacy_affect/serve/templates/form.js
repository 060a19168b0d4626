// Blocks an oversized submission, submits on Ctrl+Enter, and flags scores that an edit made stale.
"use strict";

const form = document.forms[0];
const errorMessage = document.getElementById("problem");
const staleWarning = document.getElementById("outdated");

form.addEventListener("submit", (event) => {
  if (new Blob([form.text.value]).size <= Number(form.dataset.limit)) return;
  event.preventDefault();
  Object.assign(errorMessage, { hidden: false, role: "alert", textContent: form.dataset.tooLong });
});

form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});

if (staleWarning) {
  form.addEventListener("input", () => (staleWarning.hidden = false));
  // The back/forward cache restores an edited form, which no longer matches the page's scores.
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    form.reset();
    staleWarning.hidden = errorMessage.hidden = true;
  });
}
