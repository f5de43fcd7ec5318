// Every page works without this. It adds search as you type, and keys.
const search = document.querySelector("form[data-live]");
let timer, pending;

async function refresh() {
  pending?.abort();
  pending = new AbortController();
  const given = [...new FormData(search)].filter(([, value]) => value);
  const address = `${location.pathname}?${new URLSearchParams(given)}`;
  const results = document.getElementById("results");
  try {
    const response = await fetch(address, { signal: pending.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    results.replaceChildren(...(page.getElementById("results") ?? page.body).childNodes);
    history.replaceState(null, "", address);
  } catch (error) {
    if (error.name !== "AbortError") results.textContent = "The dashboard has stopped. Run gitbrain ui again.";
  }
}

search?.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(refresh, 80);
});
search?.addEventListener("submit", (event) => {
  event.preventDefault();
  refresh();
});

function closeQuestions(except) {
  for (const question of document.querySelectorAll("details.ask[open]")) {
    if (question.contains(except)) continue;
    if (question.contains(document.activeElement)) question.querySelector("summary").focus();
    question.open = false;
  }
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeQuestions(null);
  if (event.key === "/" && search && !event.target.matches("input, select, textarea")) {
    event.preventDefault();
    search.elements.q.focus();
  }
});
document.addEventListener("click", (event) => closeQuestions(event.target));
document.addEventListener("toggle", ({ target }) => target.open && target.querySelector("[name=text]")?.focus(), true);
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-all]")) return;
  for (const box of target.form.elements) if (box.name === "picked") box.checked = target.checked;
});
// In a narrow window the projects scroll sideways.
const current = document.querySelector("aside [aria-current]");
if (current) current.parentElement.scrollLeft += current.getBoundingClientRect().left - innerWidth / 2;

// After an action, the keyboard goes on from its outcome rather than from the top.
if (document.querySelector(".notice[role]")) document.getElementById("main").focus({ preventScroll: true });
