// Keeps the cards at the top current. The page works without it.
const INTERVAL = 3000;
const now = document.getElementById("now");

async function refresh() {
  const response = await fetch("/now");
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const details of now.querySelectorAll("details[open]")) {
    fresh.getElementById(details.id)?.setAttribute("open", "");
  }
  if (idsIn(fresh) !== idsIn(now)) return now.replaceChildren(...fresh.body.childNodes);
  for (const section of now.querySelectorAll("section")) {
    const next = fresh.getElementById(section.id);
    if (!section.isEqualNode(next) && !holdsSelection(section)) replace(section, next);
  }
}

// Some cards are there only while they have something to say.
function idsIn(root) {
  return Array.from(root.querySelectorAll("section"), (section) => section.id).join();
}

function holdsSelection(section) {
  const selection = getSelection();
  return !selection.isCollapsed && section.contains(selection.anchorNode);
}

function replace(section, next) {
  const focused = section.contains(document.activeElement) && document.activeElement.closest("[id]");
  section.replaceWith(next);
  if (focused) document.getElementById(focused.id)?.querySelector("summary, button, a")?.focus({ preventScroll: true });
}

async function keepCurrent() {
  if (!document.hidden) {
    document.getElementById("stale").hidden = await refresh().then(() => true, () => false);
  }
  setTimeout(keepCurrent, INTERVAL);
}

setTimeout(keepCurrent, INTERVAL);
